//! Refuses `--engine=cuda` before the program starts, where it cannot work.

use anyhow::{Result, bail, ensure};

use crate::cache::Cache;
use crate::driver::Driver;
use crate::options::Run;

pub fn ensure_available(options: &Run, cache: &Cache) -> Result<()> {
    let of_cpu = [
        ("--assume-lockstep", options.assume_lockstep),
        ("--code", options.code.is_some()),
        ("--gdb", options.gdb),
        ("--lanes", options.lanes.is_some()),
        ("--num-threads", options.num_threads.is_some()),
    ];
    for (flag, is_given) in of_cpu {
        ensure!(!is_given, "{flag} needs --engine=cpu");
    }
    match Driver::load(cache)?.cuda_refusal()? {
        Some(reason) => bail!("--engine=cuda cannot run: {reason}"),
        None => Ok(()),
    }
}
