//! What `include/gpugrind.h` calls.

#[unsafe(no_mangle)]
extern "C" fn gpugrind_pool_alloc_v1(block: u64, bytes: u64) {
    runtime::contain("gpugrind_pool_alloc", || runtime::get().declare_block(block, bytes));
}

#[unsafe(no_mangle)]
extern "C" fn gpugrind_pool_free_v1(block: u64, _bytes: u64) {
    runtime::contain("gpugrind_pool_free", || runtime::get().free_block(block));
}
