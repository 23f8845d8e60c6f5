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
            if !report.message.contains("write") =>
        {
            format!("Invalid read of size {size}")
        }
        _ => format!("Invalid write of size {size}"),
    };
    let pid = report.processes.first().map_or(0, |process| process.pid);
    format!("=={pid}== {name}, counted as: {phrase}\n========= Finding {name}\n")
}
