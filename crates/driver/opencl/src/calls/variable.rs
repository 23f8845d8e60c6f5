//! Intel's functions for the variables of a program, which the SYCL runtime needs for `device_global`.

use engine::Allocation;
use runtime::Command;

use super::prelude::*;
use super::submission::Submission;
use super::{Device, Events, Program, Queue};

/// Runtimes ask for variables that a program may lack, so that is no finding.
fn find(program: Handle<Program>, device: Handle<Device>, name: In<u8>) -> Result<Arc<Allocation>> {
    let program = program.get()?;
    let executable = &program.executables()?[program.position(device)?];
    Ok(name.text().ok().and_then(|name| executable.global(&name)).ok_or(CL_INVALID_ARG_VALUE)?)
}

pub fn address(
    device: Handle<Device>,
    program: Handle<Program>,
    name: In<u8>,
    size: Out<u64>,
    address: Out<Address>,
) -> Result {
    let variable = find(program, device, name)?;
    size.write_if_wanted(variable.size());
    address.write_if_wanted(variable.address);
    Ok(())
}

pub fn read(
    queue: Handle<Queue>,
    program: Handle<Program>,
    name: In<u8>,
    blocking: u32,
    size: u64,
    offset: u64,
    to: Address,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_READ_BUFFER, events)?.blocking(blocking);
    let variable = find(program, Handle::of(submission.queue.inner.device), name)?;
    submission.submit(Command::copy(to, variable.address.wrapping_add(offset), size))
}

pub fn write(
    queue: Handle<Queue>,
    program: Handle<Program>,
    name: In<u8>,
    blocking: u32,
    size: u64,
    offset: u64,
    from: Address,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_WRITE_BUFFER, events)?.blocking(blocking);
    let variable = find(program, Handle::of(submission.queue.inner.device), name)?;
    submission.submit(Command::copy(variable.address.wrapping_add(offset), from, size))
}
