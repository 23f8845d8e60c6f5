//! Writes Rust's constants and structs as C++, from their values and layouts as the compiler has worked them out.

/// The text of a C++ header, which expects Rust's names for the integer types.
#[derive(Debug, Default)]
pub struct Header(pub String);

/// A type that the device has too.
pub trait Shared {
    /// The C++ that declares `name` to be of this type.
    fn declaration(name: &str) -> String;
}

/// A type whose values can be written as C++.
pub trait Literal: Shared {
    /// The C++ that initialises a variable with this value.
    fn literal(&self) -> String;
}

macro_rules! integers {
    ($($integer:ident)*) => {$(
        impl Shared for $integer {
            fn declaration(name: &str) -> String {
                format!("{} {name}", stringify!($integer))
            }
        }

        impl Literal for $integer {
            fn literal(&self) -> String {
                format!("{self:#x}")
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize);

impl<T: Shared, const LENGTH: usize> Shared for [T; LENGTH] {
    fn declaration(name: &str) -> String {
        T::declaration(&format!("{name}[{LENGTH}]"))
    }
}

impl<T: Literal, const LENGTH: usize> Literal for [T; LENGTH] {
    fn literal(&self) -> String {
        format!("{{{}}}", self.each_ref().map(T::literal).join(", "))
    }
}

impl Header {
    /// Defines a constant of the value's type.
    pub fn constant<T: Literal>(&mut self, name: &str, value: T) {
        self.0 += &format!("constexpr {} = {};\n", T::declaration(name), value.literal());
    }

    /// Defines a struct, and asserts that C++ lays it out as `T`. Each field is a name, a declaration and an offset.
    pub(super) fn structure<T>(&mut self, name: &str, fields: &[(&str, String, usize)]) {
        self.0 += &format!("struct {name} {{\n");
        self.0.extend(fields.iter().map(|(_, declaration, _)| format!("  {declaration};\n")));
        let (size, align) = (size_of::<T>(), align_of::<T>());
        self.0 += &format!("}};\nstatic_assert(sizeof({name}) == {size} && alignof({name}) == {align});\n");
        for (field, _, offset) in fields {
            self.0 += &format!("static_assert(__builtin_offsetof({name}, {field}) == {offset});\n");
        }
    }
}

/// Defines constants and structs, and a function `header` that gives them all as C++. The structs are plain data.
macro_rules! shared {
    (@define $(#[$doc:meta])* const $name:ident: $ty:ty = $value:expr) => {
        $(#[$doc])*
        pub const $name: $ty = $value;
    };
    (@define $(#[$doc:meta])* struct $name:ident $fields:tt) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name $fields

        impl Shared for $name {
            fn declaration(name: &str) -> String {
                format!("{} {name}", stringify!($name))
            }
        }
    };
    (@write $header:ident const $name:ident) => {
        $header.constant(stringify!($name), $name)
    };
    (@write $header:ident struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $ty:ty,)* }) => {
        $header.structure::<$name>(stringify!($name), &[$(
            (stringify!($field), <$ty>::declaration(stringify!($field)), std::mem::offset_of!($name, $field))
        ),*])
    };
    ($($(#[$doc:meta])* pub $kind:ident $name:ident $(: $ty:ty = $value:expr;)? $({ $($fields:tt)* })?)*) => {
        $(shared!(@define $(#[$doc])* $kind $name $(: $ty = $value)? $({ $($fields)* })?);)*

        /// All of this module, for the device's code. The build script writes it out.
        pub fn header() -> Header {
            let mut header = Header::default();
            $(shared!(@write header $kind $name $({ $($fields)* })?);)*
            header
        }
    };
}
pub(super) use shared;
