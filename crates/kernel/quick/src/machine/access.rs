//! The loads and stores that lie in their windows and meet no unwritten bits.

use codegen_cpu::abi;
use sys::mapping::Bytes;

use super::call::{Call, lanes_of};
use crate::steps::{Access, Memory, Register, Typed, Values};

/// The first operand after the origin and the address.
const VALUES: usize = 2;

/// Where an access may go.
struct Reach {
    start: u64,
    limit: u64,
    data: usize,
    /// Zero while everything is written.
    shadow: usize,
    /// How far a byte of offset goes in the data, and how far the next lane's copy is.
    scale: usize,
    lane_step: usize,
}

impl<const N: usize> Call<'_, N> {
    /// Returns false, having changed no memory, if the engine has to do it.
    #[inline(always)]
    pub fn access(&self, access: &Access, Values { operands, results }: &Values, mask: u32) -> bool {
        let (registers, address) = (self.registers, operands[1].register);
        if access.tracked && access.writes && registers.mask(operands[operands.len() - 1].register) & mask != 0 {
            return false;
        }
        let Some(reach) = self.reach(access, operands[0].register, mask) else { return false };
        let is_inside = |at: u64, _| (at.wrapping_sub(reach.start) < reach.limit) & (at & (access.align - 1) == 0);
        let inside = registers.test(address, address, is_inside);
        if inside & mask != mask {
            return false;
        }
        // A GPU has private variables in registers, where a shuffle also finds those of lanes that do not run.
        let idle = if matches!(access.memory, Memory::Private { .. }) && !access.writes {
            inside & self.full() & !mask
        } else {
            0
        };
        let addresses = registers.part(address, 0, 8 * self.lanes());
        let offset = |lane: usize| {
            addresses.read::<u64>(8 * lane).wrapping_sub(reach.start) as usize * reach.scale + lane * reach.lane_step
        };
        let (size, step) = (access.size, access.size * reach.scale);
        let span = (access.count - 1) * step;
        let checks_shadow = reach.shadow != 0 && access.tracked && !access.writes;
        let stored = if access.writes { &operands[VALUES..VALUES + access.count] } else { &[] };
        let loaded = &results[..results.len().min(access.count)];
        let each_loaded = || loaded.iter().enumerate().filter_map(|(element, value)| Some((element, (*value)?)));
        if mask == self.full() && self.forms_columns(access, &reach, address) {
            let (first, column) = (offset(0), size * self.lanes());
            // SAFETY: all lanes are in their window, whose memory lasts for the launch. A shadow of zero is not
            // touched.
            let view = |base: usize| unsafe { Bytes::from_raw(base + first, span + column) };
            let (data, shadow) = (view(reach.data), view(reach.shadow));
            if checks_shadow && !is_written::<N>(shadow) {
                return false;
            }
            if N == 1 && size == 4 {
                // An ESIMD thread moves hundreds of words at once.
                for (element, value) in stored.iter().enumerate() {
                    data.set_element(element, registers.chunk::<u32>(value.register, 0));
                }
                for (element, value) in each_loaded() {
                    registers.set_chunk(value.register, 0, |_| data.element::<u32>(element));
                }
            } else {
                for (element, value) in stored.iter().enumerate() {
                    registers.pack(*value, self.lanes(), data.slice(element * step, column));
                }
                for (element, value) in each_loaded() {
                    registers.unpack(value, self.lanes(), data.slice(element * step, column));
                }
            }
            if access.writes && reach.shadow != 0 {
                shadow.fill(u8::MAX);
            }
        } else {
            let lanes =
                Lanes { count: access.count, data: reach.data, shadow: reach.shadow, step, checks_shadow, mask, idle };
            let is_done = match size {
                1 => self.scattered::<1>(&lanes, &offset, stored, loaded),
                2 => self.scattered::<2>(&lanes, &offset, stored, loaded),
                4 => self.scattered::<4>(&lanes, &offset, stored, loaded),
                _ => self.scattered::<8>(&lanes, &offset, stored, loaded),
            };
            if !is_done {
                return false;
            }
        }
        for unwritten in results[loaded.len()..].iter().flatten() {
            registers.clear(*unwritten);
        }
        true
    }

    /// There is none if the window is for another origin.
    #[inline(always)]
    fn reach(&self, access: &Access, origin: Register, mask: u32) -> Option<Reach> {
        let keeps_shadows = self.gang.program.keeps_shadows;
        match access.memory {
            Memory::Private { number, offset, limit } => {
                let [data, shadow] = self.frame.map(|base| base + offset * self.lanes());
                let (start, shadow) = (self.private_address(number), if keeps_shadows { shadow } else { 0 });
                Some(Reach { start, limit, data, shadow, scale: self.lanes(), lane_step: access.size })
            }
            Memory::Window { id, is_fixed } => {
                // All fields are named, so that whoever adds one has to say what it means here.
                let abi::Window { start, limit, data, shadow, local_bit: _, claim_start, claim_length } =
                    self.gang.window(id);
                let is_claimed = |origin: u64, _| origin.wrapping_sub(claim_start) < claim_length;
                let shadow = if keeps_shadows { shadow } else { 0 };
                (is_fixed || self.registers.test(origin, origin, is_claimed) & mask == mask).then_some(Reach {
                    start,
                    limit,
                    data,
                    shadow,
                    scale: 1,
                    lane_step: 0,
                })
            }
        }
    }

    /// Whether each element of all lanes is one run of memory.
    #[inline(always)]
    fn forms_columns(&self, access: &Access, reach: &Reach, address: Register) -> bool {
        let (first, stride) = (self.registers.chunk::<u64>(address, 0)[0], (access.size - reach.lane_step) as u64);
        let addresses = self.registers.part(address, 0, 8 * self.lanes()).words().zip(0..);
        N == 1
            || (access.count == 1 || reach.lane_step != 0)
                && addresses.fold(0, |strays, (at, lane)| strays | at ^ first.wrapping_add(lane * stride)) == 0
    }

    #[inline(always)]
    fn scattered<const SIZE: usize>(
        &self,
        &Lanes { count, data, shadow, step, checks_shadow, mask, idle }: &Lanes,
        offset: &impl Fn(usize) -> usize,
        stored: &[Typed],
        loaded: &[Option<Typed>],
    ) -> bool {
        let room = SIZE.max(4);
        for lane in lanes_of(mask | idle) {
            let checks_shadow = checks_shadow && mask >> lane & 1 == 1;
            // SAFETY: the lane's address is in its window, whose memory lasts for the launch.
            let view = |base: usize| unsafe { Bytes::from_raw(base + offset(lane), (count - 1) * step + SIZE) };
            let data = view(data);
            if checks_shadow && (0..count).any(|element| view(shadow).read::<[u8; SIZE]>(element * step) != [!0; SIZE])
            {
                return false;
            }
            for (element, value) in stored.iter().enumerate() {
                data.write(
                    element * step,
                    self.registers.part(value.register, lane * room, SIZE).read::<[u8; SIZE]>(0),
                );
                if shadow != 0 {
                    view(shadow).write(element * step, [u8::MAX; SIZE]);
                }
            }
            for (element, value) in loaded.iter().enumerate() {
                if let Some(value) = value {
                    let bits = data.read_int(element * step, SIZE);
                    self.registers.part(value.register, lane * room, room).write_int(0, room, bits);
                }
            }
        }
        true
    }
}

/// An access whose lanes are served one by one.
struct Lanes {
    count: usize,
    data: usize,
    shadow: usize,
    /// From one element to the next.
    step: usize,
    checks_shadow: bool,
    mask: u32,
    /// Further lanes that load, and cannot fault.
    idle: u32,
}

#[inline(always)]
fn is_written<const N: usize>(shadow: Bytes) -> bool {
    match shadow.len() {
        bytes if bytes == 4 * N => shadow.read::<[u32; N]>(0) == [u32::MAX; N],
        _ => shadow.first_other_than(u8::MAX).is_none(),
    }
}
