//! Typed indices into the tables of a kernel and of its functions.

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// Its position in its table.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indices! {
    /// An SSA value: an index into [`crate::Function::types`].
    Value,
    /// Index into [`crate::Function::blocks`].
    BlockId,
    /// Index into [`crate::Kernel::functions`].
    FunctionId,
    /// Index into [`crate::Kernel::variables`].
    VariableId,
    /// Index into [`crate::Kernel::globals`].
    GlobalId,
    /// Index into [`crate::Kernel::locations`].
    LocationId,
    /// Index into [`crate::SourceView::types`].
    SourceTypeId,
}

/// Index into [`crate::Kernel::accesses`].
pub type AccessId = u32;
