//! The commands that a list takes.

use quirks::Habit;
use runtime::{Command, Dispatch, Extent, Region};

use super::device::LARGEST_FILL_PATTERN;
use super::event::encode_timestamps;
use super::list::Events;
use super::{Context, Device, Event, Kernel, List};
use crate::abi::*;

type Signal = Handle<Event>;
type Waits = In<Handle<Event>>;

pub fn barrier(list: Handle<List>, signal: Signal, count: u32, waits: Waits) -> Result {
    list.get()?.append(Command::barrier(), Events(signal, count, waits))
}

pub fn ranges_barrier(
    list: Handle<List>,
    _range_count: u32,
    _sizes: In<usize>,
    _ranges: In<Address>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    barrier(list, signal, count, waits)
}

pub fn signal(list: Handle<List>, event: Signal) -> Result {
    Event::of(event)?;
    list.get()?.append(Command::marker(), Events(event, 0, In::default()))
}

pub fn wait(list: Handle<List>, count: u32, waits: Waits) -> Result {
    list.get()?.append(Command::gate(), Events(Handle::NULL, count, waits))
}

pub fn reset(list: Handle<List>, event: Handle<Event>) -> Result {
    let event = Event::plain(event, Code::ErrorInvalidArgument, "reset")?;
    list.get()?.append(Command::reset(event), Events(Handle::NULL, 0, In::default()))
}

pub fn timestamp(list: Handle<List>, to: Address, signal: Signal, count: u32, waits: Waits) -> Result {
    let list = list.get()?;
    list.append(Command::barrier(), Events(Handle::NULL, count, waits))?;
    list.append(Command::write_clock(to), Events(signal, 0, In::default()))
}

pub fn kernel_timestamps(
    list: Handle<List>,
    event_count: u32,
    events: In<Handle<Event>>,
    to: Address,
    offsets: In<usize>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    let list = list.get()?;
    list.append(Command::barrier(), Events(Handle::NULL, count, waits))?;
    for (index, event) in events.to_vec(event_count as usize)?.into_iter().enumerate() {
        let offset =
            if offsets.is_null() { index * size_of::<KernelTimestampResult>() } else { offsets.at(index).read()? };
        let command = Command::write_times(to.saturating_add(offset as u64), Event::of(event)?, encode_timestamps);
        list.append(command, Events(Handle::NULL, 0, In::default()))?;
    }
    list.append(Command::marker(), Events(signal, 0, In::default()))
}

pub fn copy(
    list: Handle<List>,
    to: Address,
    from: Address,
    size: usize,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    list.get()?.append(Command::copy(to, from, size as u64), Events(signal, count, waits))
}

pub fn copy_from_context(
    list: Handle<List>,
    to: Address,
    context: Handle<Context>,
    from: Address,
    size: usize,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    let command = Command::copy_from_context(to, from, size as u64, Context::id(context)?);
    list.get()?.append(command, Events(signal, count, waits))
}

pub fn copy_region(
    list: Handle<List>,
    to: Address,
    to_region: In<CopyRegion>,
    to_pitch: u32,
    to_slice_pitch: u32,
    from: Address,
    from_region: In<CopyRegion>,
    from_pitch: u32,
    from_slice_pitch: u32,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    let (target, source) = (to_region.read()?, from_region.read()?);
    let is_pitch = target.width != source.width && runtime::caller().has(Habit::GivesPitchAsWidth);
    let width = |region: CopyRegion| if is_pitch { target.width.min(source.width) } else { region.width };
    // A depth of zero means two dimensions.
    let [to_size, from_size] = [target, source].map(|region| [width(region), region.height, region.depth.max(1)]);
    require!(
        to_size == from_size,
        Code::ErrorInvalidArgument,
        "the destination's region is {to_size:?}, but the source's is {from_size:?}"
    );
    let place = |base: Address, region: CopyRegion, pitch: u32, slice_pitch: u32| {
        let (row_pitch, slice_pitch) = (u64::from(pitch), if region.depth == 0 { 0 } else { u64::from(slice_pitch) });
        let origin =
            [region.originX.into(), u64::from(region.originY) * row_pitch, u64::from(region.originZ) * slice_pitch];
        // A null pointer stays one, whatever its origin.
        let address = if base == 0 { 0 } else { origin.into_iter().fold(base, u64::saturating_add) };
        Region { address, row_pitch, slice_pitch }
    };
    let [width, rows, slices] = to_size.map(u64::from);
    let (to, from) = (place(to, target, to_pitch, to_slice_pitch), place(from, source, from_pitch, from_slice_pitch));
    list.get()?.append(Command::copy_region(to, from, Extent { width, rows, slices }), Events(signal, count, waits))
}

pub fn fill(
    list: Handle<List>,
    to: Address,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    require!(
        pattern_size.is_power_of_two() && pattern_size <= LARGEST_FILL_PATTERN,
        Code::ErrorInvalidSize,
        "the pattern has {pattern_size} bytes, not a power of two up to {LARGEST_FILL_PATTERN}"
    );
    list.get()?.append(Command::fill(to, pattern.bytes(pattern_size)?, size as u64), Events(signal, count, waits))
}

/// Memory is as near to the device as it can be.
pub fn prefetch(list: Handle<List>, _address: Address, _size: usize) -> Result {
    list.get().map(drop)
}

pub fn advise(list: Handle<List>, device: Handle<Device>, _address: Address, _size: usize, _advice: u32) -> Result {
    list.get().and(device.index()).map(drop)
}

pub fn launch(
    list: Handle<List>,
    kernel: Handle<Kernel>,
    groups: In<GroupCount>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    list.get()?.launch(kernel.get()?.launch(groups.read()?.into(), Dispatch::Plain), Events(signal, count, waits))
}

pub fn launch_cooperative(
    list: Handle<List>,
    kernel: Handle<Kernel>,
    groups: In<GroupCount>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    list.get()?.launch(kernel.get()?.launch(groups.read()?.into(), Dispatch::Cooperative), Events(signal, count, waits))
}

pub fn launch_indirect(
    list: Handle<List>,
    kernel: Handle<Kernel>,
    groups: Address,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    list.get()?.launch(kernel.get()?.launch([1; 3], Dispatch::Indirect(groups)), Events(signal, count, waits))
}

/// How many of the kernels run is only read when they are due.
pub fn launch_several_indirect(
    list: Handle<List>,
    kernel_count: u32,
    kernels: In<Handle<Kernel>>,
    wanted: Address,
    groups: Address,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    let list = list.get()?;
    for (kernel, position) in kernels.to_vec(kernel_count as usize)?.into_iter().zip(0..) {
        let groups = groups.saturating_add(u64::from(position) * size_of::<GroupCount>() as u64);
        let command = kernel.get()?.launch([1; 3], Dispatch::Indirect(groups)).command(list.place())?;
        list.append(command.if_counted(wanted, position), Events(Handle::NULL, count, waits))?;
    }
    list.append(Command::marker(), Events(signal, count, waits))
}
