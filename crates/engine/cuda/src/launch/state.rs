//! Describes a launch to the GPU: its state in constant memory, its tables, and the layout of shared memory.

use bytemuck::{Pod, bytes_of, cast_slice};
use codegen_ptx::abi::{self, Region, State, Window};
use engine::Division;
use engine_shared::faults::{Problem, Subject};
use ir::address;

use super::memories::{Memories, Memory};
use super::workspace::Workspace;
use crate::cuda::{Buffer, Error, Result};
use crate::kernel::Code;
use crate::run::Run;

const LARGEST_GRID: u32 = i32::MAX as u32;
/// More shared memory would leave few groups on a multiprocessor, so local cells go to global memory then.
const MOST_SHARED_WITH_CELLS: u64 = 112 << 10;
/// There they take about this much, which limits the size of a grid.
const ROOM_FOR_LOCAL_CELLS: u64 = 512 << 20;
const RELEASES: std::ops::RangeInclusive<u64> = 1 << 16..=1 << 22;
const LARGEST_STACK: usize = 256 << 10;
/// What a call may need of the stack beyond its variables, the device's routines included.
const STACK_RESERVE: u64 = 6 << 10;

pub struct Setting {
    pub state: State,
    windows: Vec<Window>,
    pub shared_bytes: u32,
    pub most_blocks: u32,
}

/// Where things are in shared memory, after the scratch and the local arrays.
struct Shared {
    shadows: u64,
    /// The cells are here unless they are `outside`.
    cells: u64,
    outside: bool,
    cell_bytes: u64,
    waiting: u64,
}

pub fn cells_are_shared(run: Run, memories: &Memories) -> bool {
    let arrays = run.bindings.local_bytes as u64 * (1 + u64::from(memories.local_shadows));
    run.fixed_shared_bytes() + arrays + memories.local_cell_bytes
        <= MOST_SHARED_WITH_CELLS.min(run.gpu.device.shared_bytes.into())
}

impl Shared {
    fn of(run: Run, code: &Code, memories: &Memories) -> Shared {
        let local_bytes = run.bindings.local_bytes as u64;
        let shadows = u64::from(abi::SCRATCH_BYTES) + local_bytes;
        let cells = shadows + if code.variant.local_shadows { local_bytes } else { 0 };
        let cell_bytes = if code.variant.local_cells { memories.local_cell_bytes } else { 0 };
        let outside = cell_bytes > 0 && !cells_are_shared(run, memories);
        Shared { shadows, cells, outside, cell_bytes, waiting: cells + if outside { 0 } else { cell_bytes } }
    }

    /// An offset of zero would say that there are none.
    const FIRST_OUTSIDE: u64 = 64;
}

impl Setting {
    pub fn of(run: Run, code: &mut Code, memories: &Memories, workspace: &mut Workspace) -> Result<Setting> {
        let (gpu, geometry, features) = (run.gpu, &run.launch.geometry, run.kernel.prepared.features);
        let shared = Shared::of(run, code, memories);
        let shared_bytes =
            shared.waiting + if code.barriers_may_diverge { 8 * u64::from(geometry.items_in_group()) } else { 0 };
        if shared_bytes > gpu.device.shared_bytes.into() {
            return Err(Error::Other(protocol::Blame::Gap.error(format!(
                "it needs {shared_bytes} bytes of shared memory, and the GPU has {}",
                gpu.device.shared_bytes
            ))));
        }
        let (regions, tables) = upload_tables(run, code, memories, &shared)?;
        let mut state = State {
            group_count: geometry.group_count,
            global_offset: geometry.offset,
            report: workspace.report.all().address,
            signals: workspace.signals.address(),
            regions: tables,
            stamps: memories.stamps,
            group_size: geometry.group_size,
            dimensions: geometry.dimensions,
            missing: geometry.missing,
            sub_group_size: geometry.sub_group_size,
            region_count: regions.len() as u32,
            cleared_start: shared.shadows as u32,
            cleared_end: shared.waiting as u32,
            waiting: if code.barriers_may_diverge { shared.waiting as u32 } else { 0 },
            has_sub_group_barriers: (memories.stamps[0].sub_time.mask != 0).into(),
            ..State::default()
        };
        let mut most_blocks = LARGEST_GRID;
        if shared.outside {
            let each = Shared::FIRST_OUTSIDE + shared.cell_bytes;
            most_blocks = (ROOM_FOR_LOCAL_CELLS / each).clamp(1, geometry.groups()) as u32;
            state.local_cells = Buffer::grow(&mut workspace.local_cells, gpu, each * u64::from(most_blocks))?.0.address;
            state.local_cell_bytes = each;
        }
        if code.variant.synchronises {
            let items = geometry.groups().saturating_mul(geometry.items_in_group().into());
            state.release_count =
                items.saturating_mul(16).clamp(*RELEASES.start(), *RELEASES.end()).next_power_of_two();
            let (table, _) =
                Buffer::grow(&mut workspace.releases, gpu, state.release_count * size_of::<abi::Release>() as u64)?;
            table.fill(gpu, 0)?;
            state.releases = table.address;
        }
        if code.variant.reorders {
            let groups = geometry.groups();
            let (table, _) = Buffer::grow(&mut workspace.group_order, gpu, 8 * groups)?;
            table.write(gpu, cast_slice(&Vec::from_iter((0..groups).map(|at| run.order().group_at(at, groups)))))?;
            state.group_order = table.address;
        }
        if features.printf {
            state.output = Buffer::grow(&mut workspace.output, gpu, 8 * abi::OUTPUT_WORDS)?.0.address;
        }
        if features.calls {
            let stack = workspace.stack_bytes.map_or_else(|| gpu.reserve_stacks(LARGEST_STACK), Ok)?;
            workspace.stack_bytes = Some(stack);
            // The kernel's frame and the next callee's are not measured. Each variable has a shadow and is aligned.
            let frames =
                run.kernel.prepared.frames.iter().map(|frame| 2 * frame.bytes + 64 * frame.variables.len() as u64);
            state.stack_bytes = (stack as u64).saturating_sub(STACK_RESERVE + 3 * frames.max().unwrap_or(0)) as u32;
        }
        let window = |root: &ir::Root| {
            let region = &regions[memories.behind(run, *root)?];
            let offset = run.bindings.pointer(*root)?.wrapping_sub(region.start);
            let shadow = if region.shadow == 0 { 0 } else { region.shadow.wrapping_add(offset) };
            Some(Window {
                data: region.data.wrapping_add(offset),
                shadow,
                cells: region.cells,
                offset,
                size: region.size,
                subject: region.subject.into(),
            })
        };
        let windows = run.kernel.roots.iter().map(|root| window(root).unwrap_or_default()).collect();
        Ok(Setting { state, windows, shared_bytes: shared_bytes as u32, most_blocks })
    }

    pub fn bytes(&self, run: Run) -> Vec<u8> {
        [bytes_of(&self.state), cast_slice(&self.windows), &run.bindings.arguments].concat()
    }
}

/// What regions point to. It follows them in one buffer.
struct Appendix {
    start: u64,
    bytes: Vec<u8>,
}

impl Appendix {
    fn add<T: Pod>(&mut self, values: &[T]) -> u64 {
        self.bytes.resize(self.bytes.len().next_multiple_of(64), 0);
        let address = if values.is_empty() { 0 } else { self.start + self.bytes.len() as u64 };
        self.bytes.extend(cast_slice(values));
        address
    }
}

/// Gives the regions and their address.
fn upload_tables(run: Run, code: &mut Code, memories: &Memories, shared: &Shared) -> Result<(Vec<Region>, u64)> {
    let head = (memories.all.len() * size_of::<Region>()).next_multiple_of(64);
    let mut start = code.room_for_tables(run.gpu, head as u64)?.address;
    loop {
        let mut appendix = Appendix { start: start + head as u64, bytes: Vec::new() };
        let describe = |(memory, number)| region(run, code, memory, number, shared, &mut appendix);
        let regions: Vec<Region> = memories.all.iter().zip(0..).map(describe).collect();
        let room = code.room_for_tables(run.gpu, (head + appendix.bytes.len()) as u64)?;
        if std::mem::replace(&mut start, room.address) == room.address {
            let mut tables = cast_slice(&regions).to_vec();
            tables.resize(head, 0);
            tables.extend(appendix.bytes);
            return code.set_tables(run.gpu, room, tables).map(|()| (regions, start));
        }
    }
}

fn region(run: Run, code: &Code, memory: &Memory, number: u32, shared: &Shared, appendix: &mut Appendix) -> Region {
    let slot = memory.start >> address::SLOT_BITS << address::SLOT_BITS;
    let mut region = Region {
        claim_start: slot,
        claim_end: slot + (1 << address::SLOT_BITS),
        start: memory.start,
        size: memory.size,
        shadow: memory.shadow.get(),
        footprints: appendix.add(&memory.footprints),
        bounds: appendix.add(&memory.bounds.iter().flat_map(|own| [own.start, own.end]).collect::<Vec<u64>>()),
        subject: abi::SUBJECT_KINDS * number + if memory.is_local() { abi::LOCAL_SUBJECT } else { abi::GLOBAL_SUBJECT },
        refusal: match memory.problem {
            Some(Problem::Freed) => abi::FREED,
            // The device treats the two alike, and the host tells them apart again.
            Some(Problem::OtherContext | Problem::NotResident) => abi::OTHER_CONTEXT,
            Some(Problem::ReadOnly) => abi::READ_ONLY,
            Some(Problem::HostAtomic) => abi::HOST_ATOMIC,
            _ => 0,
        },
        ..Region::default()
    };
    if let Some(cells) = memory.cells.filter(|_| code.variant.local_cells || !memory.is_local()) {
        let first = if shared.outside { Shared::FIRST_OUTSIDE } else { shared.cells };
        region.cells = cells.address + if memory.is_local() { first } else { 0 };
        (region.cell_shift, region.classes) = (cells.shift, cells.classes);
    }
    match &memory.subject {
        Subject::Block(block) => {
            (region.claim_start, region.claim_end) = (block.placement.claim.start, block.placement.claim.end);
            region.data = memory.data().map_or(0, |data| data.address);
            region.pattern_seed = if block.host_writes_unseen() { block.pattern_seed() } else { 0 };
            if let Some(division) = block.allocation.parts.division.get() {
                let part = |part: engine::Part| abi::Part {
                    start: part.addresses.start,
                    end: part.addresses.end,
                    readable: part.readable.into(),
                    writable: part.writable.into(),
                    freed: part.freed.is_some().into(),
                };
                let parts: Vec<abi::Part> = block.allocation.parts.all().into_iter().map(part).collect();
                region.division = if *division == Division::Pool { abi::POOL } else { abi::RESERVATION };
                (region.parts, region.part_count) = (appendix.add(&parts), parts.len() as u64);
            }
        }
        Subject::Local(local) => {
            let offset = run.bindings.locals[*local].offset as u64;
            region.data = u64::from(abi::SCRATCH_BYTES) + offset;
            region.shadow = if code.variant.local_shadows { shared.shadows + offset } else { 0 };
        }
        _ => region.data = appendix.add(&run.bindings.arguments),
    }
    region
}
