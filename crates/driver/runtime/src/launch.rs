//! Whether a launch fits its device.

use std::sync::Arc;

use engine::{Argument, ContextId, Geometry, Kernel, KernelInfo, Launch};
use protocol::{Finding, HostStack, Kind, Limits, Role, Trace};
use quirks::Habit;
use quirks::onednn::NARROW_SUB_GROUP;

use crate::command::Action;
use crate::profile::{THREADS_IN_UNIT, UNITS_IN_SUB_SLICE};
use crate::undecided::Work;
use crate::{Cause, Command, Error, Profile, Runtime};

/// Large enough to keep vectors full, and small enough to leave groups for every core.
const SUGGESTED_GROUP: u32 = 256;

const THREADS_IN_SUB_SLICE: u32 = THREADS_IN_UNIT * UNITS_IN_SUB_SLICE;
const BARRIERS_IN_SUB_SLICE: u32 = 32;

/// How the work-groups of a launch are started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    /// In any order, as there is room.
    Plain,
    /// The same, and their numbers are read from this address when the command runs.
    Indirect(u64),
    /// All at once, so that they can wait for each other.
    Cooperative,
}

/// A kernel as the program has set it up, which is all that a launch needs but its shape.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    /// The context, and the device by its number.
    pub place: (ContextId, u32),
    /// What is to run.
    pub kernel: &'a dyn Kernel,
    /// Those that are set so far.
    pub arguments: &'a [Argument],
}

fn largest_group(limits: &Limits, kernel: &KernelInfo) -> u32 {
    limits.largest_group_for(kernel.required_sub_group_size, kernel.features.large_registers)
}

/// How many work-groups of that many work-items and bytes of local memory a device runs at once.
fn resident_groups(limits: &Limits, kernel: &KernelInfo, items: u32, local_bytes: u64) -> u32 {
    let threads = THREADS_IN_SUB_SLICE >> u32::from(limits.large_registers && kernel.features.large_registers);
    let sub_group_size = limits.sub_group_size_for(kernel.required_sub_group_size);
    let by_threads = threads / items.div_ceil(sub_group_size.max(1)).max(1);
    let by_memory = limits.local_memory.checked_div(local_bytes).unwrap_or(u64::MAX);
    let in_each = u64::from(by_threads.min(BARRIERS_IN_SUB_SLICE)).min(by_memory).max(1) as u32;
    if limits.root_groups { in_each * limits.compute_units.div_ceil(UNITS_IN_SUB_SLICE) } else { 1 }
}

impl Profile {
    /// The one that a kernel requires, or else the device's usual one.
    pub fn sub_group_size(&self, kernel: &KernelInfo) -> u32 {
        self.sub_group_size_for(kernel.required_sub_group_size)
    }

    /// Work-items in one of its work-groups.
    pub fn largest_group_of(&self, kernel: &KernelInfo) -> u32 {
        largest_group(self, kernel)
    }

    /// A group size that divides a range, with as much as possible along the first axis.
    pub fn suggest_group_size(&self, kernel: &KernelInfo, global: [u64; 3]) -> [u32; 3] {
        let mut room = SUGGESTED_GROUP.min(self.largest_group_of(kernel));
        let divide = |length: u64| {
            let divisors = || (1..=room).rev().filter(|size| length.is_multiple_of(u64::from(*size)));
            let whole_sub_groups = divisors().find(|size| size.is_multiple_of(self.sub_group_size(kernel)));
            let size = whole_sub_groups.or(divisors().next()).unwrap_or(1);
            room /= size;
            size
        };
        kernel.required_group_size.unwrap_or(global.map(divide))
    }
}

impl Runtime {
    /// A command that runs a kernel.
    pub fn launch(
        &self,
        (context, device): (ContextId, u32),
        kernel: Arc<dyn Kernel>,
        geometry: Geometry,
        arguments: Vec<Argument>,
        dispatch: Dispatch,
    ) -> Result<Command, Error> {
        let (profile, info) = (self.profile(device), kernel.info());
        let decline = |arguments: &[Argument], finding, cause| {
            self.decline_attempt(Attempt { place: (context, device), kernel: &*kernel, arguments }, finding);
            Err(Error(cause))
        };
        if let Some(finding) = self.group_size_fault(profile, info, geometry.group_size) {
            return decline(&arguments, finding, Cause::InvalidGroupSize);
        }
        quirks::libomptarget::maps::name_items();
        let stack = HostStack::capture();
        let launch = self.describe_launch((context, device), geometry, arguments, stack.clone());
        self.note_buffers(&launch.arguments);
        let beyond_limits =
            launch_fault(profile, info, &launch, dispatch).or_else(|| local_fault(profile, info, &launch));
        let explain = |finding| self.with_fitting_profiles(finding, |other| fits(other, info, &launch, dispatch));
        if let Some(finding) = beyond_limits.map(explain) {
            return decline(&launch.arguments, finding, Cause::OutOfResources);
        }
        // A GPU would take this launch and hang, so no program tries it out.
        if let Some(finding) = lone_root_fault(info, &launch, dispatch) {
            self.report(Finding { kernel: Some(info.name.clone()), ..finding });
            return Err(Error(Cause::OutOfResources));
        }
        let counts = if let Dispatch::Indirect(counts) = dispatch { Some(counts) } else { None };
        Ok(Command::new(Action::Launch { kernel, launch, counts, condition: None }, stack))
    }

    /// Why a saved launch does not fit the first device. The size of sub-group that it ran with counts as offered.
    pub(crate) fn replay_fault(&self, kernel: &KernelInfo, launch: &Launch, ran_with: u32) -> Option<Finding> {
        let mut profile = self.profile(0).clone();
        profile.0.sub_group_sizes.extend(Some(ran_with).filter(|size| *size == NARROW_SUB_GROUP));
        let dispatch = if kernel.features.root_barriers { Dispatch::Cooperative } else { Dispatch::Plain };
        let mut finding = (self.group_size_fault(&profile, kernel, launch.geometry.group_size))
            .or_else(|| launch_fault(&profile, kernel, launch, dispatch))
            .or_else(|| local_fault(&profile, kernel, launch))?;
        finding.stacks[0].trace = launch.stack.clone().into();
        Some(finding)
    }

    /// A SYCL buffer gets its memory at its first use, and the user knows it by its declaration.
    fn note_buffers(&self, arguments: &[Argument]) {
        for (number, declared) in quirks::dpcpp::buffer::take_arguments() {
            if let Some(Argument::Pointer(address)) = arguments.get(number)
                && let Some(allocation) = self.engine.locate(*address)
            {
                allocation.declared.get_or_init(|| HostStack(declared));
            }
        }
    }

    fn describe_launch(
        &self,
        (context, device): (ContextId, u32),
        geometry: Geometry,
        arguments: Vec<Argument>,
        stack: HostStack,
    ) -> Launch {
        let (sub_buffers, forbidden, residency) = Default::default();
        let (checks, label) = (self.checks, quirks::kokkos::label());
        Launch { geometry, arguments, context, device, checks, stack, label, sub_buffers, forbidden, residency }
    }

    /// Reports a launch that is refused for its shape or its needs, and gives the ticket of the refusal.
    pub fn decline_attempt(&self, Attempt { place, kernel, arguments }: Attempt, finding: Finding) -> u64 {
        let info = kernel.info();
        let geometry = Geometry::single(self.profile(place.1).sub_group_size(info));
        let reach = (arguments.len() == info.parameters.len())
            .then(|| kernel.reach(&self.describe_launch(place, geometry, arguments.to_vec(), HostStack::default())));
        let finding = Finding { kernel: Some(info.name.clone()), ..finding };
        self.decline_launch(finding, Work::new(info, arguments), &reach.unwrap_or_default())
    }

    /// How many work-groups a program is told that a cooperative launch may have.
    pub fn cooperative_groups(&self, profile: &Profile, kernel: &KernelInfo, items: u32, local_bytes: u64) -> u32 {
        if self.engine.has_root_groups() { resident_groups(profile, kernel, items, local_bytes) } else { 1 }
    }

    /// The finding for a size that is empty, too large for the device, or not the one that the kernel requires.
    pub fn group_size_fault(&self, profile: &Profile, kernel: &KernelInfo, size: [u32; 3]) -> Option<Finding> {
        let items = size.iter().fold(1u64, |items, size| items.saturating_mul(u64::from(*size)));
        let most = profile.largest_group_of(kernel);
        let (kind, message) = if items == 0 {
            (Kind::ApiMisuse, format!("a work-group of size {size:?} has no work-items"))
        } else if items > u64::from(most) {
            (Kind::ResourceLimit, format!("a work-group has {items} work-items, but the device allows {most}"))
        } else if let Some(required) = kernel.required_group_size.filter(|required| *required != size) {
            (Kind::ApiMisuse, format!("the work-group size is {size:?}, but the kernel requires {required:?}"))
        } else {
            return None;
        };
        let mut finding = Finding::error(kind, message).at(Role::Launch, HostStack::capture(), "asked for here");
        if kind == Kind::ResourceLimit {
            finding = self.with_fitting_profiles(finding, |other| items <= largest_group(other, kernel).into());
            if items <= profile.largest_group.into() {
                finding = finding
                    .note("the kernel asks for large registers, which leave it half the hardware threads")
                    .help("use smaller work-groups, sub-groups of 32, or the usual registers");
            }
        }
        Some(finding)
    }
}

fn fits(limits: &Limits, kernel: &KernelInfo, launch: &Launch, dispatch: Dispatch) -> bool {
    launch.geometry.items_in_group() <= largest_group(limits, kernel)
        && local_bytes(kernel, launch) <= limits.local_memory
        && launch_fault(limits, kernel, launch, dispatch).is_none()
}

/// The local memory of one work-group.
pub(crate) fn local_bytes(kernel: &KernelInfo, launch: &Launch) -> u64 {
    kernel.local_bytes_with(&launch.arguments)
}

/// Only a cooperative launch keeps all work-groups running, so at a root barrier any other may wait for ever.
fn lone_root_fault(kernel: &KernelInfo, launch: &Launch, dispatch: Dispatch) -> Option<Finding> {
    let is_alone = dispatch == Dispatch::Plain && launch.geometry.groups() <= 1;
    (kernel.features.root_barriers && dispatch != Dispatch::Cooperative && !is_alone).then(|| {
        let message = "the kernel has a barrier for its root group, but its work-groups need not all run at once";
        Finding::error(Kind::ResourceLimit, message)
            .at(Role::Launch, launch.stack.clone(), "this launch is not cooperative")
            .help("give the kernel the property `use_root_sync`, which needs Level Zero")
    })
}

fn launch_fault(profile: &Limits, kernel: &KernelInfo, launch: &Launch, dispatch: Dispatch) -> Option<Finding> {
    let group_count = launch.geometry.group_count;
    let sub_group_size = profile.sub_group_size_for(kernel.required_sub_group_size);
    let items = u64::from(launch.geometry.items_in_group());
    // Each thread of an ESIMD kernel is a sub-group of one.
    let is_offered = sub_group_size == 1 || profile.sub_group_sizes.contains(&sub_group_size);
    // A library that was told another architecture may count on that one's sizes.
    let was_promised = || sub_group_size == NARROW_SUB_GROUP && crate::caller().has(Habit::GeneratesMachineCode);
    let message = if !is_offered && !was_promised() {
        format!("the kernel requires sub-groups of {sub_group_size}, but the device has {:?}", profile.sub_group_sizes)
    } else if kernel.features.fp64 && !profile.fp64 {
        "the kernel computes with `double`, but the device has no fp64".to_owned()
    } else if kernel.features.fp16 && !profile.fp16 {
        "the kernel computes with `half`, but the device has no fp16".to_owned()
    } else if kernel.features.matrix_units && !profile.has_matrix_units() {
        "the kernel multiplies a sub-group's matrices, but the device has no matrix units".to_owned()
    } else if kernel.features.blocks_2d && !profile.has_wide_registers() {
        "the kernel reads or writes 2D blocks, but the device has no instructions for those".to_owned()
    } else if group_count.iter().try_fold(items, |all, count| all.checked_mul(*count)).is_none() {
        format!("a launch of {group_count:?} work-groups has more work-items than 64 bits can count")
    } else if dispatch == Dispatch::Cooperative
        && let most = resident_groups(profile, kernel, items as u32, local_bytes(kernel, launch))
        && let asked = launch.geometry.groups()
        && asked > most.into()
    {
        format!("{asked} work-groups are to run at once, but the device has room for {most} of this kernel's")
    } else {
        return None;
    };
    Some(Finding::error(Kind::ResourceLimit, message).at(Role::Launch, launch.stack.clone(), "launched here"))
}

fn local_fault(profile: &Profile, kernel: &KernelInfo, launch: &Launch) -> Option<Finding> {
    let passed = launch.arguments.iter().enumerate().filter_map(|(index, argument)| match argument {
        Argument::Local(bytes) => Some((index, *bytes)),
        _ => None,
    });
    let asked = local_bytes(kernel, launch);
    let available = profile.local_memory;
    if asked <= available {
        return None;
    }
    let message = format!("a work-group needs {asked} bytes of local memory, but the device has {available}");
    let [x, y, z] = launch.geometry.global_size();
    let label = format!("launched here: {} work-items in groups of {}", x * y * z, launch.geometry.items_in_group());
    let mut finding = Finding::error(Kind::ResourceLimit, message).at(Role::Launch, launch.stack.clone(), label);
    for (index, bytes) in passed {
        let name = kernel.parameters.get(index).and_then(|parameter| parameter.name.as_ref());
        let name = name.map_or(format!("argument {index}"), |name| format!("`{name}` (argument {index})"));
        finding = finding.note(format!("{name} takes {bytes} bytes"));
    }
    for array in &kernel.local_arrays {
        let name = array.name.as_ref().map_or("an array of the kernel".into(), |name| format!("`{name}`"));
        let text = format!("{name} takes {} bytes", array.size);
        finding = match array.declared.is_empty() {
            true => finding.note(text),
            false => finding.at(Role::Allocation, Trace::Source(array.declared.clone()), text),
        };
    }
    let help = "each work-group has its own local arrays: size them in elements, for one group and not the whole range";
    Some(finding.help(help))
}
