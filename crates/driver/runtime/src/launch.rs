//! Whether a launch fits its device.

use std::sync::Arc;

use engine::{Argument, ContextId, Geometry, Kernel, KernelInfo, Launch};
use protocol::{Finding, HostStack, Kind, Limits, Role, Trace};

use crate::command::Action;
use crate::{Cause, Command, Error, Profile, Runtime};

/// Large enough to keep vectors full, and small enough to leave groups for every core.
const SUGGESTED_GROUP: u32 = 256;

impl Profile {
    /// The one that a kernel requires, or else the device's usual one.
    pub fn sub_group_size(&self, kernel: &KernelInfo) -> u32 {
        kernel.required_sub_group_size.unwrap_or(self.default_sub_group_size)
    }

    /// A group size that divides a range, with as much as possible along the first axis.
    pub fn suggest_group_size(&self, kernel: &KernelInfo, global: [u64; 3]) -> [u32; 3] {
        let mut room = SUGGESTED_GROUP.min(self.largest_group);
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
    /// A command that runs a kernel. `counts` is where the numbers of groups are to be read from, if not known yet.
    pub fn launch(
        &self,
        (context, device): (ContextId, u32),
        kernel: Arc<dyn Kernel>,
        geometry: Geometry,
        arguments: Vec<Argument>,
        counts: Option<u64>,
    ) -> Result<Command, Error> {
        let (profile, info) = (self.profile(device), kernel.info());
        self.check_group_size(profile, info, geometry.group_size)?;
        quirks::libomptarget::maps::name_items();
        let stack = HostStack::capture();
        let launch = Launch {
            geometry,
            arguments,
            context,
            device,
            checks: self.checks,
            stack: stack.clone(),
            sub_buffers: Vec::new(),
            forbidden: Vec::new(),
        };
        if let Some(finding) = launch_fault(profile, info, &launch).or_else(|| local_fault(profile, info, &launch)) {
            let finding = self.with_fitting_profiles(finding, |other| fits(other, info, &launch));
            self.report(Finding { kernel: Some(info.name.clone()), ..finding });
            return Err(Error(Cause::OutOfResources));
        }
        Ok(Command::new(Action::Launch { kernel, launch, counts, condition: None }, stack))
    }

    /// Reports a size that is empty, too large for the device, or not the one that the kernel requires.
    pub fn check_group_size(&self, profile: &Profile, kernel: &KernelInfo, size: [u32; 3]) -> Result<(), Error> {
        let items = size.iter().fold(1u64, |items, size| items.saturating_mul(u64::from(*size)));
        let most = profile.largest_group;
        let (kind, message) = if items == 0 {
            (Kind::ApiMisuse, format!("a work-group of size {size:?} has no work-items"))
        } else if items > u64::from(most) {
            (Kind::ResourceLimit, format!("a work-group has {items} work-items, but the device allows {most}"))
        } else if let Some(required) = kernel.required_group_size.filter(|required| *required != size) {
            (Kind::ApiMisuse, format!("the work-group size is {size:?}, but the kernel requires {required:?}"))
        } else {
            return Ok(());
        };
        let mut finding = Finding::error(kind, message).at(Role::Launch, HostStack::capture(), "asked for here");
        if kind == Kind::ResourceLimit {
            finding = self.with_fitting_profiles(finding, |other| items <= other.largest_group.into());
        }
        self.report(Finding { kernel: Some(kernel.name.clone()), ..finding });
        Err(Error(Cause::InvalidGroupSize))
    }
}

fn fits(limits: &Limits, kernel: &KernelInfo, launch: &Launch) -> bool {
    launch.geometry.items_in_group() <= limits.largest_group
        && local_bytes(kernel, launch) <= limits.local_memory
        && launch_fault(limits, kernel, launch).is_none()
}

/// The local memory of one work-group.
pub(crate) fn local_bytes(kernel: &KernelInfo, launch: &Launch) -> u64 {
    let passed = launch.arguments.iter().map(|argument| if let Argument::Local(bytes) = argument { *bytes } else { 0 });
    passed.fold(kernel.local_bytes(), u64::saturating_add)
}

fn launch_fault(profile: &Limits, kernel: &KernelInfo, launch: &Launch) -> Option<Finding> {
    let group_count = launch.geometry.group_count;
    let sub_group_size = kernel.required_sub_group_size.unwrap_or(profile.default_sub_group_size);
    let items = u64::from(launch.geometry.items_in_group());
    // Each thread of an ESIMD kernel is a sub-group of one.
    let message = if sub_group_size != 1 && !profile.sub_group_sizes.contains(&sub_group_size) {
        format!("the kernel requires sub-groups of {sub_group_size}, but the device has {:?}", profile.sub_group_sizes)
    } else if kernel.features.fp64 && !profile.fp64 {
        "the kernel computes with `double`, but the device has no fp64".to_owned()
    } else if kernel.features.fp16 && !profile.fp16 {
        "the kernel computes with `half`, but the device has no fp16".to_owned()
    } else if group_count.iter().try_fold(items, |all, count| all.checked_mul(*count)).is_none() {
        format!("a launch of {group_count:?} work-groups has more work-items than 64 bits can count")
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
