//! The kinds of finding and their names.

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($variant:ident = $name:literal,)*) => {
        /// What is wrong, by the name that reports, suppressions and the manual use.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Kind {
            $(
                #[doc = concat!("`gpugrind explain ", $name, "` describes it.")]
                #[serde(rename = $name)]
                $variant,
            )*
        }

        impl Kind {
            /// In the order in which they are listed for the user.
            pub const ALL: &[Kind] = &[$(Kind::$variant,)*];

            /// As in `error[out-of-bounds]`. A name that has been released never changes.
            pub fn name(self) -> &'static str {
                match self {
                    $(Kind::$variant => $name,)*
                }
            }
        }
    };
}

kinds! {
    OutOfBounds = "out-of-bounds",
    NullPointer = "null-pointer",
    UseAfterFree = "use-after-free",
    InvalidFree = "invalid-free",
    Misaligned = "misaligned",
    InaccessibleMemory = "inaccessible-memory",
    ReadOnlyWrite = "read-only-write",
    WrongContext = "wrong-context",
    DivisionByZero = "division-by-zero",
    IntegerOverflow = "integer-overflow",
    InvalidShift = "invalid-shift",
    InvalidConversion = "invalid-conversion",
    NotFinite = "not-finite",
    Leak = "leak",
    DataRace = "data-race",
    CommandRace = "command-race",
    HostRace = "host-race",
    Uninitialized = "uninitialized",
    InactiveLane = "inactive-lane",
    Assertion = "assertion",
    StackOverflow = "stack-overflow",
    BarrierDivergence = "barrier-divergence",
    Uncoalesced = "uncoalesced",
    BankConflict = "bank-conflict",
    IdleLanes = "idle-lanes",
    ResourceLimit = "resource-limit",
    ApiMisuse = "api-misuse",
    Deadlock = "deadlock",
    HostCrash = "host-crash",
    Unsupported = "unsupported",
    InternalError = "internal-error",
}
