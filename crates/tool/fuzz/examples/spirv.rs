//! Runs [`gpugrind_fuzz::spirv`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gpugrind_fuzz::spirv(bytes));
