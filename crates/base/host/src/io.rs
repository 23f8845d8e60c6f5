//! Wraps the C functions that hand a buffer to the kernel, which answers a protected page with `EFAULT`.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use protocol::HostStack;
use sys::memory::read_words;
use sys::{errno, library};

use crate::fault::Opening;
use crate::guard;
use crate::observer::{HostFault, observer};
use crate::wrapping::stand_in;

/// No wrapped function has more arguments, or any but integers and pointers.
type Arguments = [u64; 6];

/// Which arguments describe the buffers.
#[derive(Clone, Copy)]
enum Buffers {
    /// The address and the length.
    Plain(usize, usize),
    /// The address comes first; these are the size of an item and their number.
    Items(usize, usize),
    /// The second and third are an array of `iovec`.
    Vectors,
    /// The second is a `msghdr`.
    Message,
}
use Buffers::{Items, Message, Plain, Vectors};

const FILLS: bool = true;
const TAKES: bool = false;

macro_rules! wrapped {
    ($($($name:ident)+: $write:ident $buffers:expr;)*) => {
        pub fn wrap() {
            $($({
                extern "C-unwind" fn wrapper(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64) -> u64 {
                    call(&ORIGINAL, [a, b, c, d, e, f], $buffers, $write)
                }

                stand_in!($name, ORIGINAL, wrapper);
            })+)*
        }
    };
}

wrapped! {
    read pread pread64 recv recvfrom __read_chk __pread_chk __pread64_chk __recv_chk __recvfrom_chk: FILLS Plain(1, 2);
    getrandom: FILLS Plain(0, 1);
    fread fread_unlocked: FILLS Items(1, 2);
    __fread_chk __fread_unlocked_chk: FILLS Items(2, 3);
    readv preadv preadv64: FILLS Vectors;
    recvmsg: FILLS Message;
    write pwrite pwrite64 send sendto: TAKES Plain(1, 2);
    fwrite fwrite_unlocked: TAKES Items(1, 2);
    writev pwritev pwritev64: TAKES Vectors;
    sendmsg: TAKES Message;
}

fn call(original: &AtomicUsize, arguments: Arguments, buffers: Buffers, write: bool) -> u64 {
    // Set against a signal handler that does I/O while the observer holds a lock.
    thread_local!(static IS_ASKING: Cell<bool> = const { Cell::new(false) });
    let mut openings = Vec::new();
    if !IS_ASKING.replace(true) {
        errno::keeping(|| buffers.each(arguments, |address, bytes| openings.extend(open(address, bytes, write))));
        IS_ASKING.set(false);
    }
    type Function = extern "C-unwind" fn(u64, u64, u64, u64, u64, u64) -> u64;
    let [a, b, c, d, e, f] = arguments;
    // SAFETY: `install` has stored the function, which ignores the registers that it has no arguments in.
    let result = unsafe { library::function::<Function>(original.load(Ordering::Acquire))(a, b, c, d, e, f) };
    errno::keeping(|| drop(openings));
    result
}

fn open(address: u64, bytes: u64, write: bool) -> Option<Opening> {
    if bytes == 0 {
        return None;
    }
    let is_opened = observer()?.system_call(address, bytes, write, &HostStack::capture_native);
    let observed = is_opened.then(|| HostFault { address, bytes, write, stack: HostStack::capture_native() });
    let guarded = guard::open(address..address.saturating_add(bytes));
    (is_opened || guarded.is_some()).then_some(Opening { observed, _guarded: guarded })
}

impl Buffers {
    /// A bad pointer is left for the real function to refuse.
    fn each(self, arguments: Arguments, mut take: impl FnMut(u64, u64)) {
        let vectors = match self {
            Plain(address, length) => return take(arguments[address], arguments[length]),
            Items(size, count) => return take(arguments[0], arguments[size].saturating_mul(arguments[count])),
            Vectors => Some([arguments[1], u64::from(arguments[2] as u32)]),
            Message => read_words(arguments[1].wrapping_add(std::mem::offset_of!(libc::msghdr, msg_iov) as u64)),
        };
        let [array, count] = vectors.filter(|[_, count]| *count <= libc::UIO_MAXIOV as u64).unwrap_or_default();
        for [address, bytes] in (0..count).map_while(|index| read_words(array.wrapping_add(16 * index))) {
            take(address, bytes);
        }
    }
}
