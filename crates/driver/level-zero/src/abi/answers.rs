//! How Level Zero's queries are answered: lists in two steps, and structures in chains.

use ffi::{Line, Logged, Slot};

use super::api::{In, Out, Result};

/// A query that asks first for the number of values, with no room or no array, and then for the values.
pub trait AnswerList<T> {
    fn write_list(self, count: Out<u32>, values: &[T]) -> Result;
}

impl<T: Copy> AnswerList<T> for Out<T> {
    fn write_list(self, count: Out<u32>, values: &[T]) -> Result {
        list_with(self, count, values, Out::write)
    }
}

fn list_with<T: Copy>(array: Out<T>, count: Out<u32>, values: &[T], write: fn(Out<T>, T) -> Result) -> Result {
    let room = count.read()? as usize;
    if room == 0 || array.is_null() {
        return count.write(values.len() as u32);
    }
    values.iter().take(room).enumerate().try_for_each(|(index, value)| write(array.at(index), *value))?;
    count.write(values.len().min(room) as u32)
}

/// The same two steps as [`AnswerList`], for bytes.
pub trait AnswerBytes {
    fn write_bytes(self, size: Out<usize>, bytes: &[u8]) -> Result;

    /// A text that is cut short still ends with a zero.
    fn write_text(self, size: Out<usize>, text: &str) -> Result;
}

impl AnswerBytes for Out<u8> {
    fn write_bytes(self, size: Out<usize>, bytes: &[u8]) -> Result {
        let room = if self.is_null() { 0 } else { size.read()? };
        self.write_all(&bytes[..bytes.len().min(room)]);
        size.write(if room == 0 { bytes.len() } else { bytes.len().min(room) })
    }

    fn write_text(self, size: Out<usize>, text: &str) -> Result {
        let room = if self.is_null() { 0 } else { size.read()? };
        let kept = if room == 0 { text.len() } else { text.len().min(room - 1) };
        self.write_bytes(size, &[&text.as_bytes()[..kept], &[0]].concat())
    }
}

/// The start of every structure that can be in a chain. Only the program's own have a link that is not null.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Header {
    stype: u32,
    next: Out<Header>,
}

/// # Safety
/// The structure begins with a [`Header`], and is the one that the API means by `TYPE`.
pub unsafe trait Extensible: Copy {
    const TYPE: u32;
}

impl Header {
    pub fn stype(self) -> u32 {
        self.stype
    }

    /// The first structure of that type in the chain that follows.
    pub fn extension<T: Extensible>(self) -> Option<Out<T>> {
        self.extensions().next()
    }

    /// All of them.
    pub fn extensions<T: Extensible>(self) -> impl Iterator<Item = Out<T>> {
        // SAFETY: the link says that it is of this type.
        self.links(T::TYPE).map(|link| unsafe { link.assume() })
    }

    pub fn is_followed_by(self, stype: u32) -> bool {
        self.links(stype).next().is_some()
    }

    fn links(self, stype: u32) -> impl Iterator<Item = Out<Header>> {
        let chain = std::iter::successors(Some(self.next), |link| link.get(0).map(|header| header.next));
        chain.filter(move |link| link.get(0).is_some_and(|header| header.stype == stype))
    }
}

impl Logged for Header {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{:#x}, pNext = {:#x}", self.stype, self.next.address()));
    }
}

/// A pointer to a structure that can be in a chain.
pub trait Chained {
    fn header(self) -> Result<Header>;
}

impl<T: Extensible> Chained for In<T> {
    fn header(self) -> Result<Header> {
        // SAFETY: an extensible structure begins with one.
        unsafe { self.assume::<Header>() }.read()
    }
}

impl<T: Extensible> Chained for Out<T> {
    fn header(self) -> Result<Header> {
        self.as_input().header()
    }
}

/// Fills structures in, all but their headers, which are the caller's.
pub trait Answer<T> {
    fn answer(self, value: T) -> Result;

    fn answer_list(self, count: Out<u32>, values: &[T]) -> Result;
}

impl<T: Extensible> Answer<T> for Out<T> {
    fn answer(self, value: T) -> Result {
        let header = self.header()?;
        self.write(value)?;
        // SAFETY: an extensible structure begins with one.
        unsafe { self.assume::<Header>() }.write(header)
    }

    fn answer_list(self, count: Out<u32>, values: &[T]) -> Result {
        list_with(self, count, values, Out::answer)
    }
}
