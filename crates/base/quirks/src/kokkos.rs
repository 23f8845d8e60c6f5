//! What Kokkos tells its tools, and how it lays a `View` out.
//!
//! It loads the library that `KOKKOS_TOOLS_LIBS` names, and calls that after each allocation with the address, the
//! label and the bytes that the program has asked for. For a `View` those are a header fewer than were allocated. It
//! also gives the label of each parallel construct. A tool that says so gets no fences around those, so the order of
//! commands stays the program's.

use std::cell::RefCell;
use std::sync::Arc;

/// What comes before the data of a `View`, or of `kokkos_malloc`.
pub const HEADER_BYTES: u64 = 128;

/// What reports call such an allocation.
pub const ARRAY: &str = "View";

/// The name of a memory space, which is passed by value.
#[repr(C)]
pub struct SpaceHandle([u8; 64]);

/// Whether a struct, by its name in SPIR-V, is a handle that ends in the pointer to the data, and then a mapping.
pub fn is_view(name: &str) -> bool {
    let starts = ["class.Kokkos::Impl::BV::BasicView", "class.Kokkos::BasicView", "class.Kokkos::Impl::ViewMapping"];
    // DPC++ passes a struct with pointers as a copy of its own making.
    let name = name.replacen("__generated_", "", 1);
    starts.iter().any(|start| name.starts_with(start))
}

/// Which of its two members a mapping keeps its stride in. `LayoutStride` has several, and a vector none.
pub fn stride_member(mapping: &str) -> Option<usize> {
    // The `View` that is not built on `mdspan` has it second.
    let is_padded = mapping.starts_with("class.Kokkos::") && mapping.contains("_padded<");
    is_padded.then_some(0).or(mapping.starts_with("struct.Kokkos::Impl::ViewOffset").then_some(1))
}

/// Whether a source file may hold the arithmetic of a `View`'s subscript.
pub fn indexes_views(path: &str) -> bool {
    path.contains("/Kokkos_") || path.contains("/experimental/__p")
}

/// What a tool asks for. Padding follows.
#[repr(C)]
pub struct ToolSettings {
    /// Whether Kokkos is to wait for all its queues before and after each construct.
    pub requires_global_fencing: bool,
}

thread_local! {
    /// Those of the constructs that this thread is in, the innermost last.
    static LABELS: RefCell<Vec<Option<Arc<str>>>> = const { RefCell::new(Vec::new()) };
}

/// For a construct that the program has given no label, Kokkos makes one of its functor's type.
pub fn enter_construct(label: &str) {
    let is_of_a_type =
        label.contains("(lambda") || label.contains("{lambda") || label.starts_with('Z') && label.ends_with('_');
    let label = (!is_of_a_type && !label.is_empty()).then(|| label.into());
    let _ = LABELS.try_with(|labels| labels.borrow_mut().push(label));
}

/// Ends the innermost one.
pub fn leave_construct() {
    let _ = LABELS.try_with(|labels| labels.borrow_mut().pop());
}

/// That of the construct for which this thread is launching kernels.
pub fn label() -> Option<Arc<str>> {
    LABELS.try_with(|labels| labels.borrow().last().cloned().flatten()).ok().flatten()
}

/// What the user knows a kernel's argument as, if Kokkos has named it.
pub fn users_name(name: &str) -> Option<&'static str> {
    name.starts_with("team_scratch_memory_L").then_some("team_scratch")
}

/// Whether a kernel, by its symbol, runs one of Kokkos's constructs.
pub fn is_kernel(name: &str) -> bool {
    name.starts_with("_ZTS") && name.contains("6Kokkos4Impl")
}
