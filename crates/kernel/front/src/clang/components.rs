//! clang assigns to some components of a vector by loading it, changing it and storing all of it. Neither that read
//! nor the writes of the other components are the program's, so they must not be checked.

use llvm::{Opcode, Value};

use super::instructions::Copier;
use crate::subscripts::component;

/// The most instructions between the load and the store.
const MOST_STEPS: usize = 2;

/// Such a load and its store.
pub struct PartialStore<'m> {
    pub load: Value<'m>,
    pub store: Value<'m>,
    changed: Changed<'m>,
}

enum Changed<'m> {
    One(Value<'m>),
    Several(Vec<u32>),
}

impl<'m> PartialStore<'m> {
    pub fn of(store: Value<'m>) -> Option<PartialStore<'m>> {
        let vector =
            store.is(Opcode::LLVMStore).then(|| store.operand(0)).filter(|it| store.previous() == Some(*it))?;
        let rearranges = |it: &Value| it.is(Opcode::LLVMShuffleVector) || it.is(Opcode::LLVMInsertElement);
        let before = std::iter::successors(Some(vector).filter(rearranges), |it| it.previous());
        let load = before.take(MOST_STEPS + 1).find(|it| !rearranges(it))?;
        if !load.is(Opcode::LLVMLoad) || load.ty() != vector.ty() || load.address() != store.address() {
            return None;
        }
        let (count, keeps) = (vector.ty().lanes()? as usize, vector.operand(0) == load);
        if load.users().count() != usize::from(keeps) {
            return None;
        }
        if vector.is(Opcode::LLVMInsertElement) {
            return keeps.then(|| PartialStore { load, store, changed: Changed::One(vector.operand(2)) });
        }
        let mut changed = Vec::new();
        for (index, source) in vector.mask().enumerate() {
            match source? {
                source if !keeps || source >= count => changed.push(index as u32),
                source if source == index => {}
                _ => return None,
            }
        }
        Some(PartialStore { load, store, changed: Changed::Several(changed) })
    }

    /// Stores the changed components one by one.
    pub fn copy(&self, copier: &mut Copier<'_, 'm>) -> Option<()> {
        let (b, vector, address) =
            (copier.b, copier.value(self.store.operand(0))?, copier.value(self.store.address())?);
        let indices = match &self.changed {
            Changed::One(index) => vec![component(b, vector, copier.value(*index)?)],
            Changed::Several(indices) => indices.iter().map(|index| b.i32(*index)).collect(),
        };
        for index in indices {
            let part = b.lane(vector, index);
            b.store(part, b.index(part.ty(), address, &[index])).aligned(1).set_volatile(self.store.is_volatile());
        }
        Some(())
    }
}
