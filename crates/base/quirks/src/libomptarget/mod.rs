//! Intel's OpenMP offload: the names that its compiler makes up, and the habits of its runtime on the device.

pub mod maps;

use object::{Object, ObjectSection};

/// The compiler names the section of a program's `target` regions so, followed by a word for their form.
pub const BUNDLE_PREFIX: &str = "__CLANG_OFFLOAD_BUNDLE__openmp-";

/// The PCI id that the runtime is told, which is that of a Data Center GPU Max.
///
/// By that alone it knows a GPU with memory of its own. On any other it maps to shared memory, copies on the host and
/// waits for a construct with `nowait` at once, all of which hides faults.
pub const DISCRETE_GPU: u32 = 0x0bd5;

/// The images in that section, which is an ELF file itself. Each is SPIR-V or a binary of [`crate::ocloc`].
pub fn images(bundle: &[u8]) -> object::Result<Vec<&[u8]>> {
    let file = object::File::parse(bundle)?;
    let sections = file.sections().filter(|it| it.name().is_ok_and(|name| name.starts_with("__openmp_offload_spirv_")));
    sections.map(|section| section.data()).collect()
}

/// A `target` region, as the name of its kernel describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region<'a> {
    /// The symbol of the function around it.
    pub function: &'a str,
    /// That of its directive.
    pub line: u32,
}

impl Region<'_> {
    /// Leaves out the device and the inode of the source file, which come first and differ between checkouts.
    pub fn of_kernel(name: &str) -> Option<Region<'_>> {
        let (function, line) = name.strip_prefix("__omp_offloading_")?.splitn(3, '_').nth(2)?.rsplit_once("_l")?;
        // Several regions on one line are numbered.
        Some(Region { function, line: line.split('_').next()?.parse().ok()? })
    }
}

/// Whether a kernel is a `target` region.
pub fn is_kernel(name: &str) -> bool {
    Region::of_kernel(name).is_some()
}

/// The user's function, if this one is a part that the compiler has cut out of it.
pub fn outlined_from(function: &str) -> Option<&str> {
    [".DIR.OMP.", ".extracted"].iter().filter_map(|mark| function.find(mark)).min().map(|end| &function[..end])
}

/// Whether an exported function carries out a directive, rather than being a routine that the program calls by name.
pub fn is_for_directive(function: &str) -> bool {
    function.starts_with("__tgt_target")
}

/// Whether an exported function gives the program memory that it has to free.
pub(crate) fn is_allocator(function: &str) -> bool {
    let routine = ["llvm_omp_target_", "omp_target_", "ompx_target_"].iter().find_map(|it| function.strip_prefix(it));
    routine.is_some_and(|routine| routine.contains("alloc")) || function == "__tgt_omp_alloc"
}

/// Whether a call only passes time between two tries for a lock. It reads the lock with no atomic, and drops the value.
pub fn is_pause(callee: &str, caller: impl FnOnce() -> String) -> bool {
    callee.split('.').next() == Some("delay") && caller().starts_with("__kmp_acquire_lock")
}

/// A function by which a `critical` region is known in a kernel.
///
/// One work-item takes the lock for its whole sub-group. The others then run the region in turns, in a loop with no
/// barrier, which relies on the lockstep of Intel's GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Critical {
    /// Takes the lock.
    Enter,
    /// Is called in each round of the loop, to ask whose turn it is.
    Turn,
    /// Gives the lock back.
    Leave,
}

impl Critical {
    /// Goes by the function's symbol.
    pub fn named(symbol: &str) -> Option<Critical> {
        match symbol {
            "__kmpc_critical" | "__kmpc_critical_with_hint" => Some(Critical::Enter),
            "_Z22get_sub_group_local_idv" => Some(Critical::Turn),
            "__kmpc_end_critical" => Some(Critical::Leave),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_tells_its_function_and_line() {
        let region = |name| Region::of_kernel(name).map(|region| (region.function, region.line));
        assert_eq!(region("__omp_offloading_fe00_99a080__Z4main_l24"), Some(("_Z4main", 24)));
        assert_eq!(region("__omp_offloading_3a_1_solve_level_l7_2"), Some(("solve_level", 7)));
        assert_eq!(region("__omp_offloading_entries_table"), None);
        assert_eq!(region("my_own_kernel_l2"), None);
    }
}
