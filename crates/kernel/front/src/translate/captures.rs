//! Names the pointers and numbers within a kernel's argument as the user would.

use std::ops::Range;

use quirks::dpcpp::device_code::{WRAPPED_KERNEL, Wrapper};
use spirv::{Id, Module, debug};

/// Bounds the walk through one argument's type.
const MAX_MEMBERS: usize = 4096;
const MAX_NESTING: usize = 32;

pub struct Capture {
    /// In the argument block.
    pub offset: u32,
    /// As in `out` or `grid.width`.
    pub name: String,
    pub ty: Id,
    pub is_pointer: bool,
}

/// Whose the members of a struct are.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Users,
    /// They go by the name of the whole, as in an accessor or a `View`.
    Opaque,
    /// A library carries the user's functor in them, whose own members are named from scratch.
    Framework,
}

struct Walk<'a> {
    module: &'a Module,
    found: Vec<Capture>,
    /// The offset at which the argument ends.
    end: u64,
    members_seen: usize,
}

/// `bytes` are the argument's in the argument block.
pub fn of_argument(module: &Module, name: &str, ty: Id, bytes: Range<u64>) -> Vec<Capture> {
    let mut walk = Walk { module, found: Vec::new(), end: bytes.end, members_seen: 0 };
    walk.enter(if name == WRAPPED_KERNEL { "" } else { name }, Within::Users, ty, bytes, 0);
    walk.found
}

impl Walk<'_> {
    fn enter(&mut self, path: &str, within: Within, ty: Id, bytes: Range<u64>, depth: usize) {
        self.members_seen += 1;
        if self.members_seen > MAX_MEMBERS || depth > MAX_NESTING || bytes.start >= self.end {
            return;
        }
        let capture = |is_pointer| Capture { offset: bytes.start as u32, name: path.to_owned(), ty, is_pointer };
        match self.module.debug_type(ty) {
            Some(debug::Type::Pointer { .. }) if !path.is_empty() && bytes.start + 8 <= self.end => {
                self.found.push(capture(true))
            }
            Some(debug::Type::Other) if !path.is_empty() && within == Within::Users => self.found.push(capture(false)),
            Some(debug::Type::Array { element }) => {
                let step = match self.module.debug_type(element) {
                    Some(debug::Type::Pointer { .. }) => 8,
                    Some(debug::Type::Composite { bytes: step @ 8.., .. }) => step,
                    _ => return,
                };
                for (index, start) in bytes.step_by(step as usize).enumerate().take(MAX_MEMBERS) {
                    self.enter(&format!("{path}[{index}]"), within, element, start..start + step, depth + 1);
                }
            }
            Some(debug::Type::Composite { name, file, members, .. }) => {
                let is_frameworks = self.module.path(file).is_some_and(|it| quirks::framework_of_source(&it).is_some());
                let (wrapper, base) =
                    (Wrapper::named(&name), if within == Within::Framework && !is_frameworks { "" } else { path });
                let inner = match wrapper {
                    _ if within == Within::Opaque => Within::Opaque,
                    Some(Wrapper::Opaque) => Within::Opaque,
                    _ if is_frameworks => Within::Framework,
                    _ => Within::Users,
                };
                for member in members {
                    let own = member.name.as_str();
                    let path = match base {
                        _ if inner != Within::Users || wrapper.is_some() => path.to_owned(),
                        _ if own.is_empty() || own == WRAPPED_KERNEL => base.to_owned(),
                        "" => own.to_owned(),
                        _ => format!("{base}.{own}"),
                    };
                    let start = bytes.start + member.offset;
                    self.enter(&path, inner, member.ty, start..start + member.bytes, depth + 1);
                }
            }
            _ => {}
        }
    }
}
