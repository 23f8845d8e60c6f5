//! Memory on the GPU, and the host's memory as the GPU sees it.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::AtomicU32;

use ::sys::mapping::{Bytes, PAGE};
use bytemuck::Pod;
use cudarc::driver::sys;

use super::{Gpu, Result, calls, check};

pub struct Buffer(Span);

impl Buffer {
    pub fn new(_: Gpu, length: u64) -> Result<Buffer> {
        let mut address = 0;
        // SAFETY: it writes one address.
        check(unsafe { calls::cuMemAlloc_v2(&mut address, length.max(1) as usize) })?;
        Ok(Buffer(Span { address, length }))
    }

    pub fn all(&self) -> Span {
        self.0
    }

    /// Makes `slot` hold at least `length` bytes. Returns them, and whether the buffer is a new one.
    pub fn grow(slot: &mut Option<Buffer>, gpu: Gpu, length: u64) -> Result<(Span, bool)> {
        if let Some(buffer) = slot.as_ref().filter(|buffer| buffer.0.length >= length) {
            return Ok((buffer.0.slice(0, length), false));
        }
        *slot = None;
        Ok((slot.insert(Buffer::new(gpu, length.next_multiple_of(1 << 16))?).0.slice(0, length), true))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the buffer is ours. At exit the driver may be gone, and the memory with it.
        let _ = Gpu::with(|_| check(unsafe { calls::cuMemFree_v2(self.0.address) }));
    }
}

/// Bytes on the GPU. The driver refuses to touch those that have been freed.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub address: u64,
    pub length: u64,
}

impl Span {
    pub fn slice(self, offset: u64, length: u64) -> Span {
        assert!(offset <= self.length && length <= self.length - offset);
        Span { address: self.address + offset, length }
    }

    fn unless_empty(self, work: impl FnOnce() -> calls::Code) -> Result<()> {
        if self.length == 0 { Ok(()) } else { check(work()) }
    }

    pub fn fill(self, _: Gpu, byte: u8) -> Result<()> {
        // SAFETY: only the GPU's memory is touched.
        self.unless_empty(|| unsafe {
            calls::cuMemsetD8Async(self.address, byte, self.length as usize, ptr::null_mut())
        })
    }

    /// The two may overlap.
    pub fn copy_from(self, gpu: Gpu, source: Span) -> Result<()> {
        assert_eq!(self.length, source.length);
        if self.address.abs_diff(source.address) < self.length {
            let between = Buffer::new(gpu, self.length)?;
            between.0.copy_from(gpu, source)?;
            return self.copy_from(gpu, between.0).and_then(|()| gpu.finish());
        }
        // SAFETY: only the GPU's memory is touched.
        self.unless_empty(|| unsafe {
            calls::cuMemcpyDtoDAsync_v2(self.address, source.address, self.length as usize, ptr::null_mut())
        })
    }

    pub fn upload(self, _: Gpu, source: Bytes) -> Result<()> {
        assert_eq!(self.length, source.len() as u64);
        // SAFETY: the view is mapped, and has been read when the call returns.
        self.unless_empty(|| unsafe {
            calls::cuMemcpyHtoD_v2(self.address, source.start() as *const c_void, source.len())
        })
    }

    pub fn download(self, _: Gpu, target: Bytes) -> Result<()> {
        assert_eq!(self.length, target.len() as u64);
        // SAFETY: the view is mapped, and has been written when the call returns.
        self.unless_empty(|| unsafe {
            calls::cuMemcpyDtoH_v2(target.start() as *mut c_void, self.address, target.len())
        })
    }

    /// Writes to the start, after the work so far.
    pub fn write(self, _: Gpu, bytes: &[u8]) -> Result<()> {
        // SAFETY: the driver takes its own copy of memory that is not pinned before it returns.
        self.slice(0, bytes.len() as u64).unless_empty(|| unsafe {
            calls::cuMemcpyHtoDAsync_v2(self.address, bytes.as_ptr().cast(), bytes.len(), ptr::null_mut())
        })
    }

    /// After the work so far.
    pub fn read<T: Pod>(self, gpu: Gpu) -> Result<Vec<T>> {
        self.read_with(|span, view| span.download(gpu, view))
    }

    /// Without waiting for a kernel that is running.
    pub fn download_aside(self, _: Gpu, target: Bytes) -> Result<()> {
        assert_eq!(self.length, target.len() as u64);
        let mut stream = ptr::null_mut();
        // SAFETY: the view is mapped, and the copy has ended when the stream has.
        unsafe {
            check(calls::cuStreamCreate(&mut stream, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?;
            let copied = calls::cuMemcpyDtoHAsync_v2(target.start() as *mut c_void, self.address, target.len(), stream);
            let ended = calls::cuStreamSynchronize(stream);
            check(calls::cuStreamDestroy_v2(stream)).and(check(copied)).and(check(ended))
        }
    }

    /// Without waiting for a kernel that is running.
    pub fn peek<T: Pod>(self, gpu: Gpu) -> Result<Vec<T>> {
        self.read_with(|span, view| span.download_aside(gpu, view))
    }

    fn read_with<T: Pod>(self, download: impl FnOnce(Span, Bytes) -> Result<()>) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec::<T>(self.length as usize / size_of::<T>());
        // SAFETY: the vector outlives the view, and any bits make a `T`.
        download(self, unsafe { Bytes::from_raw(values.as_mut_ptr() as usize, size_of_val(&values[..])) })?;
        Ok(values)
    }
}

/// Lets the GPU reach the pages of a view, which hold no other allocation.
pub struct Registration {
    first_page: usize,
    /// Of the view's start, on the GPU.
    pub address: u64,
}

impl Registration {
    pub fn new(_: Gpu, bytes: Bytes) -> Result<Registration> {
        let first_page = bytes.start() / PAGE * PAGE;
        let length = (bytes.start() + bytes.len().max(1)).next_multiple_of(PAGE) - first_page;
        // SAFETY: the pages stay mapped until the registration is dropped.
        check(unsafe {
            calls::cuMemHostRegister_v2(first_page as *mut c_void, length, sys::CU_MEMHOSTREGISTER_DEVICEMAP)
        })?;
        let mut registration = Registration { first_page, address: 0 };
        // SAFETY: it writes one address.
        check(unsafe { calls::cuMemHostGetDevicePointer_v2(&mut registration.address, first_page as *mut c_void, 0) })?;
        registration.address += (bytes.start() - first_page) as u64;
        Ok(registration)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: the pages are registered, and no kernel is running.
        let _ = Gpu::with(|_| check(unsafe { calls::cuMemHostUnregister(self.first_page as *mut c_void) }));
    }
}

/// Words that the host and a running kernel both see. They last as long as the process.
pub struct Pinned<const WORDS: usize> {
    pub words: &'static [AtomicU32; WORDS],
    /// On the GPU.
    pub address: u64,
}

impl<const WORDS: usize> Pinned<WORDS> {
    pub fn new(_: Gpu) -> Result<Self> {
        let (mut start, mut address) = (ptr::null_mut(), 0);
        // SAFETY: the memory is aligned, zeroed before it is used, and never freed.
        unsafe {
            check(calls::cuMemHostAlloc(&mut start, 4 * WORDS, sys::CU_MEMHOSTALLOC_DEVICEMAP))?;
            check(calls::cuMemHostGetDevicePointer_v2(&mut address, start, 0))?;
            start.write_bytes(0, 4 * WORDS);
            Ok(Pinned { words: &*start.cast(), address })
        }
    }
}
