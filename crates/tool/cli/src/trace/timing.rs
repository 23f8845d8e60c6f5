//! The summaries of where the time went.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use protocol::activity::{KernelFigures, Started, Work};

/// By back end, then by name.
type Tables = BTreeMap<&'static str, BTreeMap<String, Sum>>;

#[derive(Default)]
pub struct Timings {
    calls: Tables,
    commands: Tables,
    /// With the most local memory that any launch had.
    kernels: BTreeMap<String, KernelFigures>,
}

#[derive(Clone, Copy)]
struct Sum {
    count: u64,
    total: u64,
    least: u64,
    most: u64,
}

impl Timings {
    pub fn add_call(&mut self, function: &str, time: u64) {
        add(&mut self.calls, function, function.to_owned(), time);
    }

    pub fn add_command(&mut self, command: &Started, name: &str, time: u64) {
        let name = format!("\"{name}\"");
        if let Work::Kernel { figures, .. } = command.work {
            let known = self.kernels.entry(name.clone()).or_insert(figures);
            known.local_bytes = known.local_bytes.max(figures.local_bytes);
        }
        add(&mut self.commands, &command.function, name, time);
    }

    pub fn of_calls(&self, total: u64) -> String {
        summary("API", "Function", &self.calls, total)
    }

    pub fn of_commands(&self, total: u64) -> String {
        let headings = [
            "Kernel",
            "Compiled",
            "SIMD",
            "Number of Arguments",
            "SLM Per Work Group",
            "Private Memory Per Thread",
            "Spill Memory Per Thread",
        ];
        let row = |(name, kernel): (&String, &KernelFigures)| {
            let KernelFigures { sub_group_size, arguments, local_bytes, private_bytes } = *kernel;
            let figures = [sub_group_size.into(), arguments as u64, local_bytes, private_bytes, 0];
            [name.clone(), "JIT".to_owned()].into_iter().chain(figures.map(|figure| figure.to_string())).collect()
        };
        let properties = table(&headings, self.kernels.iter().map(row));
        summary("Device", "Kernel", &self.commands, total) + "=== Kernel Properties ===\n\n" + &properties
    }
}

fn add(tables: &mut Tables, function: &str, name: String, time: u64) {
    let table = tables.entry(if function.starts_with("cl") { "CL" } else { "L0" }).or_default();
    let sum = table.entry(name).or_insert(Sum { count: 0, total: 0, least: time, most: time });
    *sum = Sum { count: sum.count + 1, total: sum.total + time, least: sum.least.min(time), most: sum.most.max(time) };
}

fn summary(subject: &str, first_heading: &str, tables: &Tables, total: u64) -> String {
    let mut text = format!("\n=== {subject} Timing Summary ===\n\nTotal Execution Time (ns): {total}\n");
    let time_of = |sums: &BTreeMap<String, Sum>| sums.values().map(|sum| sum.total).sum::<u64>();
    for (back_end, sums) in tables {
        text += &format!("Total {subject} Time for {back_end} backend (ns): {}\n", time_of(sums));
    }
    text += "\n";
    for (back_end, sums) in tables {
        let all = time_of(sums).max(1) as f64;
        let mut sums: Vec<_> = sums.iter().collect();
        sums.sort_by_key(|(_, sum)| Reverse(sum.total));
        let row = |(name, &Sum { count, total, least, most }): (&String, &Sum)| {
            let share = format!("{:.2}", 100.0 * total as f64 / all);
            let [count, total, mean, least, most] = [count, total, total / count, least, most].map(|n| n.to_string());
            vec![name.clone(), count, total, share, mean, least, most]
        };
        let headings = [first_heading, "Calls", "Time (ns)", "Time (%)", "Average (ns)", "Min (ns)", "Max (ns)"];
        text += &format!("== {back_end} Backend ==\n\n{}", table(&headings, sums.into_iter().map(row)));
    }
    text
}

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let headings = headings.iter().map(|heading| (*heading).to_owned()).collect();
    let rows: Vec<Vec<String>> = std::iter::once(headings).chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}")).collect::<Vec<_>>().join(", ") + "\n"
    };
    rows.iter().map(line).collect::<String>() + "\n"
}
