//! Changing the launches of a closed list, which is how a SYCL graph is updated.

use super::device::{self, ALL_MUTATIONS};
use super::list::Events;
use super::{Event, Kernel, List};
use crate::abi::*;

const ARGUMENTS: u32 = 1;
const GROUP_COUNT: u32 = 1 << 1;
const GROUP_SIZE: u32 = 1 << 2;
const OFFSET: u32 = 1 << 3;
const SIGNAL: u32 = 1 << 4;
const WAITS: u32 = 1 << 5;
const KERNEL: u32 = 1 << 6;

pub fn next_id(list: Handle<List>, desc: In<MutableCommandIdExpDesc>, id: Out<u64>) -> Result {
    next_id_with_kernels(list, desc, 0, In::default(), id)
}

pub fn next_id_with_kernels(
    list: Handle<List>,
    desc: In<MutableCommandIdExpDesc>,
    count: u32,
    kernels: In<Handle<Kernel>>,
    id: Out<u64>,
) -> Result {
    let (list, flags, kernels) = (list.get()?, desc.read()?.flags, kernels.to_vec(count as usize)?);
    device::require(list.device, "updates of recorded launches", |limits| limits.graph_update)?;
    kernels.iter().try_for_each(|kernel| kernel.get().map(drop))?;
    id.check()?;
    // No flags stand for all but the kernel's.
    id.write(list.mutable()?.announce(if flags == 0 { ALL_MUTATIONS & !KERNEL } else { flags }, kernels)?)
}

pub fn update(list: Handle<List>, desc: In<MutableCommandsExpDesc>) -> Result {
    let (list, chain) = (list.get()?, desc.header()?);
    let mut recording = list.mutable()?;
    for change in chain.extensions() {
        let MutableKernelArgumentExpDesc { commandId: id, argIndex: index, argSize: size, pArgValue: value, .. } =
            change.read()?;
        recording.change(id, ARGUMENTS)?.0.set_argument(index, size, value)?;
    }
    for change in chain.extensions::<MutableGroupCountExpDesc>() {
        let change = change.read()?;
        recording.change(change.commandId, GROUP_COUNT)?.0.groups = change.pGroupCount.read()?.into();
    }
    for change in chain.extensions::<MutableGroupSizeExpDesc>() {
        let it = change.read()?;
        recording.change(it.commandId, GROUP_SIZE)?.0.settings.group_size =
            [it.groupSizeX, it.groupSizeY, it.groupSizeZ];
    }
    for change in chain.extensions::<MutableGlobalOffsetExpDesc>() {
        let it = change.read()?;
        recording.change(it.commandId, OFFSET)?.0.settings.offset = [it.offsetX, it.offsetY, it.offsetZ];
    }
    Ok(())
}

pub fn update_signal(list: Handle<List>, id: u64, signal: Handle<Event>) -> Result {
    let (list, signal) = (list.get()?, Events(signal, 0, In::default()).signal()?);
    list.mutable()?.change(id, SIGNAL)?.1.signal = signal;
    Ok(())
}

pub fn update_waits(list: Handle<List>, id: u64, count: u32, waits: In<Handle<Event>>) -> Result {
    let (list, after) = (list.get()?, Events(Handle::NULL, count, waits).after()?);
    list.mutable()?.change(id, WAITS)?.1.after = after;
    Ok(())
}

pub fn update_kernels(list: Handle<List>, count: u32, ids: In<u64>, kernels: In<Handle<Kernel>>) -> Result {
    let list = list.get()?;
    let mut recording = list.mutable()?;
    for (id, kernel) in ids.to_vec(count as usize)?.into_iter().zip(kernels.to_vec(count as usize)?) {
        let (launch, _, announced) = recording.change(id, KERNEL)?;
        require!(
            announced.contains(&kernel),
            Code::ErrorInvalidArgument,
            "the kernel is not among those of command {id}"
        );
        launch.set_kernel(&*kernel.get()?);
    }
    Ok(())
}
