//! A module: what owns code, and what is done to it as a whole.

use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::Once;

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::target_machine::LLVMTargetMachineRef;
use llvm_sys::transforms::pass_builder::*;

use crate::ffi::{ask, c_string, new_buffer, take_buffer, take_error, take_message};
use crate::{Attribute, Error, Shape, Type, Value};

/// Owns types, constants and metadata, and frees its modules.
struct Context {
    raw: LLVMContextRef,
    /// The first since the last that was handed out.
    error: RefCell<Option<Error>>,
    /// The first one is for inserting before instructions.
    builders: RefCell<Vec<LLVMBuilderRef>>,
}

/// Functions and variables that are compiled together.
pub struct Module {
    context: Rc<Context>,
    pub(crate) raw: LLVMModuleRef,
    /// Instructions that are in no block any more. Handles to them may be about while the module is borrowed.
    erased: RefCell<Vec<LLVMValueRef>>,
}

/// Without a handler, LLVM prints an error and ends the process.
extern "C" fn on_diagnostic(diagnostic: LLVMDiagnosticInfoRef, context: *mut c_void) {
    // SAFETY: the diagnostic is live during the call, and `Context::new` has passed the address of the context.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            (*context.cast::<Context>()).fail(|| take_message(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
}

impl Context {
    fn new() -> Rc<Context> {
        static CONFIGURED: Once = Once::new();
        // This stops the parser from verifying by itself, which is fatal for a broken module.
        let arguments = [c"gpugrind".as_ptr(), c"-disable-auto-upgrade-debug-info".as_ptr()];
        // SAFETY: the strings are static, and their number is right. The handler gets an address that stays valid until
        // LLVM's context is gone.
        unsafe {
            CONFIGURED
                .call_once(|| llvm_sys::support::LLVMParseCommandLineOptions(2, arguments.as_ptr(), c"".as_ptr()));
            let raw = LLVMContextCreate();
            let builders = RefCell::new(vec![LLVMCreateBuilderInContext(raw)]);
            let context = Rc::new(Context { raw, error: RefCell::new(None), builders });
            LLVMContextSetDiagnosticHandler(raw, Some(on_diagnostic), Rc::as_ptr(&context).cast_mut().cast());
            context
        }
    }

    fn fail(&self, message: impl FnOnce() -> String) {
        self.error.borrow_mut().get_or_insert_with(|| Error(message()));
    }

    fn parse(self: Rc<Context>, source: &[u8]) -> Result<Module, Error> {
        let (buffer, mut raw, mut message) = (new_buffer(source), std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: the buffer is ours to free, and the module keeps nothing of it.
        unsafe {
            let failed = LLVMParseIRInContext2(self.raw, buffer, &mut raw, &mut message) != 0;
            LLVMDisposeMemoryBuffer(buffer);
            if failed {
                return Err(Error(take_message(message).trim().to_owned()));
            }
        }
        Ok(Module { context: self, raw, erased: RefCell::default() })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: all are ours, and no module of the context is left.
        unsafe {
            self.builders.take().into_iter().for_each(|builder| LLVMDisposeBuilder(builder));
            LLVMContextDispose(self.raw);
        }
    }
}

impl Default for Module {
    fn default() -> Module {
        let context = Context::new();
        let raw = ask!(LLVMModuleCreateWithNameInContext(c"kernel".as_ptr(), context.raw));
        Module { context, raw, erased: RefCell::default() }
    }
}

impl Module {
    /// Reads bitcode or assembly, without verifying it.
    pub fn parse(source: &[u8]) -> Result<Module, Error> {
        Context::new().parse(source)
    }

    /// As [`Module::parse`], for a module that shares types, constants and metadata with this one.
    pub fn parse_beside(&self, source: &[u8]) -> Result<Module, Error> {
        self.context.clone().parse(source)
    }

    /// What [`Module::parse`] reads fastest. Unlike a module, it may go to another thread.
    pub fn bitcode(&self) -> Vec<u8> {
        ask!(take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.raw)))
    }

    /// Gives the first instruction that a builder has refused, or else what LLVM's verifier finds.
    pub fn verify(&self) -> Result<(), Error> {
        self.take_error()?;
        let (action, mut message) = (LLVMVerifierFailureAction::LLVMReturnStatusAction, std::ptr::null_mut());
        let broken = ask!(LLVMVerifyModule(self.raw, action, &mut message)) != 0;
        let message = ask!(take_message(message));
        if broken { Err(Error(message.trim().to_owned())) } else { Ok(()) }
    }

    /// Runs a pipeline that is written as for `opt -passes`, for no target in particular.
    pub fn run(&mut self, passes: &str) -> Result<(), Error> {
        self.run_for(std::ptr::null_mut(), passes)
    }

    pub(crate) fn run_for(&mut self, machine: LLVMTargetMachineRef, passes: &str) -> Result<(), Error> {
        self.settle()?;
        // SAFETY: no handle into the module is left, and what is created here is freed here.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            // Work-items fill the lanes, not iterations.
            LLVMPassBuilderOptionsSetLoopVectorization(options, 0);
            let error = LLVMRunPasses(self.raw, c_string(passes).as_ptr(), machine, options);
            LLVMDisposePassBuilderOptions(options);
            take_error(error)?;
        }
        self.take_error()
    }

    /// Takes in a module from [`Module::parse_beside`], whose definitions replace the declarations here.
    pub fn link(&mut self, mut other: Module) -> Result<(), Error> {
        self.settle()?;
        other.settle()?;
        // The linker frees the other module, and gives its errors to the handler.
        ask!(self.context() == other.context(), LLVMLinkModules2(self.raw, other.raw));
        self.take_error()
    }

    /// Frees what has been erased, now that no handle is left, and gives an error that a builder has met.
    pub(crate) fn settle(&mut self) -> Result<(), Error> {
        self.free_erased();
        self.take_error()
    }

    fn free_erased(&mut self) {
        self.erased.take().into_iter().for_each(|instruction| ask!(LLVMDeleteInstruction(instruction)));
    }

    pub(crate) fn take_error(&self) -> Result<(), Error> {
        self.context.error.take().map_or(Ok(()), Err)
    }

    pub(crate) fn fail(&self, message: impl FnOnce() -> String) {
        self.context.fail(message);
    }

    pub(crate) fn context(&self) -> LLVMContextRef {
        self.context.raw
    }

    pub(crate) fn inserter(&self) -> LLVMBuilderRef {
        self.context.builders.borrow()[0]
    }

    pub(crate) fn new_builder(&self) -> LLVMBuilderRef {
        let builder = ask!(LLVMCreateBuilderInContext(self.context()));
        self.context.builders.borrow_mut().push(builder);
        builder
    }
}

/// Types.
impl Module {
    /// An integer or a float. A pointer of `ir` is an integer of 64 bits.
    pub fn number(&self, ty: ir::Type) -> Type<'_> {
        Type::number(self.context(), ty)
    }

    /// The integer of so many bits.
    pub fn int_type(&self, bits: u32) -> Type<'_> {
        self.number(ir::Type::Int(bits as u16))
    }

    /// The low bits of a number, as a constant.
    pub fn int(&self, bits: u32, value: u64) -> Value<'_> {
        self.int_type(bits).constant(value as i64)
    }

    /// The result of a function that has none.
    pub fn void_type(&self) -> Type<'_> {
        Type::new(ask!(LLVMVoidTypeInContext(self.context())))
    }

    /// A pointer into the default address space.
    pub fn pointer_type(&self) -> Type<'_> {
        self.pointer_type_in(0)
    }

    /// A pointer into one of the target's address spaces.
    pub fn pointer_type_in(&self, space: u32) -> Type<'_> {
        Type::new(ask!(LLVMPointerTypeInContext(self.context(), space)))
    }

    /// A struct without a name. A packed one has no padding.
    pub fn struct_type<'m>(&'m self, members: &[Type<'m>], packed: bool) -> Type<'m> {
        let mut raw = self.raw_types(members);
        Type::new(ask!(LLVMStructTypeInContext(self.context(), raw.as_mut_ptr(), raw.len() as u32, packed.into())))
    }

    /// As [`Module::struct_type`], but equal to no other type.
    pub fn distinct_struct_type<'m>(&'m self, members: &[Type<'m>], packed: bool) -> Type<'m> {
        let (mut raw, ty) = (self.raw_types(members), ask!(LLVMStructCreateNamed(self.context(), c"struct".as_ptr())));
        ask!(LLVMStructSetBody(ty, raw.as_mut_ptr(), raw.len() as u32, packed.into()));
        Type::new(ty)
    }

    pub(crate) fn raw_types(&self, types: &[Type]) -> Vec<LLVMTypeRef> {
        assert!(types.iter().all(|ty| ty.context() == self.context()), "a type is of another module");
        if types.iter().any(|ty| ty.is_void()) {
            self.fail(|| "void is the type of a member or a parameter".into());
        }
        types.iter().map(|ty| if ty.is_void() { self.int_type(8).raw } else { ty.raw }).collect()
    }

    pub(crate) fn function_type(&self, result: Type, parameters: &[Type], variadic: bool) -> LLVMTypeRef {
        let mut raw = self.raw_types(parameters);
        let suits = result.context() == self.context();
        ask!(suits, LLVMFunctionType(result.raw, raw.as_mut_ptr(), raw.len() as u32, variadic.into()))
    }
}

/// Functions and variables.
impl Module {
    /// With a body or without.
    pub fn all_functions(&self) -> impl Iterator<Item = Value<'_>> {
        let first = Value::maybe(ask!(LLVMGetFirstFunction(self.raw)));
        std::iter::successors(first, |function| Value::maybe(ask!(LLVMGetNextFunction(function.raw))))
    }

    /// The functions that have a body.
    pub fn functions(&self) -> Vec<Value<'_>> {
        self.all_functions().filter(|function| function.is_defined_function()).collect()
    }

    /// Those outside functions, defined or not.
    pub fn variables(&self) -> impl Iterator<Item = Value<'_>> {
        let first = Value::maybe(ask!(LLVMGetFirstGlobal(self.raw)));
        std::iter::successors(first, |variable| Value::maybe(ask!(LLVMGetNextGlobal(variable.raw))))
    }

    /// The function of that name, with a body or without.
    pub fn function(&self, name: &str) -> Option<Value<'_>> {
        Value::maybe(ask!(LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len())))
    }

    /// The variable of that name, defined or not.
    pub fn variable(&self, name: &str) -> Option<Value<'_>> {
        Value::maybe(ask!(LLVMGetNamedGlobalWithLength(self.raw, name.as_ptr().cast(), name.len())))
    }

    /// Declares a function, unless there is one of that name.
    pub fn declare(&self, name: &str, result: Type, parameters: &[Type], attributes: &[Attribute]) -> Value<'_> {
        self.function(name)
            .unwrap_or_else(|| self.add_function(name, result, parameters, false).add_attributes(attributes))
    }

    /// Declares a new function. LLVM appends a number if the name is taken.
    pub fn add_function(&self, name: &str, result: Type, parameters: &[Type], variadic: bool) -> Value<'_> {
        let ty = self.function_type(result, parameters, variadic);
        Value::new(ask!(LLVMAddFunction(self.raw, c_string(name).as_ptr(), ty)))
    }

    /// Declares an array of bytes in an address space, unless there is a variable of that name.
    pub fn declare_bytes(&self, name: &str, bytes: u64, space: u32) -> Value<'_> {
        self.variable(name).unwrap_or_else(|| {
            let ty = self.int_type(8).array(bytes);
            Value::new(ask!(LLVMAddGlobalInAddressSpace(self.raw, ty.raw, c_string(name).as_ptr(), space)))
        })
    }

    /// Gives a function another name, if there is one of the first.
    pub fn rename(&mut self, from: &str, to: &str) {
        if let Some(function) = self.function(from) {
            ask!(LLVMSetValueName2(function.raw, to.as_ptr().cast(), to.len()));
        }
    }

    /// Lists the compile units of a module from [`Module::parse_beside`] here too, so that its locations can be used.
    pub fn share_debug_info(&self, other: &Module) {
        let name = c"llvm.dbg.cu".as_ptr();
        let count = ask!(self.context() == other.context(), LLVMGetNamedMetadataNumOperands(other.raw, name));
        let mut units = vec![std::ptr::null_mut(); count as usize];
        ask!(LLVMGetNamedMetadataOperands(other.raw, name, units.as_mut_ptr()));
        units.into_iter().for_each(|unit| ask!(LLVMAddNamedMetadataOperand(self.raw, name, unit)));
    }

    /// Removes an instruction that has no user and is no terminator.
    pub fn erase(&self, instruction: Value) {
        let block = instruction.block().filter(|block| block.terminator() != Some(instruction));
        let is_ours = block.is_some_and(|block| ask!(LLVMGetGlobalParent(block.function().raw)) == self.raw);
        ask!(is_ours && !instruction.is_used(), LLVMInstructionRemoveFromParent(instruction.raw));
        ask!(LLVMClearInsertionPosition(self.inserter()));
        for (index, operand) in instruction.operands().enumerate() {
            if !matches!(operand.ty().shape(), Shape::Other) {
                instruction.set_operand(index, operand.ty().poison());
            }
        }
        self.erased.borrow_mut().push(instruction.raw);
    }

    /// Removes an instruction, whose users get another value.
    pub fn replace(&self, instruction: Value, with: Value) {
        let suits = instruction.is_instruction() && instruction.ty() == with.ty() && instruction != with;
        ask!(suits, LLVMReplaceAllUsesWith(instruction.raw, with.raw));
        self.erase(instruction);
    }
}

impl std::fmt::Display for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&ask!(take_message(LLVMPrintModuleToString(self.raw))))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.free_erased();
    }
}
