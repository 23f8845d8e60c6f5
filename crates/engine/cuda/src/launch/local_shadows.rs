//! When local memory needs no shadow, which would double its traffic and make every value from it a suspect.
//!
//! A read of local memory meets unwritten bits only if nothing has been stored there, or if such bits have been. The
//! first is ruled out by a group or a launch that has made the same accesses and read nothing unwritten. The second is
//! ruled out by induction, if no store to local memory can carry such bits as long as no load from it does.

use cache::Key;
use engine_shared::compiling::compiling;
use engine_shared::verdicts::Case;
use ir::{Access, Site};

use super::memories::Memories;
use super::variant;
use crate::kernel::History;
use crate::proofs::Proofs;
use crate::run::Run;

/// Stands for all that decides a launch's accesses to local memory, if that is known beforehand.
pub fn premises(run: Run, case: &Case) -> Option<Key> {
    Some(case.premises_of(run.local_accesses().collect())?.with(&run.launch.checks))
}

/// Whether unwritten bits can come to local memory from elsewhere.
pub fn may_get_unwritten(run: Run, history: &mut History, memories: &mut Memories, proofs: &Proofs) -> bool {
    let has_shadows = std::mem::replace(&mut memories.local_shadows, false);
    let is_local = |access: &Access| memories.all.iter().any(|it| it.is_local() && it.is_reached_by(run, access));
    let carries = |sites: Vec<Site>| memories.carriers(run, &sites).any(is_local);
    let without = variant::describe(run, memories, proofs, false, true);
    let answer = *history.carries_to_local.entry(without).or_insert_with_key(|variant| {
        compiling(|| codegen_ptx::sites_of(&run.kernel.prepared, variant)).flatten().map_or(true, carries)
    });
    memories.local_shadows = has_shadows;
    answer
}
