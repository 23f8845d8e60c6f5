//! The runtime's mangled symbols that are wrapped or called. Each spells out its function's signature.

use std::ffi::CStr;

pub const FREE_BY_QUEUE: &CStr = c"_ZN4sycl3_V14freeEPvRKNS0_5queueERKNS0_6detail13code_locationE";
pub const FREE_BY_CONTEXT: &CStr = c"_ZN4sycl3_V14freeEPvRKNS0_7contextERKNS0_6detail13code_locationE";
pub const CONTEXT_OF_QUEUE: &CStr = c"_ZNK4sycl3_V15queue11get_contextEv";
pub const BACKEND_OF_CONTEXT: &CStr = c"_ZNK4sycl3_V17context11get_backendEv";
pub const HANDLE_OF_CONTEXT: &CStr = c"_ZNK4sycl3_V17context9getNativeEv";
pub const EMPTY: &CStr = c"_ZNK4sycl3_V15queue16ext_oneapi_emptyEv";
pub const KHR_EMPTY: &CStr = c"_ZNK4sycl3_V15queue9khr_emptyEv";
pub const WAIT: &CStr = c"_ZN4sycl3_V15queue10wait_proxyERKNS0_6detail13code_locationE";
pub const ACCESSOR: &CStr = c"_ZN4sycl3_V16detail16AccessorBaseHostC2ENS0_2idILi3EEENS0_5r\
    angeILi3EEES6_NS0_6access4modeEPviimbRKNS0_13property_listE";
pub const ACCESSOR_OR_PLACEHOLDER: &CStr = c"_ZN4sycl3_V16detail16AccessorBaseHostC2ENS0_2idILi3EEENS0_5r\
    angeILi3EEES6_NS0_6access4modeEPviibmbRKNS0_13property_listE";
pub const SIZE_OF_BUFFER: &CStr = c"_ZNK4sycl3_V16detail12buffer_plain7getSizeEv";
pub const BUFFER_OF_ACCESSOR: &CStr = c"_ZNK4sycl3_V16detail16AccessorBaseHost15getMemoryObjectEv";
pub const ANNOUNCE_BUFFER: &CStr =
    c"_ZN4sycl3_V16detail12buffer_plain23constructorNotificationERKNS1_13code_locationEPvPKvS8_jjPm";
pub const ASSOCIATE: &CStr =
    c"_ZN4sycl3_V16detail20associateWithHandlerERNS0_7handlerEPNS1_16AccessorBaseHostENS0_6access6targetE";
pub const REQUIRE: &CStr =
    c"_ZN4sycl3_V17handler20associateWithHandlerEPNS0_6detail16AccessorBaseHostENS0_6access6targetE";
pub const CREATE_HANDLE: &CStr = c"urMemBufferCreate";
pub const SET_HANDLE: &CStr = c"urKernelSetArgMemObj";

/// Whether a symbol is one of the runtime's free functions.
pub fn is_symbol(name: &CStr) -> bool {
    name.to_bytes().starts_with(b"_ZN4sycl")
}

/// Calls a macro with the given names, followed by each symbol of a library that this crate wraps.
#[macro_export]
macro_rules! with_wrapped_symbols {
    ($callback:ident $($name:ident)*) => {
        $crate::with_all_allocators! {
            $callback $($name)*
            _ZN4sycl3_V16detail16AccessorBaseHostC2ENS0_2idILi3EEENS0_5rangeILi3EEES6_NS0_6access4modeEPviimbRKNS0_13property_listE
            _ZN4sycl3_V16detail16AccessorBaseHostC2ENS0_2idILi3EEENS0_5rangeILi3EEES6_NS0_6access4modeEPviibmbRKNS0_13property_listE
            _ZN4sycl3_V16detail12buffer_plain23constructorNotificationERKNS1_13code_locationEPvPKvS8_jjPm
            _ZN4sycl3_V16detail20associateWithHandlerERNS0_7handlerEPNS1_16AccessorBaseHostENS0_6access6targetE
            _ZN4sycl3_V17handler20associateWithHandlerEPNS0_6detail16AccessorBaseHostENS0_6access6targetE
            urMemBufferCreate urKernelSetArgMemObj
            __cxa_atexit urQueueCreate urQueueFinish __tgt_target_kernel __tgt_target_data_begin_mapper
            _ZN4sycl3_V14freeEPvRKNS0_5queueERKNS0_6detail13code_locationE
            _ZN4sycl3_V14freeEPvRKNS0_7contextERKNS0_6detail13code_locationE
            _ZNK4sycl3_V15queue16ext_oneapi_emptyEv _ZNK4sycl3_V15queue9khr_emptyEv
        }
    };
}

/// Calls a macro with the given names, followed by those of the three macros below.
#[macro_export]
macro_rules! with_all_allocators {
    ($callback:ident $($name:ident)*) => {
        use $crate::{with_async_allocators, with_pool_allocators};
        $crate::with_usm_allocators! { with_async_allocators with_pool_allocators $callback $($name)* }
    };
}

/// Calls a macro with the given names, followed by each overload of `async_malloc`.
#[macro_export]
macro_rules! with_async_allocators {
    ($callback:ident $($name:ident)*) => {
        $callback! {
            $($name)*
            _ZN4sycl3_V13ext6oneapi12experimental12async_mallocERKNS0_5queueENS0_3usm5allocEmRKNS0_6detail13code_locationE
            _ZN4sycl3_V13ext6oneapi12experimental12async_mallocERNS0_7handlerENS0_3usm5allocEm
        }
    };
}

/// Calls a macro with the given names, followed by each overload of `async_malloc_from_pool`.
#[macro_export]
macro_rules! with_pool_allocators {
    ($callback:ident $($name:ident)*) => {
        $callback! {
            $($name)*
            _ZN4sycl3_V13ext6oneapi12experimental22async_malloc_from_poolERKNS0_5queueEmRKNS3_11memory_poolERKNS0_6detail13code_locationE
            _ZN4sycl3_V13ext6oneapi12experimental22async_malloc_from_poolERNS0_7handlerEmRKNS3_11memory_poolE
        }
    };
}

/// Calls a macro with the given names, followed by each overload of `sycl::malloc`, `sycl::aligned_alloc` and their
/// forms for host, device and shared memory.
#[macro_export]
macro_rules! with_usm_allocators {
    ($callback:ident $($name:ident)*) => {
        $callback! {
            $($name)*
            _ZN4sycl3_V111malloc_hostEmRKNS0_5queueERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V111malloc_hostEmRKNS0_5queueERKNS0_6detail13code_locationE
            _ZN4sycl3_V111malloc_hostEmRKNS0_7contextERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V111malloc_hostEmRKNS0_7contextERKNS0_6detail13code_locationE
            _ZN4sycl3_V113aligned_allocEmmRKNS0_5queueENS0_3usm5allocERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V113aligned_allocEmmRKNS0_5queueENS0_3usm5allocERKNS0_6detail13code_locationE
            _ZN4sycl3_V113aligned_allocEmmRKNS0_6deviceERKNS0_7contextENS0_3usm5allocERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V113aligned_allocEmmRKNS0_6deviceERKNS0_7contextENS0_3usm5allocERKNS0_6detail13code_locationE
            _ZN4sycl3_V113malloc_deviceEmRKNS0_5queueERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V113malloc_deviceEmRKNS0_5queueERKNS0_6detail13code_locationE
            _ZN4sycl3_V113malloc_deviceEmRKNS0_6deviceERKNS0_7contextERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V113malloc_deviceEmRKNS0_6deviceERKNS0_7contextERKNS0_6detail13code_locationE
            _ZN4sycl3_V113malloc_sharedEmRKNS0_5queueERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V113malloc_sharedEmRKNS0_5queueERKNS0_6detail13code_locationE
            _ZN4sycl3_V113malloc_sharedEmRKNS0_6deviceERKNS0_7contextERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V113malloc_sharedEmRKNS0_6deviceERKNS0_7contextERKNS0_6detail13code_locationE
            _ZN4sycl3_V118aligned_alloc_hostEmmRKNS0_5queueERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V118aligned_alloc_hostEmmRKNS0_5queueERKNS0_6detail13code_locationE
            _ZN4sycl3_V118aligned_alloc_hostEmmRKNS0_7contextERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V118aligned_alloc_hostEmmRKNS0_7contextERKNS0_6detail13code_locationE
            _ZN4sycl3_V120aligned_alloc_deviceEmmRKNS0_5queueERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V120aligned_alloc_deviceEmmRKNS0_5queueERKNS0_6detail13code_locationE
            _ZN4sycl3_V120aligned_alloc_deviceEmmRKNS0_6deviceERKNS0_7contextERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V120aligned_alloc_deviceEmmRKNS0_6deviceERKNS0_7contextERKNS0_6detail13code_locationE
            _ZN4sycl3_V120aligned_alloc_sharedEmmRKNS0_5queueERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V120aligned_alloc_sharedEmmRKNS0_5queueERKNS0_6detail13code_locationE
            _ZN4sycl3_V120aligned_alloc_sharedEmmRKNS0_6deviceERKNS0_7contextERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V120aligned_alloc_sharedEmmRKNS0_6deviceERKNS0_7contextERKNS0_6detail13code_locationE
            _ZN4sycl3_V16mallocEmRKNS0_5queueENS0_3usm5allocERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V16mallocEmRKNS0_5queueENS0_3usm5allocERKNS0_6detail13code_locationE
            _ZN4sycl3_V16mallocEmRKNS0_6deviceERKNS0_7contextENS0_3usm5allocERKNS0_13property_listERKNS0_6detail13code_locationE
            _ZN4sycl3_V16mallocEmRKNS0_6deviceERKNS0_7contextENS0_3usm5allocERKNS0_6detail13code_locationE
        }
    };
}
