//! Runs [`gpugrind_fuzz::ir_text`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gpugrind_fuzz::ir_text(bytes));
