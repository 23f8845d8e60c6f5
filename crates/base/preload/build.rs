//! Sets how the library is linked.

fn main() -> toolchain::Result {
    toolchain::Toolchain::find()?.link_for_old_hosts("cdylib")
}
