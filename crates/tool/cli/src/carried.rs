//! The libraries inside the launcher's executable.

/// Differs between any two builds of the libraries.
pub const BUILD_ID: &str = env!("BUILD_ID");

pub const DRIVER: &str = "libze_loader.so.1";
/// The name for linking, by which some runtimes also open it.
pub const DRIVER_LINK: &str = "libze_loader.so";
pub const PRELOAD: &str = "libgpugrind_preload.so";

// The compiler would take long over so many bytes in `include_bytes!`. The id makes it notice a new file.
std::arch::global_asm!(
    ".pushsection .rodata.driver, \"a\"",
    ".globl gpugrind_driver_start, gpugrind_driver_end",
    concat!("gpugrind_driver_start: .incbin \"", env!("DRIVER_FILE"), "\" # ", env!("BUILD_ID")),
    "gpugrind_driver_end: .byte 0",
    ".popsection",
    options(raw),
);

unsafe extern "C" {
    static gpugrind_driver_start: u8;
    static gpugrind_driver_end: u8;
}

/// Each library's file name and bytes.
pub fn libraries() -> [(&'static str, &'static [u8]); 2] {
    let (start, end) = (&raw const gpugrind_driver_start, &raw const gpugrind_driver_end);
    // SAFETY: the two symbols enclose constant data.
    let driver = unsafe { std::slice::from_raw_parts(start, end.addr() - start.addr()) };
    [(DRIVER, driver), (PRELOAD, include_bytes!(env!("PRELOAD_FILE")))]
}
