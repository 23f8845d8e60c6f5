//! The initial values of variables in global and constant memory.

use llvm::{Shape, Value};

use super::linker::{Linker, declared_at};
use crate::error::{Result, unsupported};
use crate::form::Meaning;

impl<'m> Linker<'m> {
    /// Each with the place where it is declared.
    pub fn globals(&self) -> Result<(Vec<ir::Global>, Vec<Option<ir::Location>>)> {
        let read = |variable: &Value<'m>| {
            let (source, key) = (variable.description(), self.addresses[variable].name().to_owned());
            let Some(value) = variable.initializer() else { return unsupported(format!("the variable {key}")) };
            let mut global = ir::Global {
                key,
                name: source.and_then(llvm::Node::name),
                read_only: variable.is_read_only(),
                size: self.module.size_of(value.ty()),
                align: variable.align(),
                initial: Vec::new(),
                relocations: Vec::new(),
                declared: None,
            };
            self.write(value, 0, &mut global)?;
            Ok((global, source.and_then(|source| declared_at(source, 0))))
        };
        self.variables.iter().map(read).collect()
    }

    fn write(&self, value: Value<'m>, offset: u64, global: &mut ir::Global) -> Result<()> {
        let (module, ty) = (self.module, value.ty());
        if value.is_zero_or_undefined() {
            return Ok(());
        }
        let bits = match ty.shape() {
            Shape::Scalar(ir::Type::Pointer) => {
                let (origin, distance) = module.origin(value);
                let meaning = self.addresses.get(&origin).and_then(|address| self.symbols.meanings.get(address.name()));
                match (meaning, distance) {
                    (Some(Meaning::Global(id)), Some(distance)) => {
                        global.relocations.push(ir::Relocation { offset, pointee: *id });
                        distance
                    }
                    (_, Some(distance)) if origin.is_zero() => distance,
                    _ => return unsupported(format!("the initial value `{value}`")),
                }
            }
            Shape::Scalar(_) if let Some(words) = module.words_of(value) => words[0],
            Shape::Vector(..) | Shape::Array(..) | Shape::Struct(_) => {
                for (index, element) in (0..).map_while(|index| Some((u64::from(index), value.element(index)?))) {
                    let at = module.member_of(ty, index).map_or(index * module.size_of(element.ty()), |(at, _)| at);
                    self.write(element, offset + at, global)?;
                }
                return Ok(());
            }
            _ => return unsupported(format!("the initial value `{value}`")),
        };
        global.initial.resize(offset as usize, 0);
        global.initial.extend(bits.to_le_bytes().iter().take(module.size_of(ty) as usize));
        Ok(())
    }
}
