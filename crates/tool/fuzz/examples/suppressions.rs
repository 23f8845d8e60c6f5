//! Runs [`gpugrind_fuzz::suppressions`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gpugrind_fuzz::suppressions(bytes));
