//! Memory as separate objects, each in a slot of addresses of its own.

use super::outcome::Error;
use crate::scalar::Bits;
use crate::{GlobalId, Kernel, ParameterKind, Space, address};

/// Here allocations too have numbered slots, in a space that `address` leaves free.
const GLOBAL: u64 = 1;

/// What a launch gives for one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The bytes of a scalar, a vector or a struct.
    Value(Vec<u8>),
    /// A pointer to the start of an allocation.
    Buffer(Buffer),
    /// That many bytes of local memory.
    Local(u64),
}

/// The contents of an allocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    /// All of them.
    pub bytes: Vec<u8>,
    /// How many, from the start, count as written when the launch begins.
    pub written: usize,
}

#[derive(Clone, Copy)]
pub struct Byte {
    pub value: u8,
    /// A mask of its bits.
    pub unwritten: u8,
    /// Whether those have been through arithmetic.
    pub computed: bool,
}

impl Byte {
    pub const FRESH: Byte = Byte { value: 0, unwritten: u8::MAX, computed: false };

    pub fn written(value: u8) -> Byte {
        Byte { value, unwritten: 0, computed: false }
    }
}

#[derive(Clone)]
pub struct Object {
    pub bytes: Vec<Byte>,
    read_only: bool,
}

impl Object {
    pub fn fresh(size: u64) -> Object {
        Object { bytes: vec![Byte::FRESH; size as usize], read_only: false }
    }

    fn holding(bytes: &[u8], read_only: bool) -> Object {
        Object { bytes: bytes.iter().copied().map(Byte::written).collect(), read_only }
    }
}

/// An address, and the pointer that it was derived from.
#[derive(Clone, Copy)]
pub struct Place {
    pub origin: u64,
    pub address: u64,
}

/// All but private memory, which each work-item brings along.
pub struct Memory {
    /// The kernel's globals, then the buffers.
    global: Vec<Object>,
    /// One for each of the kernel's variables, then those that arguments size.
    pub local: Vec<Object>,
    arguments: Object,
}

pub fn global_address(global: GlobalId) -> u64 {
    address::of(GLOBAL, global.0.into())
}

pub fn is_in(space: Space, pointer: u64) -> bool {
    match address::split(pointer).0 {
        address::LOCAL => space == Space::Local,
        address::PRIVATE | address::ARGUMENTS => space == Space::Private,
        _ => matches!(space, Space::Global | Space::Constant),
    }
}

/// Little-endian.
pub fn joined(bytes: &[Byte], part: fn(&Byte) -> u8) -> Bits {
    bytes.iter().rev().fold(0, |all, byte| all << 8 | Bits::from(part(byte)))
}

fn allowed(size: u64) -> Result<u64, Error> {
    if size > address::LARGEST_VARIABLE {
        Err(Error::Unsupported("memory of more than 32 MiB in one piece"))
    } else {
        Ok(size)
    }
}

impl Memory {
    pub fn new(kernel: &Kernel, arguments: &[Argument]) -> Result<Memory, Error> {
        if arguments.len() != kernel.parameters.len() {
            return Err(Error::Arguments);
        }
        let (mut global, mut local) = (Vec::new(), Vec::new());
        let mut block = vec![0; allowed(kernel.argument_bytes.into())? as usize];
        for (id, variable) in (0..).map(GlobalId).zip(&kernel.globals) {
            let mut bytes = variable.initial.clone();
            bytes.resize(allowed(variable.size)? as usize, 0);
            for relocation in &variable.relocations {
                let word = bytes[relocation.offset as usize..].first_chunk_mut().expect("it has been verified");
                *word = u64::from_le_bytes(*word).wrapping_add(global_address(relocation.pointee)).to_le_bytes();
            }
            global.push(Object::holding(&bytes, variable.read_only));
            if let Some(table) = kernel.global_addresses {
                block[table as usize + 8 * id.index()..][..8].copy_from_slice(&global_address(id).to_le_bytes());
            }
        }
        for variable in &kernel.variables {
            local.push(Object::fresh(allowed(variable.size)? * u64::from(variable.space == Space::Local)));
        }
        let place = |space: u64, objects: &mut Vec<Object>, object: Object| {
            objects.push(object);
            address::of(space, objects.len() as u64 - 1).to_le_bytes().to_vec()
        };
        for (parameter, argument) in kernel.parameters.iter().zip(arguments) {
            let bytes = match (parameter.kind, argument) {
                (ParameterKind::Value | ParameterKind::Sampler, Argument::Value(bytes)) => bytes.clone(),
                (ParameterKind::Local, Argument::Local(size)) => {
                    place(address::LOCAL, &mut local, Object::fresh(allowed(*size)?))
                }
                (ParameterKind::Pointer, Argument::Buffer(buffer)) => {
                    allowed(buffer.bytes.len() as u64)?;
                    let mut object = Object::holding(&buffer.bytes, false);
                    object.bytes.iter_mut().skip(buffer.written).for_each(|byte| byte.unwritten = u8::MAX);
                    place(GLOBAL, &mut global, object)
                }
                (ParameterKind::Image, _) => return Err(Error::Unsupported("images")),
                _ => return Err(Error::Arguments),
            };
            if bytes.len() != parameter.size as usize {
                return Err(Error::Arguments);
            }
            block[parameter.offset as usize..][..bytes.len()].copy_from_slice(&bytes);
        }
        Ok(Memory { global, local, arguments: Object::holding(&block, true) })
    }

    pub fn begin_group(&mut self) {
        self.local.iter_mut().for_each(|object| object.bytes.fill(Byte::FRESH));
    }

    pub fn hand_back(&self, arguments: &mut [Argument]) {
        let buffers =
            arguments.iter_mut().filter_map(|it| if let Argument::Buffer(buffer) = it { Some(buffer) } else { None });
        for (buffer, object) in buffers.rev().zip(self.global.iter().rev()) {
            buffer.bytes = object.bytes.iter().map(|byte| byte.value).collect();
        }
    }

    pub fn argument(&self, offset: u32, size: u32) -> Bits {
        joined(&self.arguments.bytes[offset as usize..][..size as usize], |byte| byte.value)
    }

    /// From a place to the end of its origin's object, if it is inside.
    pub fn rest<'m>(&'m mut self, private: &'m mut [Object], place: Place, writes: bool) -> Option<&'m mut [Byte]> {
        let (space, number) = address::split(place.origin);
        let objects = match space {
            GLOBAL => &mut self.global[..],
            address::LOCAL => &mut self.local,
            address::PRIVATE => private,
            address::ARGUMENTS => std::slice::from_mut(&mut self.arguments),
            _ => return None,
        };
        let object = objects.get_mut(number as usize).filter(|object| !(writes && object.read_only))?;
        object.bytes.get_mut(place.address.checked_sub(address::of(space, number))? as usize..)
    }
}
