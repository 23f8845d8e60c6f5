//! Lists the device profiles.

use std::path::Path;

use anyhow::Result;
use protocol::Limits;

use crate::profiles;

const HEADINGS: [&str; 9] =
    ["Profile", "Local memory", "Work-group", "Sub-groups", "Allocation", "Memory", "fp16", "fp64", "Device"];

/// The table of all, or the file of one once it has been found valid.
pub fn show(profile: Option<&Path>) -> Result<String> {
    if let Some(profile) = profile {
        return profiles::find(profile).and_then(|_| profiles::text_of(profile));
    }
    let mut rows = vec![HEADINGS.map(String::from)];
    rows.extend(profiles::built_in()?.into_iter().map(|(name, limits)| row(name, limits)));
    let widths: [usize; 9] = std::array::from_fn(|at| rows.iter().map(|row| row[at].len()).max().unwrap_or(0));
    let line = |row: &[String; 9]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned() + "\n"
    };
    Ok(rows.iter().map(line).collect())
}

fn row(name: String, limits: Limits) -> [String; 9] {
    let sub_groups: Vec<_> = limits.sub_group_sizes.iter().map(u32::to_string).collect();
    let yes_or_no = |has: bool| if has { "yes" } else { "no" }.to_owned();
    [
        name,
        format!("{} KiB", limits.local_memory >> 10),
        limits.largest_group.to_string(),
        sub_groups.join(", "),
        format!("{} MiB", limits.largest_allocation >> 20),
        format!("{} MiB", limits.global_memory >> 20),
        yes_or_no(limits.fp16),
        yes_or_no(limits.fp64),
        limits.name,
    ]
}
