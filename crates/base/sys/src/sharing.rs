//! Memory that processes share: a file without a path, and the ticket by which another process finds it.
//!
//! Intel's driver puts a file descriptor at the start of its IPC handles, and programs rely on that. Some pass a handle
//! on as plain bytes; others send the descriptor through a socket, put its new number back, and close it when they
//! like. So a ticket has a descriptor that is the program's to close, and also says where the owner keeps its own.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::mm::{self, MapFlags, ProtFlags};

/// How the names of the files begin.
const PREFIX: &str = "gpugrind-";

/// Zeroed memory, which lasts while any process has it open or mapped.
#[derive(Debug)]
pub struct SharedFile {
    pub(crate) file: File,
    label: String,
    length: u64,
    identity: [u64; 2],
    /// The descriptor in its tickets.
    lent: Mutex<Option<RawFd>>,
}

/// Leads to a [`SharedFile`] while its owner has that. Any bits are safe.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ticket {
    lent: u64,
    /// Zero in a ticket that a program has made of a bare descriptor.
    process: u64,
    kept: u64,
    identity: [u64; 2],
    namespace: u64,
}

/// Why a ticket does not open.
#[derive(Debug)]
pub enum Refusal {
    /// It is no ticket, or its owner has dropped the file or has ended.
    Stale,
    /// It may be good, but the system does not let this process at it.
    Unreachable(io::Error),
}

fn identity(file: &Metadata) -> [u64; 2] {
    [file.dev(), file.ino()]
}

fn own_path(descriptor: impl std::fmt::Display) -> String {
    format!("/proc/self/fd/{descriptor}")
}

/// Tells whether two processes mean the same by a process id.
fn namespace() -> u64 {
    fs::metadata("/proc/self/ns/pid").map_or(0, |it| it.ino())
}

impl SharedFile {
    /// Whoever opens it learns the label and the length.
    pub fn new(label: &str, length: u64) -> io::Result<SharedFile> {
        let file = File::from(memfd_create(format!("{PREFIX}{label}"), MemfdFlags::CLOEXEC)?);
        file.set_len(length)?;
        SharedFile::of(file, label)
    }

    fn of(file: File, label: &str) -> io::Result<SharedFile> {
        let facts = file.metadata()?;
        Ok(SharedFile { file, label: label.into(), length: facts.len(), identity: identity(&facts), lent: None.into() })
    }

    /// The file that a ticket of this process, or of another, leads to.
    pub fn open(ticket: Ticket) -> Result<SharedFile, Refusal> {
        // Descriptors are used again, so nothing is opened before it is known to be the right file.
        let open = |path: String| -> io::Result<SharedFile> {
            let name = fs::read_link(&path)?.to_string_lossy().into_owned();
            let label = name.strip_prefix("/memfd:").and_then(|name| name.strip_prefix(PREFIX)?.split(' ').next());
            let label = label.ok_or(io::ErrorKind::NotFound)?;
            let found = SharedFile::of(File::options().read(true).write(true).open(&path)?, label)?;
            let is_meant = ticket.process == 0 || found.identity == ticket.identity;
            if is_meant { Ok(found) } else { Err(io::ErrorKind::NotFound.into()) }
        };
        let opened = open(own_path(ticket.descriptor())).or_else(|error| match ticket.process {
            0 => Err(error),
            _ if ticket.namespace != namespace() => Err(io::Error::other("its owner is in another container")),
            process => open(format!("/proc/{process}/fd/{}", ticket.kept)),
        });
        opened
            .map_err(|it| if it.kind() == io::ErrorKind::NotFound { Refusal::Stale } else { Refusal::Unreachable(it) })
    }

    /// What its maker has called it.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// In bytes.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// Fails if the process has no descriptor left.
    pub fn ticket(&self) -> io::Result<Ticket> {
        let mut lent = self.lent.lock().unwrap_or_else(PoisonError::into_inner);
        let descriptor = match lent.filter(|descriptor| self.is_behind(*descriptor)) {
            Some(descriptor) => descriptor,
            None => *lent.insert(self.file.try_clone()?.into_raw_fd()),
        };
        Ok(Ticket {
            lent: descriptor as u64,
            process: std::process::id().into(),
            kept: self.file.as_raw_fd() as u64,
            identity: self.identity,
            namespace: namespace(),
        })
    }

    fn is_behind(&self, descriptor: RawFd) -> bool {
        fs::metadata(own_path(descriptor)).is_ok_and(|it| identity(&it) == self.identity)
    }

    /// Maps all of it.
    pub fn words(&self) -> io::Result<SharedWords> {
        let (bytes, access) = (self.length as usize, ProtFlags::READ | ProtFlags::WRITE);
        // SAFETY: a new mapping replaces nothing.
        let start = unsafe { mm::mmap(std::ptr::null_mut(), bytes, access, MapFlags::SHARED, &self.file, 0) }?;
        Ok(SharedWords { start: start as usize, bytes })
    }
}

impl Drop for SharedFile {
    fn drop(&mut self) {
        let lent = *self.lent.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(descriptor) = lent.filter(|descriptor| self.is_behind(*descriptor)) {
            // SAFETY: the program has not closed it, and it was only valid for as long as this lasted.
            unsafe { libc::close(descriptor) };
        }
    }
}

impl Ticket {
    /// One for a descriptor of this process.
    pub fn of_descriptor(descriptor: u32) -> Ticket {
        Ticket { lent: descriptor.into(), ..Ticket::default() }
    }

    /// The descriptor that is the program's.
    pub fn descriptor(self) -> u32 {
        self.lent as u32
    }

    /// The descriptor comes first.
    pub fn to_words(self) -> [u64; 8] {
        [self.lent, self.process, self.kept, self.identity[0], self.identity[1], self.namespace, 0, 0]
    }

    /// The reverse of [`Ticket::to_words`].
    pub fn from_words([lent, process, kept, device, inode, namespace, ..]: [u64; 8]) -> Ticket {
        Ticket { lent, process, kept, identity: [device, inode], namespace }
    }
}

/// A [`SharedFile`] as words that any process may change at any time.
#[derive(Debug)]
pub struct SharedWords {
    start: usize,
    bytes: usize,
}

impl std::ops::Deref for SharedWords {
    type Target = [AtomicU64];

    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is aligned and lasts as long as this, and any bits are an atomic number.
        unsafe { std::slice::from_raw_parts(self.start as *const AtomicU64, self.bytes / size_of::<AtomicU64>()) }
    }
}

impl Drop for SharedWords {
    fn drop(&mut self) {
        // SAFETY: the range is ours, and nothing borrows it any more.
        let _ = unsafe { mm::munmap(self.start as *mut _, self.bytes) };
    }
}
