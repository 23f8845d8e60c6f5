//! Memory objects. Each is a range of device memory; a program's own pointer is copied from and to.

use std::ops::Range;

use engine::{Allocation, MemoryKind, Request};
use protocol::HostStack;
use quirks::Habit;
use runtime::Command;

use super::Context;
use super::image_shape::Image;
use super::prelude::*;
use super::queue::run_at_once;
use super::storage::Storage;
use crate::callbacks::{self, Trigger};

/// That of the widest type.
pub const ALIGNMENT: u64 = 128;

const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub struct Memory {
    pub context: Ref<Context>,
    pub flags: u64,
    pub storage: Arc<Storage>,
    /// Offsets in the storage.
    pub range: Range<u64>,
    /// With `CL_MEM_USE_HOST_PTR`, where the program sees the first byte.
    pub host_pointer: Address,
    pub parent: Option<Ref<Memory>>,
    pub image: Option<Image>,
    pub properties: Vec<u64>,
    /// Whether it stands for a SYCL sub-buffer, whose size is not the one that it was made with.
    pub has_arbitrary_size: bool,
    destructors: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}
object!(Memory, "memory object", CL_INVALID_MEM_OBJECT);

impl Drop for Memory {
    fn drop(&mut self) {
        let owns = self.parent.is_none() && !self.storage.is_borrowed;
        for call in self.destructors.get_mut().drain(..).rev() {
            callbacks::add(if owns { Trigger::Freed(self.storage.allocation.clone()) } else { Trigger::Now }, call);
        }
    }
}

impl Memory {
    pub fn new(context: Ref<Context>, flags: u64, size: u64, host_pointer: Address) -> Result<Memory> {
        let host_pointer = if flags & CL_MEM_USE_HOST_PTR == 0 { 0 } else { host_pointer };
        let shared = ffi::runtime().allocation_at(context.id, host_pointer);
        let shared = shared.and_then(|shared| Some((shared.offset_of(host_pointer, size)?, shared)));
        let is_borrowed = shared.is_some();
        let (start, allocation) = match shared {
            Some(shared) => shared,
            None => (0, allocate(&context, MemoryKind::Device, size, flags & CL_MEM_READ_ONLY != 0)?),
        };
        let storage = Arc::new(Storage { allocation, is_borrowed, mappings: Mutex::default() });
        let (range, destructors) = (start..start + size, Mutex::default());
        Ok(Memory {
            context,
            flags,
            storage,
            range,
            host_pointer,
            parent: None,
            image: None,
            properties: Vec::new(),
            has_arbitrary_size: false,
            destructors,
        })
    }

    /// An object that shares some of another's bytes, and inherits the flags that it does not set.
    pub fn part_of(parent: Ref<Memory>, flags: u64, part: Range<u64>) -> Result<Memory> {
        check_flags(flags)?;
        require!(flags & HOST_POINTER == 0, CL_INVALID_VALUE, "the flags about a host pointer come from the buffer");
        let chosen = |group: u64| if flags & group == 0 { parent.flags & group } else { flags & group };
        let allows = |group: u64, least: u64| {
            let limit = parent.flags & group & !CL_MEM_READ_WRITE;
            limit == 0 || [limit, least].contains(&chosen(group))
        };
        let is_narrower = allows(KERNEL_ACCESS, 0) && allows(HOST_ACCESS, CL_MEM_HOST_NO_ACCESS);
        require!(is_narrower, CL_INVALID_VALUE, "the flags allow an access that the buffer's flags forbid");
        Ok(Memory {
            context: parent.context.clone(),
            flags: chosen(KERNEL_ACCESS) | chosen(HOST_ACCESS) | chosen(HOST_POINTER),
            storage: parent.storage.clone(),
            range: parent.range.start + part.start..parent.range.start + part.end,
            host_pointer: if parent.host_pointer == 0 { 0 } else { parent.host_pointer + part.start },
            parent: Some(parent),
            image: None,
            properties: Vec::new(),
            has_arbitrary_size: false,
            destructors: Mutex::default(),
        })
    }

    pub fn as_image(&self) -> Result<Image> {
        self.image.ok_or_else(|| CL_INVALID_MEM_OBJECT.because("the memory object is a buffer, and not an image"))
    }

    pub fn noun(&self) -> &'static str {
        match (&self.image, &self.parent) {
            (Some(_), _) => "image",
            (_, Some(_)) => "sub-buffer",
            _ => "buffer",
        }
    }

    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn address(&self) -> Address {
        self.storage.allocation.address + self.range.start
    }

    pub fn check_host_access(&self, reads: bool, writes: bool) -> Result {
        let forbidding = [
            (CL_MEM_HOST_NO_ACCESS, reads || writes, "CL_MEM_HOST_NO_ACCESS"),
            (CL_MEM_HOST_WRITE_ONLY, reads, "CL_MEM_HOST_WRITE_ONLY"),
            (CL_MEM_HOST_READ_ONLY, writes, "CL_MEM_HOST_READ_ONLY"),
        ];
        for (flag, applies, name) in forbidding {
            require!(
                !applies || self.flags & flag == 0,
                CL_INVALID_OPERATION,
                "the {} was created with {name}",
                self.noun()
            );
        }
        Ok(())
    }
}

/// Memory of all of a context's devices, whose leak is reported as that of its object.
pub fn allocate(context: &Ref<Context>, kind: MemoryKind, size: u64, read_only: bool) -> Result<Arc<Allocation>> {
    let device = if let [only] = context.devices[..] { Some(only.index()?) } else { None };
    let request =
        Request { kind, size, align: ALIGNMENT, context: context.id, device, read_only, stack: HostStack::capture() };
    Ok(ffi::runtime().allocate_for_object(request)?)
}

pub fn check_flags(flags: u64) -> Result {
    let known = KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER;
    require!(flags & !known == 0, CL_INVALID_VALUE, "{:#x} are not flags of a memory object", flags & !known);
    let uses_only = flags & CL_MEM_USE_HOST_PTR == 0 || flags & HOST_POINTER == CL_MEM_USE_HOST_PTR;
    let agree = uses_only && (flags & KERNEL_ACCESS).count_ones() <= 1 && (flags & HOST_ACCESS).count_ones() <= 1;
    require!(agree, CL_INVALID_VALUE, "some of the flags {flags:#x} exclude each other");
    Ok(())
}

pub fn check_host_pointer(flags: u64, host_pointer: Address) -> Result {
    let needs = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    require!(!needs || host_pointer != 0, CL_INVALID_HOST_PTR, "the flags ask for a host pointer, but it is null");
    require!(
        needs || host_pointer == 0,
        CL_INVALID_HOST_PTR,
        "there is a host pointer, but neither CL_MEM_USE_HOST_PTR nor CL_MEM_COPY_HOST_PTR"
    );
    Ok(())
}

pub fn check_properties(properties: In<u64>) -> Result<Vec<u64>> {
    match properties.properties().first() {
        Some([name, _]) => Err(CL_INVALID_PROPERTY.because(format!("{name:#x} is not a property of memory objects"))),
        None => Ok(properties.whole_list()),
    }
}

pub fn create(context: Handle<Context>, flags: u64, size: usize, host_pointer: Address) -> Result<Handle<Memory>> {
    create_with_properties(context, In::NULL, flags, size, host_pointer)
}

pub fn create_with_properties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: u64,
    size: usize,
    host_pointer: Address,
) -> Result<Handle<Memory>> {
    let (context, size) = (context.get()?, size as u64);
    let properties = check_properties(properties)?;
    check_flags(flags)?;
    let most = ffi::runtime().profile(context.devices[0].index()?).largest_allocation;
    require!(
        (1..=most).contains(&size),
        CL_INVALID_BUFFER_SIZE,
        "the size is {size}, and must be from 1 to {most} bytes"
    );
    check_host_pointer(flags, host_pointer)?;
    let shared = ffi::runtime().allocation_at(context.id, host_pointer).filter(|_| flags & CL_MEM_USE_HOST_PTR != 0);
    require!(
        shared.is_none_or(|shared| shared.offset_of(host_pointer, size).is_some()),
        CL_INVALID_BUFFER_SIZE,
        "{size} bytes from the host pointer on do not fit in its shared allocation"
    );
    let mut buffer = Memory::new(context, flags, size, host_pointer)?;
    buffer.properties = properties;
    if host_pointer != 0 && !buffer.storage.is_borrowed {
        run_at_once(&buffer.context, Command::copy(buffer.address(), host_pointer, size))?;
    }
    Ok(Handle::new(buffer))
}

pub fn create_sub_buffer(buffer: Handle<Memory>, flags: u64, kind: u32, region: In<u8>) -> Result<Handle<Memory>> {
    let buffer = buffer.get()?;
    require!(buffer.noun() == "buffer", CL_INVALID_MEM_OBJECT, "only a whole buffer can have sub-buffers");
    require!(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE, "the type is not CL_BUFFER_CREATE_TYPE_REGION");
    let ([origin, size], whole) = (region.cast::<[u64; 2]>().required("buffer_create_info")?.read()?, buffer.size());
    require!(size > 0, CL_INVALID_BUFFER_SIZE, "the sub-buffer has 0 bytes");
    require!(
        origin.saturating_add(size) <= whole,
        CL_INVALID_VALUE,
        "{size} bytes from offset {origin} do not fit in a buffer of {whole}"
    );
    require!(
        origin % ALIGNMENT == 0,
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "the offset {origin} is not a multiple of {ALIGNMENT} bytes"
    );
    let mut part = Memory::part_of(buffer, flags, origin..origin + size)?;
    part.has_arbitrary_size = runtime::caller().itself_has(Habit::SizesSubBuffersByAccessor);
    Ok(Handle::new(part))
}

pub fn info(handle: Handle<Memory>, name: u32) -> Result<Info> {
    let memory = handle.get()?;
    let parent = memory.parent.as_ref();
    Ok(match name {
        CL_MEM_TYPE => memory.image.map_or(CL_MEM_OBJECT_BUFFER, |image| image.kind).into(),
        CL_MEM_FLAGS => if memory.flags == 0 { CL_MEM_READ_WRITE } else { memory.flags }.into(),
        CL_MEM_SIZE => memory.size().into(),
        CL_MEM_HOST_PTR => memory.host_pointer.into(),
        CL_MEM_MAP_COUNT => {
            (memory.storage.mappings.lock().iter().filter(|mapping| mapping.of == handle.bits()).count() as u32).into()
        }
        CL_MEM_REFERENCE_COUNT => handle.count().into(),
        CL_MEM_CONTEXT => memory.context.handle.into(),
        CL_MEM_ASSOCIATED_MEMOBJECT => parent.map(|parent| parent.handle).unwrap_or_default().into(),
        CL_MEM_OFFSET => parent.map_or(0, |parent| memory.range.start - parent.range.start).into(),
        CL_MEM_USES_SVM_POINTER => memory.storage.is_borrowed.into(),
        CL_MEM_PROPERTIES => Info::list(memory.properties.clone()),
        _ => return Info::unknown(),
    })
}

pub fn on_destruction(handle: Handle<Memory>, notify: Notify<Memory>, user_data: Address) -> Result {
    let memory = handle.get()?;
    let notify = notify.ok_or_else(|| CL_INVALID_VALUE.because("the callback is null"))?;
    memory.destructors.lock().push(Box::new(move || notify(handle, user_data)));
    Ok(())
}
