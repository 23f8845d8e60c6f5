//! Writes debug information: functions, blocks, locations, and variables with the source's types.

use std::ptr::null_mut;

use ir::{Encoding, SourceMember, SourceType, SourceTypeId};
use llvm_sys::LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning;
use llvm_sys::core::{LLVMAddModuleFlag, LLVMValueAsMetadata};
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use crate::ffi::{UNNAMED, ask};
use crate::{Location, Module, Node, Value};

// DWARF's numbers.
const TAG_REFERENCE: u32 = 0x10;
const TAG_STRUCTURE: u32 = 0x13;
const OP_DEREF: u64 = 0x06;
const OP_PLUS_UCONST: u64 = 0x23;

/// The one compile unit of a module. What it has made is complete when it is dropped.
pub struct DebugInfo<'m> {
    module: &'m Module,
    raw: LLVMDIBuilderRef,
    /// By [`SourceTypeId`]. Void is null.
    types: Vec<Option<LLVMMetadataRef>>,
}

/// A function, or a block in one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope<'m>(Node<'m>);

/// A variable of the source.
pub struct Declared<'a> {
    /// As the user wrote it. `this` is known to be the object.
    pub name: &'a str,
    /// Among those that [`DebugInfo::new`] was given.
    pub ty: SourceTypeId,
    /// The file of its declaration.
    pub path: &'a str,
    /// Which of its function's parameters it is, from zero.
    pub parameter: Option<u32>,
}

/// Calls a function of LLVM's `DIBuilder`. `[text]` stands for the start and the length of a string.
macro_rules! make {
    ($info:expr, $function:ident($($argument:tt)*)) => { make!(@ $function [$info.raw] $($argument)*,) };
    (@ $function:ident [$($done:expr),*]) => {
        // SAFETY: the builder and the nodes are of the live module, each node is of the kind that its place takes or
        // null where that is allowed, and strings and lists come with their lengths.
        unsafe { $function($($done),*) }
    };
    (@ $function:ident [$($done:expr),*] [$text:expr], $($rest:tt)*) => {
        make!(@ $function [$($done,)* $text.as_ptr().cast(), $text.len()] $($rest)*)
    };
    (@ $function:ident [$($done:expr),*] $next:expr, $($rest:tt)*) => { make!(@ $function [$($done,)* $next] $($rest)*) };
}

impl<'m> DebugInfo<'m> {
    /// Begins a unit of C++ in the file at `path`, which `producer` has compiled.
    pub fn new(module: &'m Module, producer: &str, path: &str, types: &[SourceType]) -> DebugInfo<'m> {
        let mut info = DebugInfo { module, raw: ask!(LLVMCreateDIBuilder(module.raw)), types: vec![None; types.len()] };
        let (language, file) = (LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageC_plus_plus_14, info.file(path));
        let full = LLVMDWARFEmissionKind::LLVMDWARFEmissionKindFull;
        make!(
            info,
            LLVMDIBuilderCreateCompileUnit(language, file, [producer], 0, [""], 0, [""], full, 0, 1, 0, [""], [""])
        );
        let (key, version) = ("Debug Info Version", module.int(32, ask!(LLVMDebugMetadataVersion()).into()));
        let version = ask!(LLVMValueAsMetadata(version.raw));
        ask!(LLVMAddModuleFlag(module.raw, LLVMModuleFlagBehaviorWarning, key.as_ptr().cast(), key.len(), version));
        info.describe_types(types);
        info
    }

    fn node(&self, raw: LLVMMetadataRef) -> Node<'m> {
        Node::new(self.module.context(), raw)
    }

    fn file(&self, path: &str) -> LLVMMetadataRef {
        make!(self, LLVMDIBuilderCreateFile([path], [""]))
    }

    /// A function of the source. Each call of this makes another.
    pub fn function(&self, name: &str, path: &str, line: u32) -> Scope<'m> {
        let (file, mut void) = (self.file(path), null_mut());
        let ty = make!(self, LLVMDIBuilderCreateSubroutineType(file, &mut void, 1, 0));
        Scope(
            self.node(make!(
                self,
                LLVMDIBuilderCreateFunction(null_mut(), [name], [""], file, line, ty, 1, 1, line, 0, 0)
            )),
        )
    }

    /// A block that opens at a line.
    pub fn block(&self, within: Scope<'m>, path: &str, line: u32) -> Scope<'m> {
        let file = self.file(path);
        Scope(self.node(make!(self, LLVMDIBuilderCreateLexicalBlock(within.0.raw, file, line, 0))))
    }

    /// A place in a scope. Line zero is none in particular.
    pub fn location(&self, scope: Scope<'m>, line: u32, column: u32, inlined_at: Option<Location<'m>>) -> Location<'m> {
        let (context, call) = (self.module.context(), inlined_at.map_or(null_mut(), |call| call.0.raw));
        Location(self.node(ask!(LLVMDIBuilderCreateDebugLocation(context, line, column, scope.0.raw, call))))
    }

    /// Declares a variable at a location. It lies `offset` bytes after the address that the `alloca` `home` holds.
    pub fn declare(&self, variable: &Declared, at: Location<'m>, home: Value<'m>, offset: u64) {
        let (name, file, ty) = (variable.name, self.file(variable.path), self.ty(variable.ty));
        let (scope, line) = (at.scope().raw, at.line());
        let node = match variable.parameter {
            Some(index) => {
                let flags = if name == "this" { LLVMDIFlagArtificial | LLVMDIFlagObjectPointer } else { 0 };
                make!(self, LLVMDIBuilderCreateParameterVariable(scope, [name], index + 1, file, line, ty, 0, flags))
            }
            None => make!(self, LLVMDIBuilderCreateAutoVariable(scope, [name], file, line, ty, 0, 0, 0)),
        };
        let mut steps = [OP_DEREF, OP_PLUS_UCONST, offset];
        let address = make!(self, LLVMDIBuilderCreateExpression(steps.as_mut_ptr(), steps.len()));
        let end = home.block().and_then(|block| block.terminator()).expect("a variable's home is in a complete block");
        make!(self, LLVMDIBuilderInsertDeclareRecordBefore(home.raw, node, address, at.0.raw, end.raw));
    }

    fn ty(&self, id: SourceTypeId) -> LLVMMetadataRef {
        self.types[id.index()].unwrap_or(null_mut())
    }

    /// Types lead back to themselves through records, so stand-ins take the place of those until all are there.
    ///
    /// Each record has an identifier of its own. So replacing a stand-in never makes two nodes equal, of which LLVM would
    /// then free one.
    fn describe_types(&mut self, all: &[SourceType]) {
        let ids = || (0..all.len() as u32).map(SourceTypeId);
        let mut records = Vec::new();
        for (id, ty) in ids().zip(all) {
            if let SourceType::Record { name, bits, members } = ty {
                let none = null_mut();
                let stand_in = make!(
                    self,
                    LLVMDIBuilderCreateReplaceableCompositeType(TAG_STRUCTURE, [name], none, none, 0, 0, 0, 0, 0, [""])
                );
                self.types[id.index()] = Some(stand_in);
                records.push((id, name, u64::from(*bits), members));
            }
        }
        ids().for_each(|id| _ = self.describe(all, id));
        let record = |(id, name, bits, members): (SourceTypeId, &String, u64, &Vec<SourceMember>)| {
            let mut members: Vec<_> = members.iter().filter_map(|member| self.member(member, self.ty(id))).collect();
            let (none, count, identifier) = (null_mut(), members.len() as u32, id.0.to_string());
            (
                id,
                make!(
                    self,
                    LLVMDIBuilderCreateStructType(
                        none,
                        [name],
                        none,
                        0,
                        bits,
                        0,
                        0,
                        none,
                        members.as_mut_ptr(),
                        count,
                        0,
                        none,
                        [identifier]
                    )
                ),
            )
        };
        for (id, record) in records.into_iter().map(record).collect::<Vec<_>>() {
            ask!(LLVMMetadataReplaceAllUsesWith(self.ty(id), record));
            self.types[id.index()] = Some(record);
        }
    }

    fn describe(&mut self, all: &[SourceType], id: SourceTypeId) -> LLVMMetadataRef {
        if let Some(known) = self.types[id.index()] {
            return known;
        }
        // A type that is part of itself otherwise is void there.
        let none = null_mut();
        self.types[id.index()] = Some(none);
        let node = match &all[id.index()] {
            SourceType::Void | SourceType::Record { .. } => none,
            SourceType::Scalar { name, bits, encoding } => {
                make!(self, LLVMDIBuilderCreateBasicType([name], (*bits).into(), dwarf_encoding(*encoding, *bits), 0))
            }
            SourceType::Pointer { to, is_reference } => match self.describe(all, *to) {
                to if *is_reference && !to.is_null() => {
                    make!(self, LLVMDIBuilderCreateReferenceType(TAG_REFERENCE, to))
                }
                to => make!(self, LLVMDIBuilderCreatePointerType(to, 64, 0, 0, UNNAMED, 0)),
            },
            SourceType::Alias { name, of } => {
                let of = self.describe(all, *of);
                make!(self, LLVMDIBuilderCreateTypedef(of, [name], none, 0, none, 0))
            }
            SourceType::Array { element, lengths } => match self.describe(all, *element) {
                element if element.is_null() => make!(self, LLVMDIBuilderCreateUnspecifiedType(["array"])),
                element => {
                    let range = |length: &u32| make!(self, LLVMDIBuilderGetOrCreateSubrange(0, (*length).into()));
                    let mut ranges: Vec<_> = lengths.iter().map(range).collect();
                    make!(self, LLVMDIBuilderCreateArrayType(0, 0, element, ranges.as_mut_ptr(), ranges.len() as u32))
                }
            },
            SourceType::Enumeration { name, bits, values } => {
                let value =
                    |(name, value): &(String, i64)| make!(self, LLVMDIBuilderCreateEnumerator([name], *value, 0));
                let mut values: Vec<_> = values.iter().map(value).collect();
                let (bits, count) = (u64::from(*bits), values.len() as u32);
                make!(
                    self,
                    LLVMDIBuilderCreateEnumerationType(
                        none,
                        [name],
                        none,
                        0,
                        bits,
                        0,
                        values.as_mut_ptr(),
                        count,
                        none
                    )
                )
            }
        };
        self.types[id.index()] = Some(node);
        node
    }

    fn member(&self, member: &SourceMember, owner: LLVMMetadataRef) -> Option<LLVMMetadataRef> {
        let (ty, none) = (Some(self.ty(member.ty)).filter(|ty| !ty.is_null())?, null_mut());
        let (first, bits) = (u64::from(member.first_bit), u64::from(member.bits));
        Some(match &member.name {
            None => make!(self, LLVMDIBuilderCreateInheritance(owner, ty, first, 0, 0)),
            Some(name) if (first | bits) % 8 == 0 => {
                make!(self, LLVMDIBuilderCreateMemberType(owner, [name], none, 0, bits, 0, first, 0, ty))
            }
            Some(name) => {
                make!(self, LLVMDIBuilderCreateBitFieldMemberType(owner, [name], none, 0, bits, first, 0, 0, ty))
            }
        })
    }
}

fn dwarf_encoding(encoding: Encoding, bits: u32) -> u32 {
    match (encoding, bits) {
        (Encoding::Boolean, _) => 0x02,
        (Encoding::Float, _) => 0x04,
        (Encoding::Signed, 8) => 0x06,
        (Encoding::Signed, _) => 0x05,
        (Encoding::Unsigned, 8) => 0x08,
        (Encoding::Unsigned, _) => 0x07,
    }
}

impl<'m> Scope<'m> {
    /// Says that a function of the module is the code of this one of the source.
    pub fn describe(self, function: Value<'m>) {
        function.describe_as(self.0);
    }
}

impl Drop for DebugInfo<'_> {
    fn drop(&mut self) {
        ask!(LLVMDIBuilderFinalize(self.raw));
        ask!(LLVMDisposeDIBuilder(self.raw));
    }
}
