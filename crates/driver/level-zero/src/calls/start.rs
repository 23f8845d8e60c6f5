//! The calls with which a program starts.

use std::sync::Once;

use quirks::unified_runtime;

use super::driver::{Driver, present};
use super::{event, list};
use crate::abi::*;

const GPU: u32 = 1;

fn start() {
    static WRAPPED: Once = Once::new();
    ffi::runtime();
    let driver =
        unified_runtime::Driver { has_counted_events: event::has_counted, assign: list::assign, finish: list::finish };
    WRAPPED.call_once(|| _ = unified_runtime::wrap_queues(driver));
}

pub fn init(flags: u32) -> Result {
    start();
    if !present().is_empty() && (flags == 0 || flags & GPU != 0) {
        Ok(())
    } else {
        Err(Code::ErrorUninitialized.into())
    }
}

pub fn init_drivers(count: Out<u32>, drivers: Out<Handle<Driver>>, desc: In<InitDriverTypeDesc>) -> Result {
    start();
    drivers.write_list(count, if desc.read()?.flags & GPU != 0 { present() } else { &[] })
}
