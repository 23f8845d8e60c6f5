//! On whose behalf a call was made, judged by the libraries on its stack.

use protocol::HostStack;
use sys::library::code_at;

const SYCL_RUNTIME: &str = "libsycl";
/// Libraries that keep memory until the exit, and that offer SPIR-V when their native kernels are refused.
const KERNEL_LIBRARIES: [&str; 3] = ["libmkl_", "libdnnl", "libccl"];
const PYTHON_BINDINGS: [&str; 2] = ["libDPCTL", "_cl."];

pub struct Caller {
    /// The library and the exported function of each frame, from the innermost outwards.
    frames: Vec<(String, Option<String>)>,
}

impl Caller {
    pub fn of(stack: &HostStack) -> Caller {
        Caller { frames: stack.0.iter().filter_map(|address| code_at(*address)).collect() }
    }

    pub fn is_kernel_library(&self) -> bool {
        self.frames.iter().any(|(library, _)| KERNEL_LIBRARIES.iter().any(|name| library.starts_with(name)))
    }

    /// Python does not destroy all of its objects before it exits.
    pub fn keeps_memory_until_exit(&self) -> bool {
        let is_binding = |library: &String| PYTHON_BINDINGS.iter().any(|name| library.starts_with(name));
        self.is_kernel_library() || self.frames.iter().any(|(library, _)| is_binding(library))
    }

    /// Without its pools, the SYCL runtime does at once a free that is meant to follow the queue's commands.
    pub fn frees_in_queue_order(&self) -> bool {
        self.frames
            .iter()
            .any(|(_, function)| function.as_ref().is_some_and(|name| name.starts_with("urEnqueueUSMFree")))
    }

    pub fn uses_sycl(&self) -> bool {
        self.frames.iter().any(|(library, _)| library.starts_with(SYCL_RUNTIME))
    }

    /// Whether the program asked for an allocation, rather than the SYCL runtime for a buffer or a pool.
    pub fn allocates_for_itself(&self) -> bool {
        let in_sycl = |(library, _): &&(String, _)| library.starts_with(SYCL_RUNTIME);
        let entry = self.frames.iter().skip_while(|frame| !in_sycl(frame)).take_while(in_sycl).last();
        let is_malloc = |name: &str| (name.contains("malloc") || name.contains("aligned")) && !name.contains("async");
        entry.is_none_or(|(_, function)| function.as_deref().is_some_and(is_malloc))
    }
}
