//! Runs [`gpugrind_fuzz::launch`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gpugrind_fuzz::launch(bytes));
