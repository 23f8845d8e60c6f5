//! The index of a module.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Decoration, Error, ExecutionMode, Id, Instruction, Instructions, LinkageType, Op, Result};

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
/// Four times what the specification asks every reader to take. It bounds the size of the index.
const MAX_IDS: u32 = 1 << 24;
/// DPC++'s number for `HostAccessINTEL`, from before the extension was published.
const DRAFT_HOST_ACCESS: u32 = 6147;

/// A kernel.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    /// What the host asks for it by.
    pub name: String,
    /// It is known to have a definition.
    pub function: Id,
}

/// A set of extended instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    /// `OpenCL.std`, the built-in functions.
    OpenCl,
    /// `OpenCL.DebugInfo.100`, whose numbers are literals.
    OpenClDebug,
    /// `NonSemantic.Shader.DebugInfo.100`, whose numbers are ids of constants.
    ShaderDebug100,
    /// As above, with columns for inlined calls.
    ShaderDebug200,
    /// Any other set that does not affect what a program does.
    NonSemantic,
    /// One that may affect what a program does, by its name.
    Unknown(String),
}

/// How a function or a variable is known to other modules.
#[derive(Clone, Debug)]
pub struct Linkage {
    /// The symbol, as mangled by the compiler.
    pub name: String,
    /// Whether another module has to define it.
    pub imported: bool,
}

/// The words of a binary, and an index of all that is outside its functions.
#[derive(Debug, Default)]
pub struct Module {
    words: Vec<u32>,
    /// The position of what defines each id outside functions, or zero.
    definitions: Vec<u32>,
    names: FxHashMap<Id, u32>,
    decorations: FxHashMap<Id, SmallVec<[u32; 2]>>,
    sets: Vec<(Id, InstructionSet)>,
    modes: Vec<u32>,
    /// In the module's order.
    pub entry_points: Vec<EntryPoint>,
    /// With a body or without.
    pub functions: Vec<Id>,
    /// Those outside functions.
    pub variables: Vec<Id>,
    /// Functions whose address is taken.
    pub addressed_functions: Vec<Id>,
    /// Whether its kernels use explicit SIMD.
    pub is_esimd: bool,
    /// Whether it says that it was compiled from OpenCL C.
    pub is_opencl_c: bool,
    /// Whether an id that has no definition may have one that this reader does not understand.
    has_unknown_instructions: bool,
    /// The debug records of variables outside functions, by variable.
    pub(crate) variable_records: FxHashMap<Id, Id>,
}

impl Module {
    /// Takes either byte order. Fails for a broken outline, and for addresses of other than 64 bits.
    pub fn parse(bytes: &[u8]) -> Result<Module> {
        let words = words_of(bytes)?;
        let mut module = Module::default();
        let mut open_function = None;
        let mut position = HEADER_WORDS;
        while position < words.len() {
            let instruction = Instruction::at(&words, position).ok_or_else(|| match words[position] >> 16 {
                0 => Error::Invalid(format!("the instruction at byte {} has a length of zero", position * 4)),
                _ => Error::Invalid(format!("the module is truncated in the instruction at byte {}", position * 4)),
            })?;
            position = instruction.end();
            if open_function.is_none() {
                module.index(instruction)?;
                open_function = instruction.is(Op::Function).then_some(instruction.position);
            } else if instruction.is(Op::FunctionEnd) {
                open_function = None;
            } else if instruction.is(Op::ConstantFunctionPointerINTEL) {
                module.index(instruction)?;
            }
        }
        if let Some(start) = open_function {
            return Err(Error::Invalid(format!("the module is truncated in the function at byte {}", start * 4)));
        }
        module.words = words;
        let is_function = |id| module.definition(id).is_ok_and(|definition| definition.is(Op::Function));
        if let Some(entry) = module.entry_points.iter().find(|entry| !is_function(entry.function)) {
            let (bytes, name) = (bytes.len(), &entry.name);
            return Err(Error::Invalid(format!(
                "the module ends at byte {bytes} without the code of the kernel {name}"
            )));
        }
        Ok(module)
    }

    fn index(&mut self, instruction: Instruction) -> Result<()> {
        let position = instruction.position as u32;
        self.has_unknown_instructions |= instruction.op().is_none();
        let Some(op) = instruction.op() else { return Ok(()) };
        match op {
            Op::Capability => self.is_esimd |= instruction.word(0)? == grammar::Capability::VectorComputeINTEL as u32,
            Op::Source => self.is_opencl_c = instruction.get(0) == Some(grammar::SourceLanguage::OpenCL_C as u32),
            Op::Name => drop(self.names.insert(instruction.word(0)?, position)),
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                self.decorations.entry(instruction.word(0)?).or_default().push(position);
            }
            Op::GroupDecorate => {
                let group = self.decorations.get(&instruction.word(0)?).cloned().unwrap_or_default();
                for &target in instruction.rest(1) {
                    // Groups that decorate each other would otherwise double with each instruction.
                    self.decorations.entry(target).or_default().extend(group.iter().copied().take(64));
                }
            }
            Op::EntryPoint => {
                self.entry_points.push(EntryPoint { name: instruction.string(2).0, function: instruction.word(1)? });
            }
            Op::ExecutionMode | Op::ExecutionModeId => self.modes.push(position),
            Op::ExtInstImport => self.sets.push((instruction.word(0)?, InstructionSet::named(instruction.string(1).0))),
            Op::MemoryModel if instruction.word(0)? != grammar::AddressingModel::Physical64 as u32 => {
                return Err(Error::Unsupported("only modules with 64-bit physical addresses are supported".into()));
            }
            Op::String => self.define(instruction, 0)?,
            Op::Function => {
                self.functions.push(instruction.word(1)?);
                self.define(instruction, 1)?;
            }
            Op::Variable | Op::UntypedVariableKHR => {
                self.variables.push(instruction.word(1)?);
                self.define(instruction, 1)?;
            }
            Op::ConstantFunctionPointerINTEL => {
                self.addressed_functions.push(instruction.word(2)?);
                self.define(instruction, 1)?;
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                if let Some(variable) = crate::records::described_variable(instruction) {
                    self.variable_records.insert(variable, instruction.word(1)?);
                }
                self.define(instruction, 1)?;
            }
            Op::TypeForwardPointer
            | Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL => {}
            Op::Undef | Op::AsmINTEL => self.define(instruction, 1)?,
            _ if op.is_type() => self.define(instruction, 0)?,
            _ if op.is_constant() => self.define(instruction, 1)?,
            _ => self.has_unknown_instructions |= !defines_nothing_usable(op),
        }
        Ok(())
    }

    fn define(&mut self, instruction: Instruction, operand: usize) -> Result<()> {
        let id = instruction.word(operand)?;
        if id >= MAX_IDS {
            return Err(Error::Unsupported(format!("{instruction} defines the id {id}, which is too large")));
        }
        if self.definitions.len() <= id as usize {
            self.definitions.resize(id as usize + 1, 0);
        }
        self.definitions[id as usize] = instruction.position as u32;
        Ok(())
    }

    fn at(&self, position: u32) -> Option<Instruction<'_>> {
        Instruction::at(&self.words, position as usize)
    }

    /// Every id that has a [`Module::definition`] is below this.
    pub fn bound(&self) -> u32 {
        self.definitions.len() as u32
    }

    /// What defines a type, a constant, a string, a debug record, a function or a variable outside functions.
    pub fn find(&self, id: Id) -> Option<Instruction<'_>> {
        self.at(*self.definitions.get(id as usize).filter(|&&position| position != 0)?)
    }

    /// [`Module::find`] for an id that has to be there.
    pub fn definition(&self, id: Id) -> Result<Instruction<'_>> {
        let error = if self.has_unknown_instructions { Error::Unsupported } else { Error::Invalid };
        self.find(id).ok_or_else(|| error(format!("the id {id} is used, but no known instruction defines it")))
    }

    /// The instructions that follow one.
    pub fn after(&self, instruction: Instruction) -> Instructions<'_> {
        Instructions { words: &self.words, position: instruction.end() }
    }

    /// The parameters and the blocks of a function.
    pub fn body(&self, function: Id) -> impl Iterator<Item = Instruction<'_>> + Clone {
        let start = self.find(function).filter(|definition| definition.is(Op::Function));
        start.into_iter().flat_map(|start| self.after(start)).take_while(|instruction| !instruction.is(Op::FunctionEnd))
    }

    /// The members of a struct type or a composite constant, with those that did not fit into one instruction.
    pub fn members(&self, composite: Instruction, first: usize) -> Vec<Id> {
        const CONTINUATIONS: [Op; 4] = [
            Op::TypeStructContinuedINTEL,
            Op::ConstantCompositeContinuedINTEL,
            Op::SpecConstantCompositeContinuedINTEL,
            Op::CompositeConstructContinuedINTEL,
        ];
        let more = self.after(composite).take_while(|next| CONTINUATIONS.iter().any(|&op| next.is(op)));
        composite.rest(first).iter().chain(more.flat_map(|next| next.operands)).copied().collect()
    }

    /// What `OpName` calls an id, unless that is empty.
    pub fn name(&self, id: Id) -> Option<String> {
        Some(self.at(*self.names.get(&id)?)?.string(1).0).filter(|name| !name.is_empty())
    }

    /// The decorations of one kind, whose own operands start at index 2.
    fn decorations_numbered(&self, id: Id, kind: u32) -> impl Iterator<Item = Instruction<'_>> {
        let all = self.decorations.get(&id).into_iter().flatten().filter_map(|&position| self.at(position));
        all.filter(move |decoration| decoration.get(1) == Some(kind))
    }

    /// The first operand of each decoration of that kind, or zero where it has none.
    pub fn decorations(&self, id: Id, kind: Decoration) -> impl Iterator<Item = u32> {
        self.decorations_numbered(id, kind as u32).map(|decoration| decoration.get(2).unwrap_or(0))
    }

    /// The first of [`Module::decorations`].
    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decorations(id, kind).next()
    }

    /// Nothing for what is the module's own.
    pub fn linkage(&self, id: Id) -> Option<Linkage> {
        let decoration = self.decorations_numbered(id, Decoration::LinkageAttributes as u32).next()?;
        let (name, next) = decoration.string(2);
        Some(Linkage { name, imported: decoration.get(next) == Some(LinkageType::Import as u32) })
    }

    /// The texts that the source has attached to an id.
    pub fn annotations(&self, id: Id) -> impl Iterator<Item = String> {
        self.decorations_numbered(id, Decoration::UserSemantic as u32).map(|decoration| decoration.string(2).0)
    }

    /// The name by which the host reads and writes a variable.
    pub fn host_name(&self, id: Id) -> Option<String> {
        let kinds = [DRAFT_HOST_ACCESS, Decoration::HostAccessINTEL as u32];
        Some(kinds.into_iter().find_map(|kind| self.decorations_numbered(id, kind).next())?.string(3).0)
    }

    /// The operands of an entry point's mode.
    pub fn execution_mode(&self, function: Id, mode: ExecutionMode) -> Option<&[u32]> {
        self.execution_modes(function, mode).next()
    }

    /// The same for a mode that can be given several times.
    pub fn execution_modes(&self, function: Id, mode: ExecutionMode) -> impl Iterator<Item = &[u32]> {
        let modes = self.modes.iter().filter_map(|&position| self.at(position));
        modes.filter(move |found| found.operands.starts_with(&[function, mode as u32])).map(|found| found.rest(2))
    }

    /// What an `OpExtInstImport` has imported.
    pub fn instruction_set(&self, id: Id) -> Option<&InstructionSet> {
        self.sets.iter().find(|(set, _)| *set == id).map(|(_, set)| set)
    }
}

impl InstructionSet {
    fn named(name: String) -> Self {
        match name.as_str() {
            "OpenCL.std" => Self::OpenCl,
            "OpenCL.DebugInfo.100" | "SPIRV.debug" => Self::OpenClDebug,
            "NonSemantic.Shader.DebugInfo.100" => Self::ShaderDebug100,
            "NonSemantic.Shader.DebugInfo.200" => Self::ShaderDebug200,
            other if other.starts_with("NonSemantic.") || other == "DebugInfo" => Self::NonSemantic,
            _ => Self::Unknown(name),
        }
    }
}

/// Whether an instruction outside functions is known to give no id that code may use as a type or a value.
fn defines_nothing_usable(op: Op) -> bool {
    use Op::*;
    matches!(op, Nop | Extension | MemoryModel | ModuleProcessed)
        || matches!(op, SourceContinued | SourceExtension | MemberName | Line | NoLine)
        || matches!(op, MemberDecorate | MemberDecorateString | DecorationGroup | GroupMemberDecorate)
}

fn words_of(bytes: &[u8]) -> Result<Vec<u32>> {
    let (whole, left) = bytes.as_chunks::<4>();
    let mut words: Vec<u32> = whole.iter().map(|word| u32::from_le_bytes(*word)).collect();
    if words.first() == Some(&MAGIC.swap_bytes()) {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    if words.first() != Some(&MAGIC) {
        return Err(Error::Invalid("the module does not start with SPIR-V's magic number".into()));
    }
    if words.len() <= HEADER_WORDS || !left.is_empty() {
        return Err(Error::Invalid(format!("the module is truncated at byte {}", bytes.len())));
    }
    if u32::try_from(bytes.len()).is_err() {
        return Err(Error::Unsupported("the module is larger than 4 GiB".into()));
    }
    Ok(words)
}
