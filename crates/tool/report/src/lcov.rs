//! Coverage in the format that `geninfo` describes, as both lcov 1 and lcov 2 take it.
//!
//! No way to write a function's last line suits both. So lcov 2 lets each function reach to the next, and refuses a
//! file in which that, or a branch, disagrees with the lines. The few records that would are left out.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use crate::coverage::{Coverage, File, Share};

/// A whole file.
pub fn render(coverage: &Coverage) -> String {
    let mut text = String::new();
    let mut record = |(path, file): (&String, &File)| {
        writeln!(text, "TN:\nSF:{path}")?;
        functions(file, &mut text)?;
        branches(file, &mut text)?;
        file.lines.iter().try_for_each(|(line, count)| writeln!(text, "DA:{line},{count}"))?;
        let Share { run, all } = file.lines.values().copied().collect();
        writeln!(text, "LF:{all}\nLH:{run}\nend_of_record")
    };
    coverage.0.iter().try_for_each(&mut record).expect("a string takes any text");
    text
}

/// Without a lambda that has not run inside a function that has.
fn functions(file: &File, out: &mut String) -> fmt::Result {
    let (mut kept, mut end) = (Vec::new(), u32::MAX);
    for of_line in Vec::from_iter(&file.functions).chunk_by(|a, b| a.0.0 == b.0.0).rev() {
        let line = of_line[0].0.0;
        if of_line.iter().any(|(_, count)| **count > 0) == file.lines.range(line..end).any(|(_, count)| *count > 0) {
            kept.extend(of_line.iter().rev().map(|((_, name), count)| (line, name, **count)));
            end = line;
        }
    }
    kept.reverse();
    let mut seen = BTreeSet::new();
    let repeated = BTreeSet::from_iter(file.functions.keys().map(|(_, name)| name).filter(|name| !seen.insert(*name)));
    let spelt = |line: u32, name: &String| {
        let plain = name.replace(|it: char| it == ',' || it.is_control(), "_");
        if repeated.contains(name) { format!("{plain}.{line}") } else { plain }
    };
    kept.iter().try_for_each(|&(line, name, _)| writeln!(out, "FN:{line},{}", spelt(line, name)))?;
    kept.iter().try_for_each(|&(line, name, count)| writeln!(out, "FNDA:{count},{}", spelt(line, name)))?;
    let Share { run, all } = kept.iter().map(|(.., count)| *count).collect();
    writeln!(out, "FNF:{all}\nFNH:{run}")
}

/// Without those of a line that has run without coming to any.
fn branches(file: &File, out: &mut String) -> fmt::Result {
    let mut counts = Vec::new();
    for of_line in Vec::from_iter(&file.branches).chunk_by(|a, b| a.0[0] == b.0[0]) {
        let (line, arms) = (of_line[0].0[0], of_line.iter().flat_map(|(_, arms)| arms.values().copied()));
        if file.lines.get(&line).map(|count| *count > 0) != Some(arms.clone().any(|count| count > 0)) {
            continue;
        }
        counts.extend(arms);
        for (number, (_, arms)) in of_line.iter().enumerate() {
            let is_reached = arms.values().any(|count| *count > 0);
            let taken = |count: &u64| if is_reached { count.to_string() } else { "-".into() };
            arms.iter().try_for_each(|(arm, count)| writeln!(out, "BRDA:{line},{number},{arm},{}", taken(count)))?;
        }
    }
    let Share { run, all } = counts.into_iter().collect();
    writeln!(out, "BRF:{all}\nBRH:{run}")
}

#[test]
fn what_lcov_2_would_refuse_is_left_out() {
    let file = File {
        lines: [(1, 0), (3, 4), (4, 0), (5, 4), (6, 4)].into(),
        functions: [(1, "unused", 0), (3, "outer", 4), (4, "inner", 0)]
            .map(|(line, name, count)| ((line, name.into()), count))
            .into(),
        branches: [(1, 0), (5, 0), (6, 4)].map(|(line, taken)| ([line, 1, 0], [(0, taken), (1, 0)].into())).into(),
    };
    let text = render(&Coverage([("a.cpp".into(), file)].into())).replace('\n', " ");
    assert!(text.contains("FN:1,unused FN:3,outer FNDA:0,unused FNDA:4,outer FNF:2 FNH:1"), "{text}");
    assert!(text.contains("BRDA:1,0,0,- BRDA:1,0,1,- BRDA:6,0,0,4 BRDA:6,0,1,0 BRF:4 BRH:1"), "{text}");
}
