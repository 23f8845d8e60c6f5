//! The findings of `--checks=efficiency`, which wait until it is known what share of a kernel's cost each has.

use std::collections::BTreeMap;

use protocol::Kind;
use report::Report;

const LEAST_SHARE: f64 = 0.1;

/// Sums over all launches and processes, by kernel and kind.
#[derive(Default)]
pub struct Wastes(BTreeMap<(String, Kind), Account>);

#[derive(Default)]
struct Account {
    total: f64,
    by_place: BTreeMap<Option<String>, Waste>,
}

struct Waste {
    amount: f64,
    /// That of the launch which has wasted most, with how much.
    worst: (Report, f64),
}

impl Wastes {
    pub fn add_totals(&mut self, kernel: &str, totals: &[(Kind, f64)]) {
        totals.iter().for_each(|(kind, total)| self.0.entry((kernel.into(), *kind)).or_default().total += total);
    }

    pub fn add(&mut self, kernel: &str, place: Option<String>, report: Report, amount: f64) {
        let places = &mut self.0.entry((kernel.into(), report.kind)).or_default().by_place;
        let waste = places.entry(place).or_insert_with(|| Waste { amount: 0.0, worst: (report.clone(), amount) });
        waste.amount += amount;
        if amount > waste.worst.1 {
            waste.worst = (report, amount);
        }
    }

    /// Those with a large share, the largest first. Work has another unit than traffic, and comes after it.
    pub fn largest(&mut self) -> Vec<Report> {
        let mut large = Vec::new();
        for Account { total, by_place } in std::mem::take(&mut self.0).into_values() {
            for Waste { amount, worst: (mut report, _) } in by_place.into_values() {
                if amount >= LEAST_SHARE * total && !report.is_inside_library() {
                    let place = report.notes.len().min(usize::from(report.kind != Kind::IdleLanes));
                    report.notes.insert(place, share_in_words(report.kind, amount / total));
                    large.push((report, amount));
                }
            }
        }
        let is_work = |report: &Report| report.kind == Kind::IdleLanes;
        large.sort_by(|a, b| is_work(&a.0).cmp(&is_work(&b.0)).then(b.1.total_cmp(&a.1)));
        large.into_iter().map(|(report, _)| report).collect()
    }
}

fn share_in_words(kind: Kind, share: f64) -> String {
    let whole = match kind {
        Kind::Uncoalesced => "all cache lines that the kernel fetches",
        Kind::BankConflict => "the kernel's traffic, in cycles of local memory and cache lines together",
        _ => "all the kernel's work, in instructions times lanes",
    };
    format!("the waste is {:.0}% of {whole}", 100.0 * share.min(1.0))
}
