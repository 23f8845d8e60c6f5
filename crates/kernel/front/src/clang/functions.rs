//! The functions of a unit, and their private variables.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::metadata::Metadata;
use super::{Linked, components, signature, words};
use crate::Result;
use crate::form::{DESCRIBE, Declaration, Form, Meaning};
use crate::llvm::Opcode;

/// Stands for the size of a copy's destination, which only LLVM knows.
const WHOLE: i64 = -1;

/// Newer versions of clang put the body of a kernel into a function whose name starts so.
pub const KERNEL_BODY: &str = "__clang_ocl_kern_imp_";

/// The parts of a `define` or `declare` line.
pub struct Header<'a> {
    pub result: &'a str,
    pub name: &'a str,
    pub parameters: Vec<&'a str>,
}

impl Header<'_> {
    pub fn of(line: &str) -> Option<Header<'_>> {
        let (before, after) = line.split_once('@')?;
        let before = before.trim_end();
        let start =
            if before.ends_with(['>', '}', ']']) { before.find(['<', '{', '['])? } else { before.rfind(' ')? };
        let parameters = words::list(after.split_once('(')?.1).0;
        Some(Header { result: before[start..].trim(), name: words::symbol(line)?, parameters })
    }
}

/// What a parameter points to, if the callee gets a copy of that.
pub fn by_value(parameter: &str) -> Option<&str> {
    words::list(parameter.split_once("byval(")?.1).0.first().copied()
}

/// The address, the variable and the location of a line that declares a variable to debuggers.
fn declared(line: &str) -> Option<[&str; 3]> {
    let (_, rest) = line.split_once("#dbg_declare(").or_else(|| line.split_once("@llvm.dbg.declare("))?;
    let nodes = || words::tokens(rest).filter(|token| token.starts_with('!'));
    Some([words::tokens(rest).find(|token| token.starts_with('%'))?, nodes().next()?, nodes().last()?])
}

fn copy(to: &str, from: &str) -> String {
    format!("call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {from}, i64 {WHOLE}, i1 false)")
}

impl Linked {
    pub(super) fn add_function(&mut self, line: &str, body: &[String], metadata: &Metadata) -> Result<()> {
        let Some(header) = Header::of(line) else { return Ok(()) };
        let may_repeat =
            words::tokens(line).any(|word| ["available_externally", "linkonce_odr", "weak"].contains(&word));
        if !self.define(header.name, may_repeat)? {
            return Ok(());
        }
        if line.contains(" spir_kernel ") {
            self.kernels.push(signature::Kernel::new(&header, line, metadata));
        }
        // A kernel that only passes its arguments on would be a frame that the source does not have.
        let implementation = format!("@{KERNEL_BODY}{}(", header.name);
        let is_wrapper = line.contains(" spir_kernel ") && body.iter().any(|line| line.contains(&implementation));
        let without_place =
            |line: &String| line.split(", !dbg").next().filter(|line| !line.contains("#dbg_")).map(Into::into);
        let placeless: Option<Vec<String>> = is_wrapper.then(|| body.iter().filter_map(without_place).collect());
        let body = placeless.as_deref().unwrap_or(body);
        let address = self.defined.len() as u32;
        self.meanings.insert(header.name.into(), Meaning::Function { name: header.name.into(), address });

        let mut numbers = FxHashMap::default();
        for [address, variable, location] in body.iter().filter_map(|line| declared(line)) {
            let column = metadata.field(location, "column").and_then(|column| column.parse().ok()).unwrap_or(0);
            let (name, declared) = (metadata.name(variable), metadata.location(variable, column));
            numbers.insert(address, self.declarations.len());
            self.declarations.push(Declaration { name, size: 0, align: 1, declared, is_closure: false });
        }
        let allocas = body.iter().filter_map(|line| line.trim().split_once(" = alloca "));
        let mut types: FxHashMap<&str, &str> = allocas.map(|(name, rest)| (name, words::split_type(rest).0)).collect();
        let mut copied = Vec::new();
        let mut parameters = Vec::new();
        for (index, parameter) in header.parameters.iter().enumerate() {
            let name = words::tokens(parameter).last().unwrap_or_default();
            match by_value(parameter) {
                Some(ty) => {
                    copied.push((name, index, words::word_after(parameter, "align").unwrap_or("1")));
                    types.insert(name, ty);
                    parameters.push(format!("ptr %passed.{index}"));
                }
                None => parameters.push(format!("{} {name}", words::split_type(parameter).0)),
            }
        }
        numbers.retain(|address, _| types.contains_key(address));
        let renamed =
            |token: &str| numbers.get(token).map_or_else(|| token.to_owned(), |number| format!("%v{number}."));

        let scope = words::word_after(line, "!dbg")
            .filter(|_| !is_wrapper)
            .map(|scope| format!("!dbg {scope}"))
            .unwrap_or_default();
        let mut text =
            format!("define internal {} @\"{}\"({}) {scope} {{\n", header.result, header.name, parameters.join(", "));
        let is_own =
            |(_, node): &mut (String, String)| metadata.field(node, "scope") == words::word_after(line, "!dbg");
        let mut local_variables: Vec<_> = self.local_variables.extract_if(.., is_own).collect();
        let places = || body.iter().filter_map(|line| words::word_after(line, "!dbg")).collect::<Vec<_>>();
        for (position, line) in
            components::narrow_stores(body, |address| types.contains_key(address)).iter().enumerate()
        {
            if let Some([address, variable, location]) = declared(line) {
                if let Some(number) = numbers.get(address).filter(|_| metadata.field(variable, "arg").is_none()) {
                    let (marker, address, ty) = (format!("unwritten.{number}"), renamed(address), types[address]);
                    let _ = writeln!(self.text, "@{marker} = external global [0 x i8]");
                    let _ = match ty.starts_with(['[', '%', '{']) || ty.starts_with("<{") {
                        true => writeln!(text, "  {}, !dbg {location}", copy(&address, &format!("@{marker}"))),
                        false => writeln!(
                            text,
                            "  %{marker} = load {ty}, ptr @{marker}, align 1\n  store {ty} %{marker}, ptr {address}"
                        ),
                    };
                    self.meanings.insert(marker, Meaning::Unwritten(*number));
                }
                let own = numbers.contains_key(address).then(|| (renamed(address), variable.to_owned()));
                for (address, variable) in local_variables.drain(..).chain(own) {
                    if let Some(index) =
                        self.descriptions.as_mut().and_then(|all| all.add(metadata, &variable, &places()))
                    {
                        let _ = writeln!(text, "  call void @{DESCRIBE}(ptr {address}, i32 {index}), !dbg {location}");
                    }
                }
            } else if !["#dbg_", "@llvm.dbg.", "@llvm.lifetime.", "@llvm.assume"].iter().any(|mark| line.contains(mark))
            {
                let line = by_value_dropped(line);
                text.push_str("  ");
                text.extend(words::tokens(&line).map(renamed));
                text.push('\n');
            }
            // After the label of the first block.
            for (name, index, align) in copied.iter().filter(|_| position == 0) {
                let (address, ty) = (renamed(name), types[name]);
                let _ = writeln!(
                    text,
                    "  {address} = alloca {ty}, align {align}\n  {}",
                    copy(&address, &format!("%passed.{index}"))
                );
            }
        }
        let _ = writeln!(self.text, "{text}}}");
        Ok(())
    }
}

/// Callees make their own copies.
fn by_value_dropped(line: &str) -> String {
    match line.split_once("byval(") {
        Some((before, after)) => format!("{before}{}", by_value_dropped(words::list(after).1)),
        None => line.to_owned(),
    }
}

pub fn fill_in_sizes(form: &mut Form) {
    let module = &form.module;
    for instruction in module.functions().into_iter().flat_map(|function| function.instructions()) {
        if instruction.is(Opcode::LLVMAlloca)
            && let Some((number, _)) = instruction.name().strip_prefix('v').and_then(|name| name.split_once('.'))
            && let Some(declaration) = number.parse().ok().and_then(|number: usize| form.declarations.get_mut(number))
        {
            (declaration.size, declaration.align) = (module.size_of(instruction.allocated_type()), instruction.align());
        } else if instruction.calls("llvm.memcpy")
            && instruction.operand(2).int() == Some(WHOLE)
            && instruction.operand(0).is(Opcode::LLVMAlloca)
        {
            instruction.set_operand(2, module.int(64, module.size_of(instruction.operand(0).allocated_type())));
        }
    }
}
