//! Formats what a launch has printed, and reads the strings that its kernel names.

use std::sync::Arc;

use codegen_ptx::abi;
use engine_shared::Execution;
use engine_shared::faults::{Detail, Item, Key, Tally, What};
use engine_shared::memory::Block;
use engine_shared::print::{self, Argument};
use ir::SiteKind;
use rustc_hash::FxHashMap;

use crate::cuda::{Result, Span};
use crate::migration;
use crate::resident::Resident;
use crate::run::Run;

/// A string without an end is cut here.
const LONGEST_STRING: u64 = 1 << 20;

/// The work-item that the device names by one word.
pub fn item_of(work_item: u64) -> Item {
    (work_item >> abi::ITEM_BITS, work_item as u32 % (1 << abi::ITEM_BITS))
}

/// The string in global memory that a pointer leads to, as far as its allocation goes.
pub fn string_at(run: Run, pointer: u64) -> Option<Vec<u8>> {
    let block = run.kernel.memory.find(pointer).filter(|block| block.allocation.freed.get().is_none())?;
    let offset = block.allocation.offset_of(pointer, 1)?;
    let length = (block.allocation.size() - offset).min(LONGEST_STRING);
    let mut bytes = peek(run, &block, offset, length)?;
    bytes.truncate(bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()));
    Some(bytes)
}

/// Bytes of an allocation, wherever they now are.
pub fn peek(run: Run, block: &Arc<Block>, offset: u64, length: u64) -> Option<Vec<u8>> {
    if let Some(movable) = migration::find(&block.allocation) {
        return movable.peek(run.gpu, offset, length).ok();
    }
    if !block.host_writes_unseen() {
        return Resident::of(run.gpu, block, run.kernel.memory).ok()?.data.slice(offset, length).peek(run.gpu).ok();
    }
    Some(block.peek(offset, length))
}

/// One call of `printf`.
struct Call<'a> {
    site: u32,
    item: u64,
    arguments: Vec<Argument>,
    /// Those in local or private memory, by address.
    strings: Vec<(u64, &'a [u8])>,
}

fn take_call<'a>(words: &mut &'a [u64], execution: &Execution) -> Option<Call<'a>> {
    let &[site, item] = words.split_off(..2)? else { return None };
    let SiteKind::Service { operands, .. } = &execution.sites.get(site as usize)?.kind else { return None };
    let mut call = Call { site: site as u32, item, arguments: Vec::new(), strings: Vec::new() };
    for &ty in operands {
        let &[bits, length] = words.split_off(..2)? else { return None };
        call.arguments.push(Argument { ty, bits });
        if let Some(length) = (length as usize).checked_sub(1) {
            call.strings.push((bits, &bytemuck::cast_slice(words.split_off(..length.div_ceil(8))?)[..length]));
        }
    }
    Some(call)
}

/// Prints in the order of the work-items.
pub fn print(run: Run, execution: &Execution, output: Span, words: u64, tally: &mut Tally) -> Result<()> {
    let all: Vec<u64> = output.slice(0, 8 * words.min(abi::OUTPUT_WORDS)).peek(run.gpu)?;
    let mut rest = &all[..];
    let mut calls: Vec<Call> = std::iter::from_fn(|| take_call(&mut rest, execution)).collect();
    calls.sort_by_key(|call| call.item);
    let (mut text, mut known) = (Vec::new(), FxHashMap::default());
    for call in calls {
        let mut string = |pointer: u64| match call.strings.iter().find(|(address, _)| *address == pointer) {
            Some((_, bytes)) => Some(bytes.to_vec()),
            None => known.entry(pointer).or_insert_with(|| string_at(run, pointer)).clone(),
        };
        let Some((format, values)) = call.arguments.split_first() else { continue };
        match string(format.bits).and_then(|format| print::format(&format, values, &mut string)) {
            Some(line) => text.extend(line),
            None => tally
                .add(Key { site: call.site, what: What::BadFormat }, item_of(call.item), || (Detail::None, Vec::new())),
        }
    }
    print::write_out(&text);
    if words > abi::OUTPUT_WORDS {
        run.admit("the CUDA engine cannot keep all that this launch printed");
    }
    Ok(())
}
