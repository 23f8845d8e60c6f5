//! What the runtime needs from the operating system.

use std::ffi::CStr;
use std::ops::Range;
use std::time::Duration;

use engine::HostAccess;

pub const PAGE: u64 = 4096;

pub fn thread_key() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

pub fn thread_id() -> i32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::gettid() }
}

/// Runs `work` on a new thread. Returns whether it ended in time; otherwise it goes on.
pub fn on_worker(limit: Option<Duration>, work: impl FnOnce() + Send + 'static) -> bool {
    let ended = std::sync::Arc::new((parking_lot::Mutex::new(false), parking_lot::Condvar::new()));
    let shared = ended.clone();
    let worker = std::thread::Builder::new().name("gpugrind-worker".into()).stack_size(16 << 20).spawn(move || {
        leave_signals_to_program();
        crate::contain("a command", work);
        *shared.0.lock() = true;
        shared.1.notify_one();
    });
    let mut done = ended.0.lock();
    match (worker, limit) {
        (Err(_), _) => {}
        (Ok(_), None) => ended.1.wait_while(&mut done, |done| !*done),
        (Ok(_), Some(limit)) => _ = ended.1.wait_while_for(&mut done, |done| !*done, limit),
    }
    *done
}

/// Blocks all signals on this thread but those that its own instructions raise.
fn leave_signals_to_program() {
    // SAFETY: the set is filled before it is used.
    unsafe {
        let mut blocked = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        for own in [libc::SIGSEGV, libc::SIGBUS, libc::SIGTRAP, libc::SIGFPE, libc::SIGILL, libc::SIGABRT] {
            libc::sigdelset(&mut blocked, own);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, std::ptr::null_mut());
    }
}

/// The pages that a range touches.
pub fn pages_of(range: Range<u64>) -> Range<u64> {
    range.start / PAGE * PAGE..range.end.checked_next_multiple_of(PAGE).unwrap_or(u64::MAX / PAGE * PAGE)
}

/// Changes some of the pages through which the host sees an engine's memory.
pub fn protect(pages: Range<u64>, access: HostAccess) -> bool {
    let protection = match access {
        HostAccess::None => libc::PROT_NONE,
        HostAccess::Read => libc::PROT_READ,
        HostAccess::ReadWrite => libc::PROT_READ | libc::PROT_WRITE,
    };
    // SAFETY: no Rust value lives in these pages, and faults on them are handled.
    unsafe { libc::mprotect(pages.start as *mut _, (pages.end - pages.start) as usize, protection) == 0 }
}

/// The first address in a range of ordinary memory that cannot be read, or written.
pub fn first_inaccessible(range: Range<u64>, write: bool) -> Option<u64> {
    let pages = pages_of(range.clone());
    let advice = if write { libc::MADV_POPULATE_WRITE } else { libc::MADV_POPULATE_READ };
    // SAFETY: this only makes pages present that the copy is about to touch.
    if unsafe { libc::madvise(pages.start as *mut _, (pages.end - pages.start) as usize, advice) } == 0 {
        return None;
    }
    // The advice does not say where it failed, and old kernels lack it.
    let mut starts = (pages.start..range.end).step_by(PAGE as usize);
    starts.find(|page| !is_accessible(*page, write)).map(|page| page.max(range.start))
}

/// Has the kernel compare a word, or add zero to it atomically.
fn is_accessible(word: u64, write: bool) -> bool {
    let nobody = 0u32;
    let add_zero = libc::FUTEX_OP(libc::FUTEX_OP_ADD, 0, libc::FUTEX_OP_CMP_LT, 0);
    let private = libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the kernel checks the address, and the value stays as it is.
    let result = unsafe {
        if write {
            libc::syscall(libc::SYS_futex, &raw const nobody, libc::FUTEX_WAKE_OP | private, 0, 0, word, add_zero)
        } else {
            libc::syscall(libc::SYS_futex, word, libc::FUTEX_CMP_REQUEUE | private, 0, 0, &raw const nobody, 0)
        }
    };
    result >= 0 || std::io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT)
}

/// The file name of the library that a return address is in, and the exported function, if it is in one.
pub fn code_at(address: usize) -> Option<(String, Option<String>)> {
    // SAFETY: all zeros is a valid `Dl_info`, and `dladdr` only looks the address up.
    let info = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address.wrapping_sub(1) as *const _, &mut info) != 0).then_some(info)?
    };
    // SAFETY: the names that are not null are C strings of a loaded library.
    let text = |name: *const libc::c_char| (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy());
    Some((text(info.dli_fname)?.rsplit('/').next()?.to_owned(), text(info.dli_sname).map(Into::into)))
}

/// How often each thread but the `excused` has been put to sleep, if all of them now sleep on a lock or a condition
/// with no time limit. When two answers agree, only an excused thread or a signal can make the process go on.
pub fn sleeping_threads(excused: &[i32]) -> Option<Vec<(i32, String)>> {
    let mut sleepers = Vec::new();
    for task in std::fs::read_dir("/proc/self/task").ok()?.flatten() {
        let id = task.file_name().to_str()?.parse().ok()?;
        let read = |name| std::fs::read_to_string(task.path().join(name)).ok();
        let name = read("comm")?;
        if excused.contains(&id) || ["gpugrind-", "cuda"].iter().any(|ours| name.starts_with(ours)) {
            continue;
        }
        let call = read("syscall")?;
        let fields: Vec<_> = call.split_whitespace().collect();
        let [number, _, _, _, time_limit, ..] = fields[..] else { return None };
        if number.parse() != Ok(libc::SYS_futex) || time_limit != "0x0" {
            return None;
        }
        sleepers.push((id, read("status")?.lines().find(|line| line.starts_with("voluntary_ctxt"))?.to_owned()));
    }
    Some(sleepers)
}
