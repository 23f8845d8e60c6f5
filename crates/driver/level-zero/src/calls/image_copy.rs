//! Copies from and to images.

use runtime::{Command, Extent, Region};

use super::list::Events;
use super::{Event, Image, List};
use crate::abi::*;

type Signal = Handle<Event>;
type Waits = In<Handle<Event>>;

pub fn copy(
    list: Handle<List>,
    to: Handle<Image>,
    from: Handle<Image>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    copy_region(list, to, from, In::default(), In::default(), signal, count, waits)
}

pub fn copy_region(
    list: Handle<List>,
    to: Handle<Image>,
    from: Handle<Image>,
    to_region: In<ImageRegion>,
    from_region: In<ImageRegion>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    let ((to, extent), (from, source)) = (to.get()?.part(to_region)?, from.get()?.part(from_region)?);
    let sides = |extent: Extent| [extent.width, extent.rows, extent.slices];
    require!(sides(extent) == sides(source), Code::ErrorInvalidArgument, "the two regions differ in size");
    list.get()?.append(Command::copy_region(to, from, extent), Events(signal, count, waits))
}

/// A pitch of 0 means no gap.
fn in_memory(address: Address, extent: Extent, row: u32, slice: u32) -> Region {
    let row_pitch = if row == 0 { extent.width } else { row.into() };
    Region { address, row_pitch, slice_pitch: if slice == 0 { row_pitch * extent.rows } else { slice.into() } }
}

pub fn read(
    list: Handle<List>,
    to: Address,
    image: Handle<Image>,
    region: In<ImageRegion>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    read_pitched(list, to, image, region, 0, 0, signal, count, waits)
}

pub fn read_pitched(
    list: Handle<List>,
    to: Address,
    image: Handle<Image>,
    region: In<ImageRegion>,
    row: u32,
    slice: u32,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    let (from, extent) = image.get()?.part(region)?;
    list.get()?
        .append(Command::copy_region(in_memory(to, extent, row, slice), from, extent), Events(signal, count, waits))
}

pub fn write(
    list: Handle<List>,
    image: Handle<Image>,
    from: Address,
    region: In<ImageRegion>,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    write_pitched(list, image, from, region, 0, 0, signal, count, waits)
}

pub fn write_pitched(
    list: Handle<List>,
    image: Handle<Image>,
    from: Address,
    region: In<ImageRegion>,
    row: u32,
    slice: u32,
    signal: Signal,
    count: u32,
    waits: Waits,
) -> Result {
    let (to, extent) = image.get()?.part(region)?;
    list.get()?
        .append(Command::copy_region(to, in_memory(from, extent, row, slice), extent), Events(signal, count, waits))
}
