//! Links a kernel with the device's routines, optimises it and writes PTX.

use llvm::{Effort, Machine, Module, Opcode};
use passes::Dump;

use crate::symbols::KERNEL_SYMBOL;

static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.bc"));
/// It is empty in a build without libclc.
pub(crate) static MATH: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/math.bc"));

/// The architecture that PTX is written for. The driver compiles it for the GPU at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target(u32);

impl Target {
    /// Before Volta, the lanes of a warp cannot wait for each other.
    pub const OLDEST: Target = Target(70);
    /// Later GPUs run its PTX.
    pub const NEWEST: Target = Target(90);

    /// `capability` is 90 for an H100.
    pub fn of(capability: u32) -> Option<Target> {
        [Target::NEWEST, Target(80), Target(75), Target::OLDEST].into_iter().find(|target| capability >= target.0)
    }

    pub(crate) fn ptx(self, mut module: Module, needs_math: bool, dump: &Dump) -> Result<String, llvm::Error> {
        let machine = Machine::nvptx(&format!("sm_{}", self.0), "+ptx78", Effort::Aggressive)?;
        machine.adopt(&mut module);
        module.link(module.parse_beside(RUNTIME)?)?;
        if needs_math {
            let math = module.parse_beside(MATH)?;
            saturate_conversions(&math);
            module.link(math)?;
        }
        for function in module.functions() {
            function.remove_target_attribute("target-cpu");
            function.remove_target_attribute("target-features");
            if function.name() != KERNEL_SYMBOL {
                function.make_internal();
            }
        }
        machine.optimise(&mut module, "globaldce,always-inline,default<O3>")?;
        dump.write("optimised.ll", || module.to_string());
        let ptx = machine.assembly(module)?;
        dump.write("ptx", || &ptx);
        Ok(ptx)
    }
}

/// libclc indexes tables by conversions that are undefined for large values and for NaN.
fn saturate_conversions(math: &Module) {
    for conversion in math.functions().into_iter().flat_map(llvm::Value::instructions).collect::<Vec<_>>() {
        let name = match conversion.opcode() {
            Some(Opcode::LLVMFPToSI) => "fptosi.sat",
            Some(Opcode::LLVMFPToUI) => "fptoui.sat",
            _ => continue,
        };
        let (ty, float) = (conversion.ty(), conversion.operand(0));
        math.replace(conversion, math.before(conversion).intrinsic(name, &[ty, float.ty()], ty, &[float]));
    }
}
