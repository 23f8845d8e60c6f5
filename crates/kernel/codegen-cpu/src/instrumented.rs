//! A kernel with the checks of one variant woven in, from which both quick and tuned code are made.

use ir::{Function, Site};
use passes::{Dump, Error, Prepared, instrument};

use crate::variant::Variant;
use crate::vectorise;

/// What [`passes::FOR_VARIANT`] leaves.
pub struct Instrumented<'a> {
    /// What it was made for.
    pub variant: &'a Variant,
    /// With ordered blocks and closed loops.
    pub functions: Vec<Function>,
    /// The prepared kernel's, and those that this variant adds.
    pub sites: Vec<Site>,
    pub(crate) dump: Dump,
}

impl<'a> Instrumented<'a> {
    /// The same kernel and variant always give the same sites.
    pub fn new(prepared: &Prepared, variant: &'a Variant) -> Result<Instrumented<'a>, Error> {
        let dump = Dump::begin();
        let (functions, sites) = instrument(prepared, variant.options())?;
        dump.variant(variant, prepared, &functions, &sites);
        Ok(Instrumented { variant, functions, sites, dump })
    }

    /// For each value of the function with that number, whether tuned code computes it once for all lanes.
    pub fn uniform_values(&self, prepared: &Prepared, number: usize) -> Vec<bool> {
        vectorise::uniform_values(&self.functions[number], &self.sites, prepared, self.variant.layout)
    }
}
