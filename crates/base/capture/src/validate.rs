//! Holds the numbers of a file against each other.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::parts::{LARGEST_DESCRIPTION, Part};
use crate::{Allocation, Argument, Code, Contents, Host, Launch, Origin, PartId, StackId, WorkItems};

const MOST_ITEMS_IN_GROUP: u64 = 1024;
const LARGEST_SUB_GROUP: u32 = 32;
/// Nothing is that large, and sums of a few such numbers cannot overflow.
const HUGE: u64 = 1 << 48;

type Checked = Result<(), &'static str>;

#[derive(Clone, Copy)]
pub struct Whole<'a> {
    pub launch: &'a Launch,
    pub host: &'a Host,
    pub parts: &'a [Part<'a>],
}

fn require(holds: bool, flaw: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(flaw) }
}

fn is_within(offsets: &Range<u64>, size: u64) -> bool {
    offsets.start <= offsets.end && offsets.end <= size
}

pub fn whole(capture: Whole) -> Checked {
    let Whole { launch, host, parts } = capture;
    work_items(&launch.range)?;
    let mut named = match &launch.code {
        Code::Spirv(modules) => Vec::from_iter(modules.iter().map(|(part, _)| *part)),
        Code::Llvm(units) => units.clone(),
    };
    let sizes = named.iter().map(|part| parts.get(*part).map(|part| part.size)).sum::<Option<u64>>();
    require(
        sizes.is_some_and(|bytes| bytes <= LARGEST_DESCRIPTION),
        "its modules are missing, or have more than 1 GiB",
    )?;
    let contents = launch.memory.iter().flat_map(|it| &it.contents);
    named.extend(contents.flat_map(|it| [Some(it.bytes), it.written]).flatten());
    // Otherwise a small file could stand for any amount of work.
    require(BTreeSet::from_iter(&named).len() == named.len(), "a part is named twice")?;

    let mut stacks = vec![launch.stack];
    require(
        BTreeSet::from_iter(launch.memory.iter().map(|it| it.id)).len() == launch.memory.len(),
        "two allocations have one id",
    )?;
    launch.memory.iter().try_for_each(|it| allocation(capture, it, &mut stacks))?;
    for narrow in &launch.sub_buffers {
        let address = match launch.arguments.get(narrow.parameter) {
            Some(Argument::Pointer(address)) => *address,
            // An image's description starts with its address.
            Some(Argument::Value(bytes)) if let Some(word) = bytes.first_chunk() => u64::from_le_bytes(*word),
            _ => return Err("a sub-buffer has no pointer"),
        };
        let mut reached = launch.memory.iter().filter(|it| it.is_reached);
        let whole = reached.find(|it| address.checked_sub(it.address).is_some_and(|offset| offset <= it.size));
        require(
            whole.is_some_and(|whole| is_within(&narrow.offsets, whole.size)),
            "a sub-buffer leaves its allocation",
        )?;
        stacks.push(narrow.created);
    }
    for rule in &launch.restrictions {
        let size = launch.memory.get(rule.memory).filter(|it| it.is_reached).map(|it| it.size);
        let fits = |size| rule.start <= size && rule.offsets.iter().all(|offsets| is_within(offsets, size));
        require(
            rule.parameter < launch.arguments.len() && size.is_some_and(fits),
            "a restriction leaves its allocation",
        )?;
        stacks.extend(rule.places.iter().map(|(_, stack, _)| stack));
    }
    require(stacks.into_iter().all(|stack| stack < host.stacks.len()), "a stack is missing")
}

fn work_items(range: &WorkItems) -> Checked {
    let WorkItems { dimensions, group_count, group_size, missing, offset, sub_group_size } = *range;
    let product = |sizes: [u64; 3]| sizes.into_iter().try_fold(1, u64::checked_mul).filter(|all| *all > 0);
    let in_group = product(group_size.map(u64::from)).filter(|items| *items <= MOST_ITEMS_IN_GROUP);
    let has_ids = |axis: usize| {
        missing[axis] < group_size[axis]
            && offset[axis].checked_add(group_count[axis] * u64::from(group_size[axis])).is_some()
    };
    require(
        (1..=3).contains(&dimensions)
            && in_group.zip(product(group_count)).is_some_and(|(items, groups)| items.saturating_mul(groups) < HUGE)
            && (0..3).all(has_ids)
            && sub_group_size.is_power_of_two()
            && sub_group_size <= LARGEST_SUB_GROUP,
        "no launch has such work-items",
    )
}

fn allocation(capture: Whole, it: &Allocation, stacks: &mut Vec<StackId>) -> Checked {
    let is_possible =
        it.align.is_power_of_two() && [it.id, it.address, it.size, it.align].into_iter().all(|number| number < HUGE);
    require(is_possible, "no allocation has such a size or address")?;
    let payload = it.array.as_ref().map_or(0, |(header, ..)| *header)..it.end.unwrap_or(it.size);
    require(is_within(&payload, it.size), "an array leaves its allocation")?;
    require(
        it.contents.is_some() == (it.is_reached && it.freed.is_none()),
        "an allocation lacks its contents, or cannot have any",
    )?;
    stacks.extend([Some(it.stack), it.declared, it.freed].into_iter().flatten());
    let pieces = it.division.as_ref().map_or(&[][..], |(_, pieces)| pieces);
    let are_in_order = pieces.windows(2).all(|pair| pair[0].offsets.end <= pair[1].offsets.start);
    require(are_in_order && pieces.iter().all(|piece| is_within(&piece.offsets, it.size)), "a piece leaves its place")?;
    stacks.extend(pieces.iter().flat_map(|piece| [Some(piece.made), piece.freed]).flatten());

    let Some(Contents { bytes, written, origins }) = &it.contents else { return Ok(()) };
    let is_whole = |part: &PartId| capture.parts.get(*part).is_some_and(|part| part.size == it.size);
    require(is_whole(bytes) && written.iter().all(is_whole), "an allocation differs in size from its contents")?;
    let runs = || origins.iter().flat_map(|(_, runs)| runs);
    let is_short = || runs().map(|run| run.end - run.start).fold(0, u64::saturating_add) <= it.size;
    require(runs().all(|run| is_within(run, it.size)) && is_short(), "an origin leaves its allocation")?;
    let is_there = |origin: &Origin| !matches!(origin, Origin::Memory(id) if *id >= capture.launch.memory.len());
    require(origins.iter().all(|(origin, _)| is_there(origin)), "an origin is missing")
}
