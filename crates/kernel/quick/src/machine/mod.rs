//! Runs quick code on a gang's stack.
//!
//! All of it is generic over `N`, the lanes that one turn of a step's loop takes: one, or a whole chunk. The common
//! steps are inlined into `control`'s loop, which is compiled once for plain x86-64 and once for wider vectors. Nothing
//! here owns memory or a lock, since the engine may drop a gang wherever it waits.

mod access;
mod arithmetic;
mod call;
mod collective;
mod control;
mod general;
mod leaves;
mod registers;
mod routines;
mod site;

use call::Gang;
use codegen_cpu::abi;

use crate::Program;
use crate::steps::CHUNK;

/// Stands where tuned code has its [`abi::KERNEL_SYMBOL`].
///
/// # Safety
/// It is called on a gang's stack as [`abi`] says, and [`abi::Group::program`] is the address of a [`Program`] for the
/// launch's layout. The stack has the room that lowering allows for.
pub unsafe extern "C" fn entry(
    record: *mut abi::Gang,
    group: *const abi::Group,
    windows: *const abi::Window,
    arguments: *const u8,
) -> ! {
    // SAFETY: the caller vouches for all of these.
    let gang = unsafe { Gang::new(record, group, windows, arguments, &*((*group).program as *const Program)) };
    let successor = match gang.program.layout.lanes {
        1 => control::run_kernel::<1>(&gang),
        _ => control::run_kernel::<CHUNK>(&gang),
    };
    type Entry = unsafe extern "C" fn(*mut abi::Gang, *const abi::Group, *const abi::Window, *const u8) -> !;
    // SAFETY: `Program::hand_over` was given the entry of tuned code, which begins with the gang's current plan.
    unsafe { std::mem::transmute::<usize, Entry>(successor)(record, group, windows, arguments) }
}
