//! Reads a kernel from text.

use smallvec::smallvec;

use super::grammar::Line;
use super::syntax::{Names, Parser, Spelling, Syntax};
use crate::{Block, Function, Instruction, Kernel, Location, LocationId, Op, Phi, Type, Value};

/// Why a text is no kernel.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Error {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub message: String,
}

/// A kernel with what its text said besides.
#[derive(Clone, Debug, Default)]
pub struct Parsed {
    /// It has not been verified.
    pub kernel: Kernel,
    /// For each function. Names that are only numbers are not kept.
    pub names: Vec<Names>,
}

/// Reads what a [`super::Listing`] shows. Constants that stand as operands are defined at the start of their function.
/// With the name of its `file`, code that has no location gets its own line as one.
pub fn parse(text: &str, file: Option<&str>) -> Result<Parsed, Error> {
    let mut reader = Reader::default();
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let function = reader.parsed.kernel.name.clone();
        reader.here =
            file.map(|file| Location { function, file: file.into(), line: line as u32, column: 1, inlined_at: None });
        reader.line(text).map_err(|message| Error { line, message })?;
    }
    reader.end_block().map_err(|message| Error { line: text.lines().count(), message })?;
    reader.end_function();
    let kernel = &mut reader.parsed.kernel;
    let ends = kernel.parameters.iter().map(|parameter| parameter.offset.saturating_add(parameter.size));
    kernel.argument_bytes = ends.fold(kernel.argument_bytes, u32::max);
    Ok(reader.parsed)
}

#[derive(Default)]
struct Reader<'t> {
    parser: Parser<'t>,
    parsed: Parsed,
    /// The type of each value that the last function has defined so far.
    types: Vec<(Value, Type)>,
    /// The last block, until it has its terminator.
    open: Option<Block>,
    /// The line that is being read, if it may stand as a location.
    here: Option<Location>,
}

fn expect_next<T>(table: &[T], number: u32) -> Result<(), String> {
    let next = table.len();
    if number as usize == next {
        Ok(())
    } else {
        Err(format!("expected number {next}, since they are numbered in order"))
    }
}

fn append<T>(table: &mut Vec<T>, number: u32, entry: T) -> Result<(), String> {
    expect_next(table, number).map(|()| table.push(entry))
}

impl<'t> Reader<'t> {
    fn line(&mut self, text: &'t str) -> Result<(), String> {
        self.parser.begin(text);
        if self.parser.is_done() {
            return Ok(());
        }
        // The parameters of a function are the first of its values.
        if text.trim_start().starts_with("function") {
            self.end_block()?;
            self.end_function();
        }
        let defined = |parser: &mut Parser| Some(parser.repeated()).filter(|_| parser.token("=").is_some());
        let results: Vec<(Value, Type)> = self.parser.attempt(defined).unwrap_or_default();
        let Some(line) = Line::parse(&mut self.parser).filter(|_| self.parser.is_done()) else {
            return Err(self
                .parser
                .obstacle()
                .map_or("the line ends too early".into(), |it| format!("unexpected `{it}`")));
        };
        self.types.extend(&results);
        self.add(line, results.iter().map(|(value, _)| *value).collect())
    }

    fn add(&mut self, line: Line, results: Vec<Value>) -> Result<(), String> {
        let kernel = &mut self.parsed.kernel;
        match (line, &results[..]) {
            (Line::Phi(incoming), &[result]) => match self.block()? {
                Block { phis, instructions, .. } if instructions.is_empty() => phis.push(Phi { result, incoming }),
                _ => return Err("a phi after an instruction".into()),
            },
            (Line::Instruction { op, nsw, location }, _) => {
                let location = location.or_else(|| self.locate());
                self.block()?.instructions.push(Instruction { op, results: results[..].into(), location });
                self.function()?.no_signed_wrap.extend(results.iter().filter(|_| nsw));
            }
            (Line::Phi(_), _) | (_, [_, ..]) => return Err("the wrong number of results".into()),
            (Line::Terminator(terminator, location), _) => {
                let location = location.or_else(|| self.locate());
                let block = Block { terminator, location, ..std::mem::take(self.block()?) };
                self.function()?.blocks.push(block);
                self.open = None;
            }
            (Line::Label(id), _) => {
                self.end_block()?;
                expect_next(&self.function()?.blocks, id.0)?;
                self.open = Some(Block::default());
            }
            (Line::Function { id, name, parameters, returns, frame, address }, _) => {
                self.types.extend(&parameters);
                let (name, parameters) =
                    (name.unwrap_or_default(), parameters.iter().map(|(value, _)| *value).collect());
                let function = Function { name, address, parameters, returns, frame, ..Function::default() };
                append(&mut kernel.functions, id.0, function)?;
            }
            (
                Line::Kernel {
                    name,
                    argument_bytes,
                    global_addresses,
                    group_size,
                    sub_group_size,
                    large_registers,
                    matrix_units,
                    blocks_2d,
                },
                _,
            ) => {
                (kernel.large_registers, kernel.matrix_units, kernel.blocks_2d) =
                    (large_registers, matrix_units, blocks_2d);
                (kernel.name, kernel.argument_bytes, kernel.global_addresses) =
                    (name, argument_bytes, global_addresses);
                (kernel.required_group_size, kernel.required_sub_group_size) = (group_size, sub_group_size);
            }
            (Line::Parameter(parameter), _) => kernel.parameters.push(parameter),
            (Line::PointerName(name), _) => kernel.pointer_names.push(name),
            (Line::StridedArray(array), _) => kernel.strided_arrays.push(array),
            (Line::Variable(id, variable), _) => append(&mut kernel.variables, id.0, variable)?,
            (Line::Global(id, global), _) => append(&mut kernel.globals, id.0, global)?,
            (Line::Location(id, location), _) => append(&mut kernel.locations, id.0, location)?,
            (Line::Access(id, access), _) => append(&mut kernel.accesses, id, access)?,
            (Line::Site(id, site), _) => append(&mut kernel.sites, id, site)?,
        }
        Ok(())
    }

    fn locate(&mut self) -> Option<LocationId> {
        let locations = &mut self.parsed.kernel.locations;
        locations.push(self.here.take()?);
        Some(LocationId(locations.len() as u32 - 1))
    }

    fn function(&mut self) -> Result<&mut Function, &'static str> {
        self.parsed.kernel.functions.last_mut().ok_or("this belongs in a function")
    }

    fn block(&mut self) -> Result<&mut Block, &'static str> {
        self.open.as_mut().ok_or("this belongs in a block, after a label such as `b0:`")
    }

    fn end_block(&self) -> Result<(), String> {
        self.open.as_ref().map_or(Ok(()), |_| Err("the block before has no terminator".into()))
    }

    fn end_function(&mut self) {
        let spellings = std::mem::take(&mut self.parser.values).spellings;
        let Some(function) = self.parsed.kernel.functions.last_mut() else { return };
        // The verifier tells of a value that nothing defines.
        function.types = vec![Type::I32; spellings.len()];
        self.types.drain(..).for_each(|(value, ty)| function.types[value.index()] = ty);
        let (mut names, mut constants) = (Names::default(), Vec::new());
        for (value, spelling) in (0..).map(Value).zip(spellings) {
            match spelling {
                Spelling::Name(name) if name.parse::<u32>().is_err() => drop(names.insert(value, name.into())),
                Spelling::Name(_) => {}
                Spelling::Constant(ty, bits) => {
                    function.types[value.index()] = ty;
                    constants.push(Instruction { op: Op::Constant(bits), results: smallvec![value], location: None });
                }
            }
        }
        if let Some(entry) = function.blocks.first_mut() {
            entry.instructions.splice(0..0, constants);
        }
        self.parsed.names.push(names);
    }
}
