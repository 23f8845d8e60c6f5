//! The stacks that gangs run on, and the switches between them and the engine.
//!
//! Only compiled code runs on these stacks. The engine does its part on the thread's own, so a gang can be dropped
//! wherever it waits.

use std::arch::{asm, naked_asm};
use std::cell::UnsafeCell;
use std::mem::offset_of;

use codegen_cpu::abi::{self, Context, Gang};
use engine_shared::mapping::Bytes;

#[repr(C)]
#[derive(Default)]
struct Home {
    context: Context,
    /// The gang that has called for the engine, or zero when one has suspended.
    visitor: usize,
}

/// What compiled code is called with. All of it has to outlive the gangs' last resumption.
#[derive(Clone, Copy)]
pub struct Entry {
    pub code: usize,
    pub group: usize,
    pub windows: usize,
    pub arguments: usize,
}

/// The gangs of one work-group. A suspending gang runs its successor directly.
pub struct Fibers {
    home: Box<UnsafeCell<Home>>,
    gangs: Box<[UnsafeCell<Gang>]>,
    has_avx: bool,
}

impl Fibers {
    pub fn new(count: usize) -> Fibers {
        let home = Box::<UnsafeCell<Home>>::default();
        let address = home.get() as usize;
        let gang = |_| UnsafeCell::new(Gang { home: address, next: address, ..Gang::default() });
        Fibers { gangs: (0..count).map(gang).collect(), home, has_avx: is_x86_feature_detected!("avx") }
    }

    pub fn gang(&self, number: usize) -> &Gang {
        // SAFETY: compiled code changes gangs only during `resume`, which needs `&mut self`.
        unsafe { &*self.gangs[number].get() }
    }

    pub fn gang_mut(&mut self, number: usize) -> &mut Gang {
        self.gangs[number].get_mut()
    }

    /// Makes a gang begin the kernel when it is next resumed.
    pub fn reset(&mut self, number: usize, stack: Bytes, entry: Entry) {
        let top = (stack.len() - 64) & !63;
        stack.write(top, [entry.code, entry.group, entry.windows, entry.arguments].map(|word| word as u64));
        self.gang_mut(number).context =
            Context { rsp: stack.start() + top, rbp: 0, rbx: 0, rip: begin as *const () as usize };
    }

    /// Sets who runs when a gang suspends: another gang, or the engine.
    pub fn link(&mut self, number: usize, next: Option<usize>) {
        let next = next.map_or(self.home.get() as usize, |next| self.gangs[next].get() as usize);
        self.gang_mut(number).next = next;
    }

    pub fn successor(&self, number: usize) -> Option<usize> {
        self.number_at(self.gang(number).next)
    }

    fn number_at(&self, address: usize) -> Option<usize> {
        Some(address.wrapping_sub(self.gangs.as_ptr() as usize) / size_of::<Gang>())
            .filter(|number| *number < self.gangs.len())
    }

    /// Runs gangs from this one on. Returns the gang that needs the engine, or `None` after the last has suspended.
    ///
    /// # Safety
    /// Each gang that may run has been reset, and its entry, stack, plans, frame and windows are still valid.
    pub unsafe fn resume(&mut self, number: usize) -> Option<usize> {
        self.home.get_mut().visitor = 0;
        // SAFETY: the caller vouches for the code. It comes back through `home` with every register lost but the
        // three that are saved there.
        unsafe {
            asm!(
                "lea rax, [rip + 2f]",
                "mov [rsi + {rip}], rax",
                "mov [rsi + {rsp}], rsp",
                "mov [rsi + {rbp}], rbp",
                "mov [rsi + {rbx}], rbx",
                "mov rsp, [rdi + {rsp}]",
                "mov rbp, [rdi + {rbp}]",
                "mov rbx, [rdi + {rbx}]",
                "jmp [rdi + {rip}]",
                "2:",
                rip = const offset_of!(Context, rip),
                rsp = const offset_of!(Context, rsp),
                rbp = const offset_of!(Context, rbp),
                rbx = const offset_of!(Context, rbx),
                inout("rdi") self.gangs[number].get() => _,
                inout("rsi") self.home.get() => _,
                out("r12") _, out("r13") _, out("r14") _, out("r15") _,
                clobber_abi("C"),
            );
            if self.has_avx {
                asm!("vzeroupper", clobber_abi("C"), options(nostack, preserves_flags));
            }
        }
        let visitor = self.home.get_mut().visitor;
        self.number_at(visitor)
    }

    /// The slots of a gang that waits at a site.
    #[inline(always)]
    pub fn slots(&self, number: usize, stack: Bytes) -> Bytes {
        let offset = self.gang(number).slots.wrapping_sub(stack.start());
        stack.slice(offset, stack.len().wrapping_sub(offset))
    }
}

/// A debugger's backtrace ends here.
#[unsafe(naked)]
#[unsafe(export_name = "gpugrind_work_item_begins")]
extern "C" fn begin() {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "mov rsi, [rsp + 8]",
        "mov rdx, [rsp + 16]",
        "mov rcx, [rsp + 24]",
        "call [rsp]",
        "ud2",
        ".cfi_endproc"
    )
}

/// What a visit leaves on its gang's stack: the return address and four registers.
pub const VISIT_BYTES: usize = 40;

/// What compiled code calls as [`abi::SITE_SYMBOL`].
#[unsafe(naked)]
extern "C" fn visit(gang: *mut Gang, site: u32, mask: u32, slots: *mut u8) {
    naked_asm!(
        "mov [rdi + {site}], esi",
        "mov [rdi + {mask}], edx",
        "mov [rdi + {slots}], rcx",
        "push r12", "push r13", "push r14", "push r15",
        "lea rax, [rip + 2f]",
        "mov [rdi + {rip}], rax",
        "mov [rdi + {rsp}], rsp",
        "mov [rdi + {rbp}], rbp",
        "mov [rdi + {rbx}], rbx",
        "mov rax, [rdi + {home}]",
        "mov [rax + {visitor}], rdi",
        "mov rsp, [rax + {rsp}]",
        "mov rbp, [rax + {rbp}]",
        "mov rbx, [rax + {rbx}]",
        "jmp [rax + {rip}]",
        "2:",
        "pop r15", "pop r14", "pop r13", "pop r12",
        "ret",
        site = const offset_of!(Gang, site),
        mask = const offset_of!(Gang, mask),
        slots = const offset_of!(Gang, slots),
        home = const offset_of!(Gang, home),
        visitor = const offset_of!(Home, visitor),
        rip = const offset_of!(Context, rip),
        rsp = const offset_of!(Context, rsp),
        rbp = const offset_of!(Context, rbp),
        rbx = const offset_of!(Context, rbx),
    )
}

pub fn site_import() -> (String, usize) {
    (abi::SITE_SYMBOL.to_owned(), visit as *const () as usize)
}
