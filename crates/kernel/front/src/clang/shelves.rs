//! A program's bitcode, cut into ever smaller parts as its kernels are asked for.
//!
//! Reading the whole program for each of its kernels would take time with the square of their number.

use std::sync::OnceLock;

use llvm::Module;

use crate::error::Result;

const PARTS: usize = 8;

/// The code that some kernels reach.
pub struct Shelf {
    bitcode: Vec<u8>,
    /// Each for a run of those kernels.
    parts: [OnceLock<Box<Shelf>>; PARTS],
}

impl Shelf {
    pub fn of(module: &Module) -> Shelf {
        Shelf { bitcode: module.bitcode(), parts: Default::default() }
    }

    /// A module that has the kernel with that number, and few others. `symbols` are those of all on this shelf.
    pub fn module_with(&self, symbols: &[&str], number: usize) -> Result<Module> {
        if symbols.len() <= PARTS {
            return Ok(Module::parse(&self.bitcode)?);
        }
        let each = symbols.len().div_ceil(PARTS);
        let (part, own) = (&self.parts[number / each], symbols.chunks(each).nth(number / each).unwrap_or_default());
        let shelf = match part.get() {
            Some(shelf) => shelf,
            None => {
                let mut module = Module::parse(&self.bitcode)?;
                own.iter().filter_map(|symbol| module.function(symbol)).for_each(|kernel| kernel.make_external());
                module.run("globaldce")?;
                own.iter().filter_map(|symbol| module.function(symbol)).for_each(|kernel| _ = kernel.make_internal());
                part.get_or_init(|| Shelf::of(&module).into())
            }
        };
        shelf.module_with(own, number % each)
    }
}
