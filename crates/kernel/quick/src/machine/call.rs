//! What a running gang shares with the engine, and what one call of a function has.

use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, Ordering};

use codegen_cpu::abi;
use ir::address;
use sys::mapping::Bytes;
use sys::x86::switch;

use super::registers::Registers;
use crate::Program;
use crate::steps::{Function, room_for};

/// The engine changes what these point to while the gang waits, so each is read anew.
pub struct Gang<'a> {
    record: *mut abi::Gang,
    group: *const abi::Group,
    windows: *const abi::Window,
    arguments: *const u8,
    pub program: &'a Program,
}

pub struct Call<'a, const N: usize> {
    pub gang: &'a Gang<'a>,
    pub registers: Registers<N>,
    pub slots: Bytes,
    /// The addresses of its private memory, and of that memory's shadow.
    pub frame: [usize; 2],
    /// What the addresses of its private variables are offset by.
    variables: u64,
}

impl<'a> Gang<'a> {
    /// # Safety
    /// As for [`super::entry`].
    pub unsafe fn new(
        record: *mut abi::Gang,
        group: *const abi::Group,
        windows: *const abi::Window,
        arguments: *const u8,
        program: &'a Program,
    ) -> Gang<'a> {
        Gang { record, group, windows, arguments, program }
    }

    #[inline(always)]
    fn with_record<T>(&self, work: impl FnOnce(&mut abi::Gang) -> T) -> T {
        // SAFETY: the record is this gang's while it runs, and `work` does not suspend it.
        work(unsafe { &mut *self.record })
    }

    /// Lets `read` see the running group.
    #[inline(always)]
    pub fn group<T>(&self, read: impl FnOnce(&abi::Group) -> T) -> T {
        // SAFETY: the engine changes it only while its gangs wait.
        read(unsafe { &*self.group })
    }

    #[inline(always)]
    pub fn plan<T>(&self, read: impl FnOnce(&abi::Plan) -> T) -> T {
        // SAFETY: a running gang has a plan, which lasts for the launch.
        read(unsafe { &*(self.with_record(|record| record.plan) as *const abi::Plan) })
    }

    #[inline(always)]
    pub fn window(&self, access: u32) -> abi::Window {
        // SAFETY: there is one for each access.
        unsafe { self.windows.add(access as usize).read() }
    }

    pub fn argument(&self, offset: u32, bytes: u32) -> Bytes {
        // SAFETY: the verifier keeps an argument inside the block, which lasts for the launch.
        unsafe { Bytes::from_raw(self.arguments as usize + offset as usize, bytes as usize) }
    }

    #[inline(always)]
    pub fn wants_attention(&self) -> bool {
        // SAFETY: it is the address of a static.
        unsafe { &*(self.group(|group| group.attention) as *const AtomicBool) }.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn visit(&self, counter: u32, lanes: u32) {
        let own = self.group(|group| group.visits) + self.plan(|plan| plan.visits as usize);
        // SAFETY: the plan has a word there for each counter, which the engine reads only while its gangs wait.
        unsafe { *(own as *mut u32).add(counter as usize) |= lanes };
    }

    pub fn set_progress(&self, progress: u32) {
        self.with_record(|record| record.progress = progress);
    }

    /// Goes on to the next plan, and waits for more after the last.
    pub fn advance(&self) {
        let is_done = self.with_record(|record| {
            record.plan += size_of::<abi::Plan>();
            record.plan == record.plan_end
        });
        if is_done {
            self.suspend(abi::FINISHED);
        }
    }

    fn suspend(&self, site: u32) {
        self.with_record(|record| record.site = site);
        // SAFETY: this gang is the running one, and the engine has linked it to a context that can be resumed.
        unsafe { switch::switch_to_next::<{ offset_of!(abi::Gang, next) }>(self.record.cast()) }
    }

    /// Gives `work` the registers and slots of a new call, on the stack.
    pub fn with_call<const N: usize, T>(&self, function: &Function, work: impl FnOnce(&Call<N>) -> T) -> T {
        let constants = &self.program.constants;
        // SAFETY: the program outlives its gangs, and no step has a constant for its result.
        let constants = unsafe { Bytes::from_raw(constants.as_ptr() as usize, constants.len()) };
        let (frame, first_variable) =
            self.with_record(|record| ([record.frame, record.frame_shadow], record.first_variable));
        let with_room = |room: Bytes| {
            let own = room.slice(0, function.register_bytes);
            work(&Call {
                gang: self,
                registers: Registers::new(own, constants, room_for(self.program.layout.lanes)),
                slots: room.slice(function.register_bytes, function.slot_bytes),
                frame,
                variables: first_variable << address::SLOT_BITS,
            })
        };
        // SAFETY: lowering bounds what a function takes, and the engine ends a launch whose calls get near the end.
        unsafe { switch::with_stack_room(function.register_bytes + function.slot_bytes, with_room) }
    }
}

impl<const N: usize> Call<'_, N> {
    #[inline(always)]
    pub fn lanes(&self) -> usize {
        if N == 1 { 1 } else { self.gang.program.layout.lanes as usize }
    }

    /// The mask of all lanes.
    #[inline(always)]
    pub fn full(&self) -> u32 {
        u32::MAX >> (32 - self.lanes())
    }

    #[inline(always)]
    pub fn private_address(&self, number: u32) -> u64 {
        self.variables + address::of(address::PRIVATE, number.into())
    }

    #[inline(always)]
    pub fn slot(&self, number: usize) -> Bytes {
        self.slots.slice(number * 8 * self.lanes(), 8 * self.lanes())
    }

    /// Lets the engine do a site, whose slots are filled, for the lanes of a mask.
    pub fn call_site(&self, site: u32, mask: u32) {
        // SAFETY: this gang is the running one, and the slots are on its stack.
        unsafe { abi::CALL_SITE(self.gang.record.cast(), site, mask, self.slots.start()) }
    }

    /// Suspends at a site whose slots are filled.
    pub fn wait_at(&self, site: u32, mask: u32) {
        self.gang.with_record(|record| (record.mask, record.slots) = (mask, self.slots.start()));
        self.gang.suspend(site);
    }
}

pub fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}
