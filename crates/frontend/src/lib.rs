//! Turns SPIR-V into the scalar kernel form.
