//! A launch as a test file writes it: `groups=2 size=4x2 i32[1 2 3 0*5] f32[?*8] 7:i32 local[64]`.

use std::str::FromStr;

use ir::interpret::{Argument, Buffer};
use ir::{Geometry, Type, scalar};
use protocol::Checks;

/// What a kernel is run with.
#[derive(Clone, Debug)]
pub struct Launch {
    /// One work-item, unless the text says more. Sub-groups have 8.
    pub geometry: Geometry,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The type of the elements of each buffer.
    pub elements: Vec<Type>,
    /// All, unless the text has `checks=LIST`.
    pub checks: Checks,
}

impl Launch {
    /// One that has no arguments yet.
    pub fn new(geometry: Geometry) -> Launch {
        Launch { geometry, arguments: Vec::new(), elements: Vec::new(), checks: Checks::ALL }
    }

    /// Adds a buffer with those values, and after them `unwritten` more elements.
    pub fn push_buffer(&mut self, ty: Type, values: impl IntoIterator<Item = scalar::Bits>, unwritten: usize) {
        let mut bytes: Vec<u8> = values.into_iter().flat_map(|bits| bytes_of(ty, bits)).collect();
        let written = bytes.len();
        bytes.resize(written + unwritten * ty.bytes() as usize, 0);
        self.arguments.push(Argument::Buffer(Buffer { bytes, written }));
        self.elements.push(ty);
    }

    fn read(&mut self, item: &str) -> Option<()> {
        let geometry = &mut self.geometry;
        if let Some((name, value)) = item.split_once('=') {
            geometry.dimensions =
                geometry.dimensions.max(if name == "checks" { 1 } else { value.split('x').count() as u32 });
            match name {
                "groups" => geometry.group_count = axes(value, 1)?,
                "size" => geometry.group_size = axes(value, 1)?,
                "missing" => geometry.missing = axes(value, 0)?,
                "offset" => geometry.offset = axes(value, 0)?,
                "sub_group" => geometry.sub_group_size = value.parse().ok()?,
                "checks" => self.checks = value.parse().ok()?,
                _ => return None,
            }
        } else if let Some((head, list)) = item.strip_suffix(']').and_then(|item| item.split_once('[')) {
            match head {
                "local" => self.arguments.push(Argument::Local(list.parse().ok()?)),
                ty => self.read_buffer(ty.parse().ok()?, list)?,
            }
        } else {
            let (value, ty) = item.split_once(':')?;
            let ty = ty.parse().ok()?;
            self.arguments.push(Argument::Value(bytes_of(ty, scalar::parse(ty, value)?).collect()));
        }
        Some(())
    }

    /// `value*count` repeats, and `?`, which can only come last, has never been written.
    fn read_buffer(&mut self, ty: Type, list: &str) -> Option<()> {
        let (mut values, mut unwritten) = (Vec::new(), 0);
        for element in list.split_whitespace() {
            let (value, count) = element.split_once('*').unwrap_or((element, "1"));
            let count = usize::from(count.parse::<u16>().ok()?);
            match value {
                "?" => unwritten += count,
                _ => values.extend(std::iter::repeat_n(scalar::parse(ty, value).filter(|_| unwritten == 0)?, count)),
            }
        }
        self.push_buffer(ty, values, unwritten);
        Some(())
    }
}

fn bytes_of(ty: Type, bits: scalar::Bits) -> impl Iterator<Item = u8> {
    bits.to_le_bytes().into_iter().take(ty.bytes() as usize)
}

/// Such as `4x2`.
fn axes<T: FromStr + Copy>(text: &str, unused: T) -> Option<[T; 3]> {
    let mut axes = [unused; 3];
    for (axis, size) in text.split('x').enumerate() {
        *axes.get_mut(axis)? = size.parse().ok()?;
    }
    Some(axes)
}

impl FromStr for Launch {
    type Err = String;

    fn from_str(text: &str) -> Result<Launch, String> {
        let mut launch = Launch::new(Geometry::single(8));
        let mut in_list = false;
        let ends_item = |next: char| {
            in_list = next == '[' || in_list && next != ']';
            next.is_whitespace() && !in_list
        };
        for item in text.split(ends_item).filter(|item| !item.is_empty()) {
            launch.read(item).ok_or(format!("`{item}` is neither a setting nor an argument"))?;
        }
        let Geometry { group_size, missing, sub_group_size, .. } = launch.geometry;
        if (0..3).any(|axis| missing[axis] >= group_size[axis]) || !sub_group_size.is_power_of_two() {
            return Err("a work-group needs a work-item, and the size of a sub-group is a power of two".into());
        }
        Ok(launch)
    }
}
