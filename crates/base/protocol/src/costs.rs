//! What `--checks=efficiency` has counted in one launch.

use serde::{Deserialize, Serialize};

use crate::{Finding, Kind};

/// The launcher adds these up, since only the whole run shows what is a large share of a kernel's cost.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Costs {
    /// The kernel's name as the API knows it.
    pub kernel: String,
    /// For each kind of finding, the cost that its waste is a share of.
    pub totals: Vec<(Kind, f64)>,
    /// Each with how much it has wasted. One with the same kind and discriminator is about the same code.
    pub wastes: Vec<(Finding, f64)>,
}
