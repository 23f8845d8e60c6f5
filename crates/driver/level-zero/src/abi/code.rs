//! The results that functions return.

use runtime::Cause;

macro_rules! codes {
    ($($code:ident = $value:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub enum Code {
            $($code = $value,)*
        }

        #[cfg(test)]
        pub const CODES: &[Code] = &[$(Code::$code),*];
    };
}

codes! {
    Success = 0,
    NotReady = 1,
    ErrorDeviceLost = 0x70000001,
    ErrorOutOfDeviceMemory = 0x70000003,
    ErrorModuleBuildFailure = 0x70000004,
    ErrorModuleLinkFailure = 0x70000005,
    ErrorUninitialized = 0x78000001,
    ErrorUnsupportedVersion = 0x78000002,
    ErrorUnsupportedFeature = 0x78000003,
    ErrorInvalidArgument = 0x78000004,
    ErrorInvalidNullHandle = 0x78000005,
    ErrorInvalidNullPointer = 0x78000007,
    ErrorInvalidSize = 0x78000008,
    ErrorUnsupportedSize = 0x78000009,
    ErrorUnsupportedAlignment = 0x7800000a,
    ErrorInvalidSynchronizationObject = 0x7800000b,
    ErrorInvalidEnumeration = 0x7800000c,
    ErrorInvalidNativeBinary = 0x7800000f,
    ErrorInvalidKernelName = 0x78000011,
    ErrorInvalidGroupSizeDimension = 0x78000013,
    ErrorInvalidGlobalWidthDimension = 0x78000014,
    ErrorInvalidKernelArgumentIndex = 0x78000015,
    ErrorInvalidKernelArgumentSize = 0x78000016,
    ErrorInvalidCommandListType = 0x78000019,
    ErrorOverlappingRegions = 0x7800001a,
    ErrorUnknown = 0x7ffffffe,
}

impl ffi::Status for Code {
    const SUCCESS: Code = Code::Success;
    const PANIC: Code = Code::ErrorUnknown;
    const NULL_POINTER: Code = Code::ErrorInvalidNullPointer;

    fn of(cause: Cause) -> Code {
        match cause {
            Cause::NullPointer => Code::ErrorInvalidNullPointer,
            Cause::InvalidArgument => Code::ErrorInvalidArgument,
            Cause::InvalidSize => Code::ErrorUnsupportedSize,
            Cause::InvalidAlignment => Code::ErrorUnsupportedAlignment,
            Cause::InvalidGroupSize => Code::ErrorInvalidGroupSizeDimension,
            Cause::Overlap => Code::ErrorOverlappingRegions,
            Cause::OutOfMemory | Cause::OutOfResources => Code::ErrorOutOfDeviceMemory,
            Cause::Deadlock => Code::ErrorDeviceLost,
        }
    }

    fn logged(self) -> String {
        format!("{}({:#x})", self.name(), self as u32)
    }

    fn is_refusal(self) -> bool {
        matches!(self, Code::ErrorInvalidKernelName)
    }

    fn is_error(self) -> bool {
        !matches!(self, Code::Success | Code::NotReady)
    }

    fn name(self) -> String {
        let mut name = String::from("ZE_RESULT");
        for letter in format!("{self:?}").chars() {
            name.extend(letter.is_uppercase().then_some('_'));
            name.push(letter.to_ascii_uppercase());
        }
        name
    }
}
