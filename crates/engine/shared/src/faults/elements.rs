//! Names a place in memory as the source would: `out[1000]`, `grid[3][16]`, `bodies[7].mass`.
//!
//! The types come from debug information. Without it, an array is known by an access that is as long as its step.

use ir::{Access, Root, SourceType, SourceTypeId, SourceView};

use super::case::plural;
use super::{Case, Subject};

/// Some memory as an array.
pub struct Elements<'a> {
    pub name: String,
    /// The bytes from the memory's start to where the name points, and from there to the end.
    pub start: i64,
    pub size: u64,
    /// The bytes of one step of the outermost index. A variable that is no array has none.
    step: Option<u64>,
    /// That of one element, or of the variable.
    ty: Option<(&'a SourceView, SourceTypeId)>,
    /// The outermost index of a `View` stands in parentheses, if it is its only one.
    brackets: [&'static str; 2],
}

/// An index that has left its row, and the length of that.
pub type Stray = (i64, u64);

impl<'a> Case<'a> {
    /// There are none for memory without a name.
    pub(super) fn elements(&self, access: &Access, subject: &Subject) -> Option<Elements<'a>> {
        let (kernel, name, whole) = (self.execution.kernel, self.name(access, subject)?, self.size_of(subject));
        let block = if let Subject::Block(block) = subject { Some(block) } else { None };
        let is_view = block.is_some_and(|block| block.allocation.array.get().is_some());
        let pointer = kernel.prepared.kernel.pointer_names.iter().find(|(offset, own)| {
            let claim = block.map(|block| &block.placement.claim).filter(|_| is_view);
            let leads_there =
                |claim: &std::ops::Range<u64>| self.pointer_at(*offset).is_some_and(|it| claim.contains(&it));
            claim.map_or(*own == name, leads_there)
        });
        let offset_of = |block: &std::sync::Arc<crate::memory::Block>| {
            let offset = self.pointer_at(pointer.filter(|_| !is_view)?.0)?.wrapping_sub(block.allocation.address);
            Some(self.in_payload(subject, offset as i64)).filter(|offset| (0..=whole as i64).contains(offset))
        };
        let start = block.and_then(offset_of).unwrap_or(0);
        let is_strided =
            |(offset, _): &(u32, String)| kernel.prepared.kernel.strided_arrays.iter().any(|it| it.pointer == *offset);
        let brackets = match (is_view, pointer.is_some_and(is_strided)) {
            (true, false) => ["(", ")"],
            (true, true) => [".data()[", "]"],
            _ if pointer.is_some_and(|(_, name)| self.is_accessor_of_rows(name)) => [".begin()[", "]"],
            _ => ["[", "]"],
        };
        let declared = kernel
            .as_written()
            .and_then(|(_, view)| Some((view, type_of(view, pointer.map_or(&name, |it| &it.1), pointer, whole)?)));
        let (step, ty) = match declared {
            Some((view, (ty, is_pointee))) => (is_pointee.then(|| view.size_of(ty)), Some((view, ty))),
            None => (Some(self.plain_step(access)?), None),
        };
        (step != Some(0)).then_some(Elements { name, start, size: whole - start as u64, step, ty, brackets })
    }

    /// As in "`out[1000]`", or "out + 4000 bytes".
    pub(super) fn position(
        &self,
        access: &Access,
        subject: &Subject,
        offset: i64,
        elements: Option<&Elements>,
    ) -> String {
        let offset = self.in_payload(subject, offset);
        match self.name(access, subject) {
            _ if let Some(elements) = elements => format!("`{}`", elements.at(offset, access.bytes().into())),
            Some(name) => {
                format!("{name} {} {}", if offset < 0 { '-' } else { '+' }, plural(offset.unsigned_abs(), "byte"))
            }
            None => format!("offset {offset}"),
        }
    }

    fn pointer_at(&self, offset: u32) -> Option<u64> {
        self.execution.bindings.pointer(Root::Argument(offset))
    }

    /// DPC++ passes its ranges under its own name.
    fn is_accessor_of_rows(&self, name: &str) -> bool {
        let mut parameters = self.execution.kernel.prepared.kernel.parameters.iter();
        let parts = parameters.by_ref().skip_while(|it| it.name.as_deref() != Some(name)).skip(1);
        let mut ranges = parts.take_while(|it| it.name.as_deref().is_none_or(|own| own == name));
        ranges.any(|it| it.kind == ir::ParameterKind::Value && matches!(it.size, 16 | 24))
    }

    fn plain_step(&self, access: &Access) -> Option<u64> {
        let kernel = self.execution.kernel;
        let is_its_site = |site: &ir::Site| site.kind.accesses().any(|id| std::ptr::eq(self.access(id), access));
        let site = kernel.prepared.sites.iter().position(is_its_site)? as u32;
        let step = kernel.ownership().step_of(kernel.feeders().address_of(site)?)?;
        (step == i64::from(access.bytes())).then_some(step as u64)
    }
}

/// The type of a variable of that name and size, or of what a pointer of that name leads to, and whether it is the
/// latter.
fn type_of(view: &SourceView, name: &str, pointer: Option<&(u32, String)>, size: u64) -> Option<(SourceTypeId, bool)> {
    let captured = view.captures.iter().filter(|(offset, ..)| pointer.is_some_and(|it| it.0 == *offset)).map(|it| it.2);
    let statics = view.statics.iter().filter(|(own, _)| own == name).map(|it| it.1);
    let variables = view.variables.iter().filter(|it| it.name == name && it.is_parameter == pointer.is_some());
    captured.chain(statics).chain(variables.map(|it| it.ty)).find_map(|ty| match pointee(view, ty, 0) {
        Some(pointee) if pointer.is_some() => Some((pointee, true)),
        // A work-group's memory comes as a pointer to all of it.
        Some(pointee) if view.size_of(pointee) == size => Some((pointee, false)),
        _ => (pointer.is_none() && view.size_of(ty) == size).then_some((ty, false)),
    })
}

/// Also through a class that only wraps a pointer.
fn pointee(view: &SourceView, ty: SourceTypeId, depth: u32) -> Option<SourceTypeId> {
    match view.resolved(ty) {
        SourceType::Pointer { to, .. } => Some(*to),
        SourceType::Record { bits: 64, members, .. } if depth < 4 => {
            members.iter().find_map(|it| pointee(view, it.ty, depth + 1))
        }
        _ => None,
    }
}

impl Elements<'_> {
    /// The lengths of the dimensions, and the innermost element.
    fn shape(&self) -> (Vec<u64>, Option<SourceTypeId>) {
        let (mut lengths, mut element) =
            (Vec::from_iter(self.step.map(|step| self.size / step)), self.ty.map(|it| it.1));
        while let Some(((view, _), ty)) = self.ty.zip(element)
            && let SourceType::Array { element: inner, lengths: more } = open(view, ty)
        {
            lengths.extend(more.iter().copied().map(u64::from));
            element = Some(*inner);
        }
        (lengths, element)
    }

    fn counted(lengths: &[u64], noun: &str) -> Option<String> {
        let (last, outer) = lengths.split_last()?;
        let outer = String::from_iter(outer.iter().map(|length| format!("{length} x ")));
        Some(if outer.is_empty() { plural(*last, noun) } else { format!("{outer}{last} {noun}s") })
    }

    /// As in "16 x 17 elements". There is none for a variable that is no array.
    pub fn count(&self) -> Option<String> {
        Self::counted(&self.shape().0, "element")
    }

    /// As in "1000 floats", for the whole memory.
    pub fn amount(&self) -> Option<String> {
        let ((mut lengths, element), (view, _)) = (self.shape(), self.ty?);
        let whole = self.size + self.start as u64;
        lengths.first_mut().zip(self.step).into_iter().for_each(|(length, step)| *length = whole / step);
        let name = type_name(view, element?).filter(|name| !name.ends_with("char"))?;
        let noun = if name.bytes().all(|it| it.is_ascii_lowercase() || it == b' ') {
            name.into()
        } else {
            format!("`{name}` element")
        };
        let spare = self.step.map(|step| whole % step).filter(|bytes| *bytes > 0);
        Some(
            Self::counted(&lengths, &noun)?
                + &spare.map(|bytes| format!(" and {}", plural(bytes, "byte"))).unwrap_or_default(),
        )
    }

    /// Whether that many bytes lie in more than one element.
    pub fn spans_several(&self, bytes: u64) -> bool {
        let size = self.ty.zip(self.shape().1).map(|((view, _), element)| view.size_of(element));
        bytes > size.or(self.step).unwrap_or(bytes)
    }

    /// `offset` counts from the start of the memory.
    pub fn at(&self, offset: i64, bytes: u64) -> String {
        self.path(offset, bytes, None).0
    }

    /// For the place that an index has reached from outside its row.
    pub fn at_stray(&self, offset: i64, bytes: u64, stray: Stray) -> Option<String> {
        let (view, _) = self.ty?;
        let sizes = (0..view.types.len() as u32)
            .flat_map(|id| steps(view, SourceTypeId(id)))
            .filter(|(length, _)| *length == stray.1);
        let from_row = |(_, step): (u64, u64)| {
            let (path, has_strayed) =
                self.path(offset.checked_sub(stray.0.checked_mul(step as i64)?)?, bytes, Some((stray, step)));
            has_strayed.then_some(path)
        };
        sizes.into_iter().find_map(from_row)
    }

    /// A stray index, with its step, takes the place of a zero in a row of its length.
    fn path(&self, offset: i64, bytes: u64, mut stray: Option<(Stray, u64)>) -> (String, bool) {
        let (mut path, mut offset, had_stray) = (self.name.clone(), offset.wrapping_sub(self.start), stray.is_some());
        if let Some(step) = self.step {
            path += &format!("{}{}{}", self.brackets[0], offset.div_euclid(step as i64), self.brackets[1]);
            offset = offset.rem_euclid(step as i64);
        }
        let mut next = self.ty;
        while let Some((view, ty)) = next.take() {
            match open(view, ty) {
                SourceType::Array { element, .. } => {
                    for (length, step) in steps(view, ty) {
                        let index = offset.div_euclid(step as i64);
                        let own = stray.take_if(|((_, own), by)| (*own, *by, index) == (length, step, 0));
                        path += &format!("[{}]", own.map_or(index, |((index, _), _)| index));
                        offset = offset.rem_euclid(step as i64);
                    }
                    next = Some((view, *element));
                }
                SourceType::Record { name, members, .. } if bytes < view.size_of(ty) || stray.is_some() => {
                    let holds = |it: &&ir::SourceMember| {
                        let within = offset - i64::from(it.first_bit / 8);
                        within >= 0
                            && within as u64 + bytes <= view.size_of(it.ty)
                            && !quirks::dpcpp::device_code::is_hidden(name, it.name.as_deref())
                    };
                    if let Some(member) = members.iter().find(holds) {
                        path.extend(member.name.iter().map(|name| format!(".{name}")));
                        (offset, next) = (offset - i64::from(member.first_bit / 8), Some((view, member.ty)));
                    }
                }
                _ => {}
            }
        }
        (path, had_stray && stray.is_none())
    }
}

/// Without its aliases. An array with a name of its own, such as `float4`, stays closed.
fn open(view: &SourceView, ty: SourceTypeId) -> &SourceType {
    match (&view.types[ty.index()], view.resolved(ty)) {
        (alias @ SourceType::Alias { name, .. }, SourceType::Array { .. }) if name.ends_with(char::is_numeric) => alias,
        (_, resolved) => resolved,
    }
}

/// The length of each dimension of an array, and the bytes of a step along it.
fn steps(view: &SourceView, ty: SourceTypeId) -> Vec<(u64, u64)> {
    let SourceType::Array { element, lengths } = view.resolved(ty) else { return Vec::new() };
    let step = |axis: usize| {
        lengths[axis + 1..].iter().fold(view.size_of(*element), |all, one| all.saturating_mul((*one).into()))
    };
    (0..lengths.len()).map(|axis| (lengths[axis].into(), step(axis))).filter(|(_, step)| *step > 0).collect()
}

fn type_name(view: &SourceView, ty: SourceTypeId) -> Option<&str> {
    let name = match (open(view, ty), &view.types[ty.index()]) {
        (SourceType::Record { name, .. }, SourceType::Alias { name: alias, .. }) if name.is_empty() => alias,
        (SourceType::Scalar { name, .. } | SourceType::Alias { name, .. }, _) => name,
        (SourceType::Record { name, .. } | SourceType::Enumeration { name, .. }, _) => name,
        (SourceType::Pointer { .. }, _) => "pointer",
        _ => "",
    };
    Some(name).filter(|name| !name.is_empty() && name.len() <= 40)
}
