//! The names that the compiler and its headers give to things in a kernel's module.
//!
//! Those of variables and types only decide what a report calls something.

/// The variable in which a kernel puts the lambda together from its parameters.
pub const CLOSURE: &str = "__SYCLKernel";

/// The member in which the headers' wrappers keep the user's lambda.
pub const WRAPPED_KERNEL: &str = "KernelFunc";

/// The lambda's capture that a kernel's parameter is named after, if it is.
pub fn capture_of(parameter: &str) -> Option<&str> {
    parameter.strip_prefix("_arg_")
}

/// Whether a variable in local memory has a name of the compiler's, and none of the user's.
pub fn is_generated_local(name: &str) -> bool {
    name.starts_with("WG")
}

/// Whether a variable is the memory that `group_local_memory` hands out.
pub fn is_group_local_memory(name: &str) -> bool {
    name.starts_with("WGLocalMem")
}

/// A type of the headers' that holds the user's pointers, in members whose names mean nothing to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    /// All that is within it goes by the name of the whole, as in an accessor.
    Opaque,
    /// Its members are of the user's own types, as in an array.
    Transparent,
}

impl Wrapper {
    /// Goes by the type's name in debug information.
    pub fn named(name: &str) -> Option<Wrapper> {
        let is_any = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        if is_any(&[
            "accessor<",
            "local_accessor<",
            "multi_ptr<",
            "span<",
            "annotated_",
            "View<",
            "BasicView<",
            "mdspan<",
        ]) {
            return Some(Wrapper::Opaque);
        }
        is_any(&["array<", "__wrapper"]).then_some(Wrapper::Transparent)
    }
}

/// Whether an import is the one behind `invoke_simd`, which is left to the driver. It takes the callee and then its
/// arguments.
pub fn is_invoke_simd(symbol: &str) -> bool {
    symbol.contains("__builtin_invoke_simd")
}

/// A function of the device library that a driver may replace, whether or not a module defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LibraryFunction {
    /// Its first arguments are the condition's text, the file, the line and the function.
    AssertionFailed,
    /// Converts what its first argument points to. A vector is written through the second, a scalar returned.
    Bfloat16 {
        /// From `float`, and not to it.
        narrows: bool,
        /// The length of the vector, if it is one.
        count: Option<u32>,
    },
}

impl LibraryFunction {
    /// Goes by the function's symbol.
    pub fn named(symbol: &str) -> Option<LibraryFunction> {
        let bfloat16 = |narrows, prefix: &str| {
            let suffix = symbol.strip_prefix(prefix)?;
            let count = suffix.strip_prefix("Vec").and_then(|count| count.parse().ok());
            let count = count.filter(|count| (1..=16).contains(count));
            (count.is_some() || suffix.is_empty()).then_some(LibraryFunction::Bfloat16 { narrows, count })
        };
        match symbol {
            "__assert_fail" | "__devicelib_assert_fail" => Some(LibraryFunction::AssertionFailed),
            _ => bfloat16(true, "__devicelib_ConvertFToBF16INTEL")
                .or_else(|| bfloat16(false, "__devicelib_ConvertBF16ToFINTEL")),
        }
    }
}

/// Whether a function is the method by which an accessor, global or local, turns an `id` into a linear index. An
/// accessor begins with three arrays of a word for each dimension, and the second is the range that may be accessed.
pub fn is_linear_index(symbol: &str) -> bool {
    let is_method =
        ["_ZNK4sycl3_V18accessorI", "_ZNK4sycl3_V119local_accessor_baseI"].iter().any(|it| symbol.starts_with(it));
    // A lambda within the method has a name that starts otherwise.
    is_method && symbol.contains("14getLinearIndexI")
}

/// Whether a source file holds the arithmetic of an accessor's subscript.
pub fn indexes_accessors(path: &str) -> bool {
    path.ends_with("/sycl/accessor.hpp")
}

/// Whether a function is what the translator to SPIR-V writes for an intrinsic of LLVM. That for a rotation by zero
/// shifts by the whole width, which is none of the program's doing.
pub fn stands_for_intrinsic(symbol: &str) -> bool {
    symbol.starts_with("spirv.llvm_")
}

/// Whether a member of a class is one that only the library which defines that knows, as in a `sycl::vec`.
pub fn is_hidden(class: &str, member: Option<&str>) -> bool {
    member.is_some_and(|name| name.starts_with('_'))
        || ["vec<", "vec_base<", "marray<", "complex<"].iter().any(|it| class.starts_with(it))
}

/// Whether a class is a `sycl::id`, which is a word for each dimension.
pub fn is_id(class: &str) -> bool {
    class.starts_with("id<")
}
