//! What `include/gpugrind.h` calls.

#[unsafe(no_mangle)]
extern "C" fn gpugrind_pool_alloc_v1(block: u64, bytes: u64) {
    ffi::contain("gpugrind_pool_alloc", || ffi::runtime().declare_block(block, bytes));
}

#[unsafe(no_mangle)]
extern "C" fn gpugrind_pool_free_v1(block: u64, _bytes: u64) {
    ffi::contain("gpugrind_pool_free", || ffi::runtime().free_block(block));
}
