//! The launcher outlives the program, so the signals that would end it go to the program instead.

use std::fs::File;
use std::io::{self, Read};
use std::mem::{size_of, zeroed};
use std::os::fd::{AsFd, BorrowedFd, FromRawFd};
use std::ptr::null_mut;

const FORWARDED: [i32; 7] =
    [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM];

/// Signals that are blocked, and read from a descriptor that can be polled.
pub struct Relay {
    queue: File,
    original_mask: libc::sigset_t,
}

/// A signal that has come to the launcher.
pub struct Received {
    /// One of the `SIG` constants.
    pub number: i32,
    /// A terminal has sent its signal to the program too.
    pub needs_forwarding: bool,
}

impl Relay {
    /// Takes the signals that are forwarded, and `SIGCHLD`. No other thread may run yet.
    pub fn take_over() -> io::Result<Relay> {
        // SAFETY: the sets are plain data, and the new descriptor has no other owner.
        unsafe {
            let (mut taken, mut original_mask) = (zeroed(), zeroed());
            for number in FORWARDED.into_iter().chain([libc::SIGCHLD]) {
                libc::sigaddset(&mut taken, number);
            }
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            libc::sigprocmask(libc::SIG_BLOCK, &taken, &mut original_mask);
            match libc::signalfd(-1, &taken, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
                -1 => Err(io::Error::last_os_error()),
                descriptor => Ok(Relay { queue: File::from_raw_fd(descriptor), original_mask }),
            }
        }
    }

    /// A function that gives a child the mask that the launcher started with.
    pub fn restorer(&self) -> impl Fn() + Send + Sync + 'static {
        let mask = self.original_mask;
        move || {
            // SAFETY: the mask came from the same call.
            unsafe { libc::sigprocmask(libc::SIG_SETMASK, &mask, null_mut()) };
        }
    }

    /// The next signal that has come, without waiting for one.
    pub fn receive(&self) -> Option<Received> {
        let mut bytes = [0u8; size_of::<libc::signalfd_siginfo>()];
        (&self.queue).read_exact(&mut bytes).ok()?;
        // SAFETY: the kernel has written one such record, which is plain data.
        let info: libc::signalfd_siginfo = unsafe { std::mem::transmute(bytes) };
        let number = info.ssi_signo as i32;
        let is_from_terminal = info.ssi_code == libc::SI_KERNEL && [libc::SIGINT, libc::SIGQUIT].contains(&number);
        Some(Received { number, needs_forwarding: FORWARDED.contains(&number) && !is_from_terminal })
    }
}

impl AsFd for Relay {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.queue.as_fd()
    }
}

/// Makes a limit on file size an error like a full disk. A handler, unlike ignoring, is not passed on to the program.
pub fn survive_file_size_limit() {
    extern "C" fn carry_on(_: i32) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGXFSZ, carry_on as *const () as usize) };
}

/// Ends as the program did, but leaves no core file.
pub fn die_of(number: i32) -> ! {
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    super::die_of(number)
}
