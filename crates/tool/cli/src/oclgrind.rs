//! Oclgrind's long options, so that its users' scripts move over. `--log` and `--max-errors` are aliases elsewhere.

use clap::{Args, value_parser};
use protocol::Limits;

use crate::profiles::{LARGEST_GROUP, MOST_GLOBAL_MEMORY, bytes_in};

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub struct Oclgrind {
    /// Global memory of a device [default: the profile's]
    #[arg(long, value_name = "BYTES", value_parser = bytes_in(1..=MOST_GLOBAL_MEMORY))]
    global_mem_size: Option<u64>,
    /// The largest buffer that OpenCL C may take as `constant` memory [default: 1G]
    #[arg(long, value_name = "BYTES", value_parser = bytes_in(1..=MOST_GLOBAL_MEMORY))]
    constant_mem_size: Option<u64>,
    /// Work-items in the largest work-group [default: the profile's]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(LARGEST_GROUP)))]
    max_wgsize: Option<u32>,
    /// How many compute units a device says that it has [default: the profile's]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    compute_units: Option<u32>,

    // These ask for checks that are on anyway.
    #[arg(long, hide = true)]
    check_api: bool,
    #[arg(long, hide = true)]
    data_races: bool,
    #[arg(long, hide = true)]
    uniform_writes: bool,
    #[arg(long, hide = true)]
    uninitialized: bool,
}

impl Oclgrind {
    pub fn apply(&self, limits: Limits) -> Limits {
        let global_memory = self.global_mem_size.unwrap_or(limits.global_memory);
        Limits {
            global_memory,
            largest_allocation: limits.largest_allocation.min(global_memory),
            constant_memory: self.constant_mem_size.unwrap_or(limits.constant_memory.min(global_memory)),
            largest_group: self.max_wgsize.unwrap_or(limits.largest_group),
            compute_units: self.compute_units.unwrap_or(limits.compute_units),
            ..limits
        }
    }
}
