//! What Kokkos tells its tools, and how it lays a `View` out.
//!
//! It loads the library that `KOKKOS_TOOLS_LIBS` names, and calls that after each allocation with the address, the
//! label and the bytes that the program has asked for. For a `View` those are a header fewer than were allocated. Only
//! a tool that asks to hear of kernels makes it wait for them, so the order of commands stays the program's.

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
