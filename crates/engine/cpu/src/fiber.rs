//! The stacks that gangs run on, and the switches between them and the engine.
//!
//! Only a kernel's code runs on these stacks. The engine does its part on the thread's own, so a gang can be dropped
//! wherever it waits.

use std::cell::UnsafeCell;

use codegen_cpu::abi::{self, Gang};
use sys::mapping::Bytes;
use sys::x86::switch::{Context, Home, Switch};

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
    switch: Switch,
}

impl Fibers {
    pub fn new(count: usize) -> Fibers {
        let home = Box::<UnsafeCell<Home>>::default();
        let address = home.get() as usize;
        let gang = |_| UnsafeCell::new(Gang { home: address, next: address, ..Gang::default() });
        Fibers { gangs: (0..count).map(gang).collect(), home, switch: Switch::of_host() }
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
        self.gang_mut(number).context = Context::starting(stack.start() + top);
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
    #[inline(always)]
    pub unsafe fn resume(&mut self, number: usize) -> Option<usize> {
        // SAFETY: the caller vouches for the code, and a gang begins with its context.
        let caller = unsafe { self.switch.resume(self.gangs[number].get().cast(), self.home.get()) };
        self.number_at(caller)
    }

    /// The slots of a gang that waits at a site.
    #[inline(always)]
    pub fn slots(&self, number: usize, stack: Bytes) -> Bytes {
        let offset = self.gang(number).slots.wrapping_sub(stack.start());
        stack.slice(offset, stack.len().wrapping_sub(offset))
    }
}

/// The name and the address of what compiled code calls for a site.
pub fn site_import() -> (String, usize) {
    (abi::SITE_SYMBOL.to_owned(), abi::CALL_SITE as *const () as usize)
}
