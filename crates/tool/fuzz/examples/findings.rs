//! Runs [`gpugrind_fuzz::findings`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gpugrind_fuzz::findings(bytes));
