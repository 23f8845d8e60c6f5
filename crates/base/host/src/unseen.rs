//! Wraps the C functions after which memory may be reached with no fault and no wrapper to show it: by a child, or by
//! the kernel through buffers that are not looked into or that outlast the call.

use std::sync::atomic::{AtomicUsize, Ordering};

use sys::{errno, library};

use crate::observer;
use crate::wrapping::stand_in;

/// `syscall` has seven.
type Arguments = [u64; 7];

/// What a call hands over.
#[derive(Clone, Copy)]
enum Handed {
    Nothing,
    /// The memory that this argument points into.
    Argument(usize),
    Anything,
}
use Handed::{Anything, Argument, Nothing};

macro_rules! wrapped {
    ($($($name:ident)+: $handed:expr;)*) => {
        pub fn wrap() {
            $($({
                extern "C-unwind" fn wrapper(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64) -> u64 {
                    call(&ORIGINAL, [a, b, c, d, e, f, g], $handed)
                }

                stand_in!($name, ORIGINAL, wrapper);
            })+)*
        }
    };
}

wrapped! {
    fork forkpty daemon: |_| Anything;
    aio_read aio_read64 aio_write aio_write64 lio_listio lio_listio64: |_| Anything;
    preadv2 preadv64v2 pwritev2 pwritev64v2 sendmmsg recvmmsg vmsplice process_vm_readv process_vm_writev: |_| Anything;
    mlock: |_| Argument(0);
    ioctl: |_| Argument(2);
    syscall: by_number;
}

#[allow(non_upper_case_globals)]
fn by_number(number: u64) -> Handed {
    use libc::*;
    match number as c_long {
        SYS_futex | SYS_getrandom | SYS_mlock => Argument(1),
        SYS_read | SYS_write | SYS_pread64 | SYS_pwrite64 | SYS_recvfrom | SYS_sendto => Argument(2),
        SYS_ioctl => Argument(3),
        SYS_readv | SYS_writev | SYS_preadv | SYS_pwritev | SYS_preadv2 | SYS_pwritev2 | SYS_vmsplice => Anything,
        SYS_recvmsg | SYS_sendmsg | SYS_recvmmsg | SYS_sendmmsg => Anything,
        SYS_process_vm_readv | SYS_process_vm_writev | SYS_fork => Anything,
        SYS_io_submit | SYS_io_uring_enter | SYS_io_uring_register => Anything,
        _ => Nothing,
    }
}

/// `handed` is given the first argument.
fn call(original: &AtomicUsize, arguments: Arguments, handed: fn(u64) -> Handed) -> u64 {
    errno::keeping(|| match handed(arguments[0]) {
        Nothing => {}
        Argument(number) => observer::tell(|it| it.losing_sight(Some(arguments[number]))),
        Anything => observer::tell(|it| it.losing_sight(None)),
    });
    type Function = extern "C-unwind" fn(u64, u64, u64, u64, u64, u64, u64) -> u64;
    let [a, b, c, d, e, f, g] = arguments;
    // SAFETY: `install` has stored the function, which ignores the arguments that it does not have.
    unsafe { library::function::<Function>(original.load(Ordering::Acquire))(a, b, c, d, e, f, g) }
}
