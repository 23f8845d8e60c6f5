//! Runs a kernel one work-item at a time. This is the meaning of every operation: both code generators are tested
//! against it, and a pass is right if it does not change what this computes.
//!
//! Work-groups run one after another, each to its end or its next root barrier. A work-item runs until it ends or has
//! to wait for its group. When all wait, those that are earliest in the kernel meet and go on, where an earlier
//! iteration of a loop comes before a later one. That says who "gets here together" without any notion of lanes.
//!
//! It runs a kernel at any stage. Before effects have become sites it follows each pointer's origin itself; afterwards
//! it takes the origin that the site is given. It keeps the unwritten bits of memory, for the sites that ask.
//!
//! It sees no race, and a work-item that spins on another's write runs into [`Error::Endless`]. Addresses differ from
//! an engine's, a float function that may be inexact gives just one of the allowed results, and images are missing.
//! It does not notice a whole work-group that skips a root barrier.

mod arithmetic;
mod call;
mod effects;
mod groups;
mod ids;
mod item;
mod math;
mod memory;
mod outcome;
pub mod retrace;
mod step;

use std::collections::VecDeque;

pub use self::arithmetic::{combine, evaluate};
use self::ids::Ids;
use self::item::{Item, Machine};
use self::memory::Memory;
pub use self::memory::{Argument, Buffer};
pub use self::outcome::{Error, Event, Operand, Record};
use crate::{Geometry, Kernel, Scope};

/// Runs a verified kernel with one argument for each parameter, and changes their buffers as it does.
/// Gives what happened on the way, in order.
pub fn run(kernel: &Kernel, geometry: Geometry, arguments: &mut [Argument]) -> Result<Vec<Record>, Error> {
    let mut machine = Machine::new(kernel, Memory::new(kernel, arguments)?)?;
    let (mut fresh, mut suspended) = (0..geometry.groups(), VecDeque::new());
    loop {
        let mut items = if let Some(group) = fresh.next() {
            machine.memory.begin_group();
            Vec::from_iter(Ids::of_group(geometry, group).map(|ids| Item::new(kernel, ids)))
        } else if let Some((items, local)) = suspended.pop_front() {
            machine.memory.local = local;
            items
        } else {
            break;
        };
        loop {
            items.iter_mut().try_for_each(|item| item.advance(&mut machine))?;
            match if machine.is_aborted { None } else { groups::meet(&mut items, &mut machine) } {
                None => break,
                Some(Scope::Device) => break suspended.push_back((items, machine.memory.local.clone())),
                Some(_) => {}
            }
        }
    }
    machine.memory.hand_back(arguments);
    Ok(machine.records)
}
