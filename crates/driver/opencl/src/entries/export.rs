//! Turns the description of the functions into entry points.

/// Each function has one of these shapes, which add the parameters that all functions of the shape end with:
///
/// - `status` returns a code.
/// - `query` returns a code, and its body an [`Info`](crate::abi::Info).
/// - `enqueue` returns a code, and its body gets [`Events`](crate::calls::Events).
/// - `create` returns what its body does, and the code through a pointer.
/// - `map` is both of the last two.
/// - `plain` returns what its body does, and no code.
macro_rules! functions {
    ($($shape:ident $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {
        $(entry!($shape $name($($parameter: $type),*) $(-> $result)? = $body);)*

        /// The address of a function, or 0.
        pub fn function_named(name: &str) -> Address {
            match name {
                $(stringify!($name) => $name as *const () as Address,)*
                _ => 0,
            }
        }
    };
}
pub(super) use functions;

macro_rules! entry {
    (status $name:ident($($p:ident: $t:ty),*) = $body:expr) => {
        entry!(@define $name($($p: $t),*) -> Code, $body($($p),*), export::code);
    };
    (query $name:ident($($p:ident: $t:ty),*) = $body:expr) => {
        entry!(
            @define $name($($p: $t,)* param_value_size: usize, param_value: Out<u8>, param_value_size_ret: Out<usize>)
                -> Code,
            $body($($p),*).and_then(|info| {
                Room { size: param_value_size, value: param_value, size_ret: param_value_size_ret }.fill(info)
            }),
            export::code
        );
    };
    (enqueue $name:ident($($p:ident: $t:ty),*) = $body:expr) => {
        entry!(
            @define $name(
                $($p: $t,)* num_events_in_wait_list: u32, event_wait_list: In<Handle<Event>>, event: Out<Handle<Event>>
            ) -> Code,
            $body($($p,)* Events { count: num_events_in_wait_list, wait_list: event_wait_list, event }),
            export::code
        );
    };
    (create $name:ident($($p:ident: $t:ty),*) -> $result:ty = $body:expr) => {
        entry!(
            @define $name($($p: $t,)* errcode_ret: Out<Code>) -> $result,
            $body($($p),*),
            |result| export::created(result, errcode_ret)
        );
    };
    (map $name:ident($($p:ident: $t:ty),*) -> $result:ty = $body:expr) => {
        entry!(
            @define $name(
                $($p: $t,)* num_events_in_wait_list: u32, event_wait_list: In<Handle<Event>>,
                event: Out<Handle<Event>>, errcode_ret: Out<Code>
            ) -> $result,
            $body($($p,)* Events { count: num_events_in_wait_list, wait_list: event_wait_list, event }),
            |result| export::created(result, errcode_ret)
        );
    };
    (plain $name:ident($($p:ident: $t:ty),*) -> $result:ty = $body:expr) => {
        entry!(@define $name($($p: $t),*) -> $result, $body($($p),*), std::result::Result::unwrap_or_default);
    };
    // Every function is defined here, with all of its parameters.
    (@define $name:ident($($parameter:ident: $type:ty),*) -> $result:ty, $call:expr, $answer:expr) => {
        ffi::entry!(OpenCl: $name($($parameter: $type),*) -> $result, body: $call, answer: $answer);
    };
}
pub(super) use entry;

use crate::abi::{CL_SUCCESS, Code, Out};

pub fn code(result: Result<(), Code>) -> Code {
    result.err().unwrap_or(CL_SUCCESS)
}

pub fn created<T: Default>(result: Result<T, Code>, code: Out<Code>) -> T {
    code.write_if_wanted(result.as_ref().err().copied().unwrap_or(CL_SUCCESS));
    result.unwrap_or_default()
}
