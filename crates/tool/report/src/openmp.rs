//! Puts the advice of a report into OpenMP's terms, where its stacks show that directives are behind it.
//!
//! The driver sees only allocations, copies and kernels. Which of them stand for a `map` clause or a `target` region
//! shows in the frames of the offloading runtime, and so only once they have their symbols.

use protocol::{Kind, Role};
use quirks::{Habit, libomptarget};

use crate::{Frame, Report, Stack};

fn runtime_frames(stack: &Stack) -> impl Iterator<Item = &Frame> {
    let is_runtime = |object: &str| quirks::has_habit(object, Habit::RunsDirectives);
    stack.frames.iter().filter(move |frame| frame.object.as_deref().is_some_and(is_runtime))
}

fn is_directive(stack: &Stack) -> bool {
    runtime_frames(stack).any(|frame| frame.function.as_deref().is_some_and(libomptarget::is_for_directive))
}

pub fn advise(report: &mut Report) {
    let any = |roles: &[Role], test: fn(&Stack) -> bool| {
        report.stacks.iter().any(|stack| roles.contains(&stack.role) && test(stack))
    };
    let in_runtime = |stack: &Stack| runtime_frames(stack).next().is_some();
    let in_region = report.kernel_symbol.as_deref().is_some_and(libomptarget::is_kernel);
    let is_mapped = any(&[Role::Allocation, Role::Origin], is_directive);
    let has_construct = any(&[Role::Access, Role::OtherAccess, Role::Launch], is_directive);
    let help = match report.kind {
        Kind::OutOfBounds if is_mapped => {
            "the device has only what was mapped; widen the section in the `map` clause, which is \
             `[first:length]`, or keep the access within it"
        }
        Kind::OutOfBounds if report.kernel.is_none() && has_construct => {
            "the section is longer than the host's array; it is `[first:length]`, counted in elements"
        }
        Kind::Uninitialized if is_mapped => {
            "`map(alloc:)` and `map(from:)` copy nothing to the device; use `map(to:)` or `map(tofrom:)`, or \
             `target update to` if the data is mapped already"
        }
        Kind::UseAfterFree if is_mapped => {
            "the device's copy goes when its mapping ends; keep it with `target data` or `target enter data`"
        }
        Kind::UseAfterFree if in_region && any(&[Role::Free], in_runtime) => {
            "call `omp_target_free` after the last region that uses the memory, and after `taskwait` if that has `nowait`"
        }
        Kind::InaccessibleMemory | Kind::NullPointer if in_region => {
            "map what the pointer points to, as in `map(p[0:n])` or `map(s.p[0:n])`, or allocate it with \
             `omp_target_alloc_shared` and name it in `is_device_ptr`"
        }
        Kind::InaccessibleMemory if report.kernel.is_none() && any(&[Role::Allocation], in_runtime) => {
            "a device pointer is for `target` regions; bring the data back with `target update from` or \
             `omp_target_memcpy`"
        }
        Kind::CommandRace if has_construct => {
            "order the two with `depend` clauses, or with `#pragma omp taskwait` between them"
        }
        Kind::HostRace if has_construct => {
            "a construct with `nowait` may still be running; put `#pragma omp taskwait` before this access"
        }
        Kind::BarrierDivergence if in_region => {
            "all threads of a team have to reach a `barrier`, and the end of a `for` or a `single`, or none"
        }
        Kind::Leak if any(&[Role::Allocation], in_runtime) => "give it back with `omp_target_free` or `omp_free`",
        _ => return,
    };
    report.help = Some(help.into());
}
