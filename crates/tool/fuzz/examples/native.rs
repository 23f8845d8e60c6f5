//! Runs [`gpugrind_fuzz::native`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gpugrind_fuzz::native(bytes));
