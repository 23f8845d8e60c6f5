//! What to do about a race in a `target` region, in OpenMP's terms.

use ir::Access;

use super::{Case, Subject};

impl Case<'_> {
    pub(super) fn is_in_target_region(&self) -> bool {
        quirks::libomptarget::is_kernel(&self.execution.kernel.prepared.kernel.name)
    }

    pub(super) fn directive_against_race(
        &self,
        accesses: [&Access; 2],
        subject: &Subject,
        across_teams: bool,
    ) -> String {
        if accesses.iter().any(|access| access.atomic_scope().is_some()) {
            return "only one of the two is atomic; put `#pragma omp atomic` before the other too".into();
        }
        let name = self.name(accesses[0], subject).unwrap_or("…".into());
        let is_scalar = self.size_of(subject) <= u64::from(accesses[0].bytes());
        if is_scalar {
            return format!(
                "the threads share it: add `reduction(+ : {name})` or the like for a result, `private({name})` for a \
                 temporary, or use `#pragma omp atomic`"
            );
        }
        let order = if across_teams { "split the region in two" } else { "put `#pragma omp barrier` between them" };
        format!(
            "give each iteration its own element, use `#pragma omp atomic` or `reduction(+ : {name}[:length])`, or {order}"
        )
    }
}
