//! Variables in global, constant and local memory.

use std::fmt::Write;

use super::metadata::Metadata;
use super::{Linked, words};
use crate::form::{Declaration, Form, Meaning};
use crate::llvm::{Module, Shape, Value};
use crate::{Result, unsupported};

/// All but what LLVM has to read from its definition, which is kept under another name.
pub struct Variable {
    symbol: String,
    name: Option<String>,
    declared: Option<ir::Location>,
    align: u32,
    read_only: bool,
}

impl Linked {
    pub(super) fn add_variable(&mut self, line: &str, metadata: &Metadata) -> Result<()> {
        let Some(symbol) = words::symbol(line).filter(|symbol| !symbol.starts_with("llvm.")) else { return Ok(()) };
        let found = [" constant ", " global "].into_iter().filter_map(|word| Some((line.find(word)?, word))).min();
        let Some((at, keyword)) = found else { return Ok(()) };
        let (linkage, definition) = (&line[line.find('=').unwrap_or(0)..at], &line[at + keyword.len()..]);
        if linkage.contains("external") {
            self.imports.push((symbol.to_owned(), None));
            return Ok(());
        }
        if !self.define(symbol, linkage.contains("common") || linkage.contains("weak"))? {
            return Ok(());
        }
        let value = words::list(definition).0.first().copied().unwrap_or_default();
        let _ = writeln!(
            self.text,
            "@\"{symbol}\" = external global [0 x i8]\n@\"{symbol}.initial\" = internal constant {value}"
        );
        let node = words::word_after(definition, "!dbg").and_then(|expression| metadata.field(expression, "var"));
        let (name, declared) =
            (node.and_then(|node| metadata.name(node)), node.and_then(|node| metadata.location(node, 0)));
        let align = words::word_after(definition, "align").and_then(|align| align.parse().ok()).unwrap_or(1);
        let meaning = if linkage.contains(words::LOCAL) {
            self.local_variables.extend(node.map(|node| (format!("@\"{symbol}\""), node.to_owned())));
            self.declarations.push(Declaration { name, size: 0, align, declared, is_closure: false });
            Meaning::Local(self.declarations.len() - 1)
        } else {
            self.variables.push(Variable {
                symbol: symbol.into(),
                name,
                declared,
                align,
                read_only: keyword == " constant ",
            });
            Meaning::Global(ir::GlobalId(self.variables.len() as u32 - 1))
        };
        self.meanings.insert(symbol.into(), meaning);
        Ok(())
    }
}

/// Gives the form its globals, and its local variables their sizes.
pub fn read(variables: &[Variable], form: &mut Form) -> Result<()> {
    let initial = |module: &Module, symbol: &str| module.initializer(&format!("{symbol}.initial"));
    for (symbol, meaning) in &form.meanings {
        if let (Meaning::Local(number), Some(value)) = (meaning, initial(&form.module, symbol)) {
            form.declarations[*number].size = form.module.size_of(value.ty());
        }
    }
    for Variable { symbol, name, declared, align, read_only } in variables {
        let Some(value) = initial(&form.module, symbol) else { return unsupported(format!("the variable {symbol}")) };
        let mut global = ir::Global {
            key: symbol.clone(),
            name: name.clone(),
            read_only: *read_only,
            size: form.module.size_of(value.ty()),
            align: *align,
            initial: Vec::new(),
            relocations: Vec::new(),
            declared: None,
        };
        write(form, value, 0, &mut global)?;
        form.kernel.globals.push(global);
        form.globals_declared.push(declared.clone());
    }
    Ok(())
}

fn write(form: &Form, value: Value, offset: u64, global: &mut ir::Global) -> Result<()> {
    let (module, ty) = (&form.module, value.ty());
    if value.is_zero_or_undefined() {
        return Ok(());
    }
    let bits = match ty.shape() {
        Shape::Scalar(ir::Type::Pointer) => {
            let (origin, distance) = module.origin(value);
            let (Some(Meaning::Global(id)), Some(distance)) = (form.meaning(origin), distance) else {
                return unsupported(format!("the initial value `{value}`"));
            };
            global.relocations.push(ir::Relocation { offset, pointee: *id });
            distance
        }
        Shape::Scalar(_) if let Some(words) = module.words_of(value) => words[0],
        Shape::Vector(..) | Shape::Array(..) | Shape::Struct(_) => {
            for (index, element) in (0..).map_while(|index| Some((u64::from(index), value.element(index)?))) {
                let at = module.member_of(ty, index).map_or(index * module.size_of(element.ty()), |(at, _)| at);
                write(form, element, offset + at, global)?;
            }
            return Ok(());
        }
        _ => return unsupported(format!("the initial value `{value}`")),
    };
    global.initial.resize(offset as usize, 0);
    global.initial.extend(bits.to_le_bytes().iter().take(module.size_of(ty) as usize));
    Ok(())
}
