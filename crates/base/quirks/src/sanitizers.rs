//! The host's sanitizers.

/// Each with a function that its runtime exports, also where that is linked statically.
const WITH_OWN_LAYOUT: [(&str, &std::ffi::CStr); 2] =
    [("ThreadSanitizer", c"__tsan_init"), ("MemorySanitizer", c"__msan_init")];

/// The one in this process that leaves it only a small part of its addresses.
pub fn owner_of_addresses() -> Option<&'static str> {
    // SAFETY: the name is a C string, and the function is not called.
    let is_loaded =
        |(_, symbol): &(&str, &std::ffi::CStr)| !unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()) }.is_null();
    WITH_OWN_LAYOUT.into_iter().find(is_loaded).map(|(name, _)| name)
}
