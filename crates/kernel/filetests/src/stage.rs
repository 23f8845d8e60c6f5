//! A kernel after some of the passes.

use std::fmt;

use ir::text::{Listing, Names, Parsed};
use passes::{FOR_KERNEL, FOR_VARIANT, Options, Pass, Prepared};
use protocol::Checks;

/// It has been verified after every pass, and prints as text without its locations.
pub struct Stage {
    /// The kernel as it is now.
    pub prepared: Prepared,
    /// The checks whose probes stay. At first these are all.
    pub checks: Checks,
    names: Vec<Names>,
    done: Vec<&'static str>,
}

/// Most locations are only lines of the file, which would bury the rest.
fn without_locations(listing: Listing) -> Vec<String> {
    let is_location = |word: &&str| word.strip_prefix('@').is_some_and(|number| number.parse::<u32>().is_ok());
    let cleaned = |line: &str| Vec::from_iter(line.split(' ').filter(|word| !is_location(word))).join(" ");
    listing.to_string().lines().filter(|line| !line.starts_with('@')).map(cleaned).collect()
}

impl Stage {
    /// Fails with the lines that the verifier objects to.
    pub fn new(Parsed { kernel, names }: Parsed) -> Result<Stage, String> {
        if let Err(flaws) = ir::verify(&kernel) {
            let mut lines = without_locations(Listing { kernel: &kernel, names: &names, flaws: &flaws });
            lines.retain(|line| line.contains("; error: "));
            return Err(lines.join("\n"));
        }
        Ok(Stage { prepared: Prepared::new(kernel), checks: Checks::ALL, names, done: Vec::new() })
    }

    /// All passes, in the order of a whole compilation.
    pub fn passes() -> impl Iterator<Item = &'static Pass> {
        FOR_KERNEL.iter().chain(FOR_VARIANT)
    }

    /// Runs the passes of those names.
    pub fn after<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Result<Stage, String> {
        names.into_iter().try_for_each(|name| self.run(name))?;
        Ok(self)
    }

    /// Runs a pass, after any that it needs and that have not run. Every load may read unwritten bits.
    pub fn run(&mut self, name: &str) -> Result<(), String> {
        let pass = Stage::passes().find(|pass| pass.name == name).ok_or(format!("there is no pass `{name}`"))?;
        if let Some(needed) = pass.after.filter(|needed| !self.done.contains(needed)) {
            self.run(needed)?;
        }
        self.done.push(pass.name);
        let tracked = vec![true; self.prepared.accesses.len()];
        let options = Options {
            // That pass does nothing without it.
            checks: Checks { efficiency: self.checks.efficiency || name == "gauges", ..self.checks },
            assumptions: Default::default(),
            tracked_loads: self.checks.uninitialized.then_some(&tracked),
        };
        pass.run_verified(&mut self.prepared, options).map_err(|error| error.to_string())
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines = without_locations(Listing { kernel: &self.prepared, names: &self.names, flaws: &[] });
        lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}
