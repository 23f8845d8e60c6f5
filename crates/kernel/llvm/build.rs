//! Links LLVM.

fn main() -> toolchain::Result {
    toolchain::Toolchain::find()?.link_llvm()
}
