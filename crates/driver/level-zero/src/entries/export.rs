//! Turns the description of the functions into exports and tables.

use crate::abi::{self, Code, Out};

/// What is known of one function.
pub struct Function {
    pub since_minor: u32,
    pub address: *const (),
    #[cfg(test)]
    pub name: &'static str,
    #[cfg(test)]
    pub parameters: &'static [(&'static str, usize)],
}

macro_rules! functions {
    ($($getter:ident {
        $($since:literal $name:ident($($parameter:ident: $type:ty),*) $(=> $($body:ident)::+)?;)*
    })*) => {
        $(
            $(entry!($name($($parameter: $type),*) $($($body)::+)?);)*

            mod $getter {
                #[allow(unused_imports)]
                use super::*;

                pub const TABLE: &[export::Function] = &[$(export::Function {
                    since_minor: $since,
                    address: $name as *const (),
                    #[cfg(test)]
                    name: stringify!($name),
                    #[cfg(test)]
                    parameters: &[$((stringify!($parameter), size_of::<$type>())),*],
                }),*];
            }

            /// # Safety
            /// The table has room for the functions of that version.
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $getter(version: u32, table: Out<*const ()>) -> Code {
                export::fill_table(version, table, $getter::TABLE)
            }
        )*

        #[cfg(test)]
        pub const TABLES: &[(&str, &[export::Function])] = &[$((stringify!($getter), $getter::TABLE)),*];
    };
}
pub(super) use functions;

macro_rules! entry {
    ($name:ident($($parameter:ident: $type:ty),*)) => {
        entry!(@export $name($($parameter: $type),*) Err(Code::ErrorUnsupportedFeature.lacking("this function")));
    };
    ($name:ident($($parameter:ident: $type:ty),*) probe) => {
        entry!(@export $name($($parameter: $type),*) Err(Code::ErrorUnsupportedFeature.into()));
    };
    ($name:ident($($parameter:ident: $type:ty),*) $body:path) => {
        entry!(@export $name($($parameter: $type),*) $body($($parameter),*));
    };
    (@export $name:ident($($parameter:ident: $type:ty),*) $body:expr) => {
        ffi::entry!(
            LevelZero: #[unsafe(no_mangle)] $name($($parameter: $type),*) -> Code,
            body: $body,
            answer: |result: std::result::Result<(), Code>| result.err().unwrap_or(Code::Success)
        );
    };
}
pub(super) use entry;

/// A loader's table has room only for the functions of the version that it asks for.
pub fn fill_table(version: u32, table: Out<*const ()>, functions: &[Function]) -> Code {
    if version >> 16 != 1 {
        return Code::ErrorUnsupportedVersion;
    }
    let known = functions.iter().take_while(|function| abi::version(function.since_minor) <= version);
    let filled = known.enumerate().try_for_each(|(slot, function)| table.at(slot).write(function.address));
    if filled.is_ok() { Code::Success } else { Code::ErrorInvalidNullPointer }
}
