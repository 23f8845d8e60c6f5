//! The C interface, described once.

#![allow(non_snake_case)]

mod constants;
mod dispatch;
mod export;
mod functions;
mod info;
pub mod log;
mod pointer;

pub use constants::*;
pub use dispatch::dispatch_table;
pub use functions::function_named;
pub use info::{Info, NameVersion, Room, version};
pub use pointer::{Address, In, Out};

use crate::calls::Event;
use crate::handle::Handle;

/// What a function returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Code(pub i32);

/// A function of the program that takes an object and the program's own pointer.
pub type Notify<T> = Option<extern "C" fn(Handle<T>, Address)>;
pub type NotifyStatus = Option<extern "C" fn(Handle<Event>, i32, Address)>;
pub type FreePointers = Option<extern "C" fn(u64, u32, Address, Address)>;

/// The last three parameters of every call that enqueues a command.
#[derive(Clone, Copy)]
pub struct Events {
    pub count: u32,
    pub wait_list: In<Handle<Event>>,
    pub event: Out<Handle<Event>>,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageFormat {
    pub order: u32,
    pub data_type: u32,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageDesc {
    pub kind: u32,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub array_size: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    pub mip_levels: u32,
    pub samples: u32,
    pub memory: u64,
}

impl Events {
    pub const NONE: Events = Events { count: 0, wait_list: In::NULL, event: Out::NULL };
}
