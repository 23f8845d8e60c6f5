//! The headlines by which `ctest -T memcheck` counts defects.

use protocol::Kind;

use crate::Report;

/// One line for each of CTest's parsers, since nothing tells which one will read the log. That for
/// `CudaSanitizer` takes any category; that for `Valgrind` knows only Valgrind's phrases, so the nearest is used.
pub fn headlines(report: &Report) -> String {
    let name = report.kind.name();
    let size = report.extent.map_or(0, |extent| extent.bytes);
    let phrase = match report.kind {
        Kind::Leak => {
            let bytes = report.extent.map_or(0, |extent| extent.size);
            format!("{bytes} bytes in {} blocks are definitely lost in loss record 1 of 1", report.count)
        }
        Kind::InvalidFree => "Invalid free() / delete / delete[] / realloc()".to_owned(),
        Kind::WrongContext => "Mismatched free() / delete / delete []".to_owned(),
        Kind::Uninitialized => "Conditional jump or move depends on uninitialised value(s)".to_owned(),
        Kind::OutOfBounds | Kind::NullPointer | Kind::UseAfterFree | Kind::Misaligned | Kind::InaccessibleMemory
            if !report.is_write =>
        {
            format!("Invalid read of size {size}")
        }
        _ => format!("Invalid write of size {size}"),
    };
    let pid = report.processes.first().map_or(0, |process| process.pid);
    format!("=={pid}== {name}, counted as: {phrase}\n========= Finding {name}\n")
}

#[cfg(test)]
mod tests {
    use protocol::Finding;

    use super::*;
    use crate::Process;

    #[test]
    fn the_access_decides_between_read_and_write_and_not_its_words() {
        for (is_write, message, phrase) in [
            (false, "read of 4 bytes in `write_buffer`", "Invalid read of size 4"),
            (true, "atomic update of 4 bytes", "Invalid write of size 4"),
        ] {
            let finding = Finding { is_write, ..Finding::error(Kind::OutOfBounds, message).extent(8, 4, 8) };
            let report = Report::new(
                finding,
                Process { pid: 1, program: "app".into(), rank: None },
                &Default::default(),
                |_| Vec::new(),
            );
            assert!(headlines(&report).starts_with(&format!("==1== out-of-bounds, counted as: {phrase}\n")));
        }
    }
}
