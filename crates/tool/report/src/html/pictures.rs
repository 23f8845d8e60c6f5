//! Drawings for the findings that words explain badly.

use html_escape::encode_double_quoted_attribute as escaped;
use protocol::{Extent, Kind, Role};

use crate::{Frame, Report, Stack, paths};

const WIDTH: f64 = 760.0;
const MARGIN: f64 = 20.0;

pub fn draw(report: &Report) -> Option<String> {
    match report.kind {
        Kind::DataRace | Kind::CommandRace | Kind::HostRace => race(report),
        Kind::Leak => None,
        _ => report.extent.map(access),
    }
}

/// The access against its allocation. The allocation keeps at least half of the width however far off the access is.
fn access(Extent { offset, bytes, size }: Extent) -> String {
    let (start, size) = (i128::from(offset), i128::from(size));
    let end = start + i128::from(bytes);
    let room = |overhang: i128| if overhang > 0 { 160.0 } else { 0.0 };
    let (left, right) = (MARGIN + room(-start), WIDTH - MARGIN - room(end - size));
    let scale = (right - left) / size.max(1) as f64;
    let outside = |distance: i128| (distance as f64 * scale).clamp(10.0, 150.0);
    let x = |at: i128| match at {
        ..0 => left - outside(-at),
        _ if at > size => right + outside(at - size),
        _ => left + at as f64 * scale,
    };
    let width = (x(end) - x(start)).max(10.0);
    let from = if start < 0 { x(end) - width } else { x(start) };
    let (anchor, text_x) = if from < WIDTH / 2.0 { ("start", from) } else { ("end", from + width) };
    let caption = format!("{bytes} bytes accessed at offset {offset}");
    format!(
        r#"<svg class="extent" viewBox="0 0 {WIDTH} 92" role="img" aria-label="{caption} of {size} bytes">
<rect class="block" x="{left}" y="34" width="{}" height="30"/>
<text x="{}" y="84" text-anchor="middle">{size} bytes allocated</text>
<text class="faint" x="{left}" y="84">0</text><text class="faint" x="{right}" y="84" text-anchor="end">{size}</text>
<rect class="fault" x="{from:.1}" y="40" width="{width:.1}" height="18" rx="2"/>
<text x="{text_x:.1}" y="24" text-anchor="{anchor}">{caption}</text></svg>
"#,
        right - left,
        (left + right) / 2.0,
    )
}

/// The two sides on parallel timelines, with nothing between them.
fn race(report: &Report) -> Option<String> {
    let side = |role| report.stacks.iter().find(|stack| stack.role == role);
    let lane = |stack: &Stack, y: u32, x: u32, text_y: u32| {
        let line = |frame: &Frame| Some(format!("{}:{}  ", paths::file_name(frame.file.as_ref()?), frame.line?));
        let mut caption = stack.site().and_then(line).unwrap_or_default() + &stack.label.replace('`', "");
        if caption.chars().count() > 104 {
            caption = caption.chars().take(103).chain(['…']).collect();
        }
        format!(
            r#"<path class="lane" d="M{MARGIN} {y}H740l-8 -4m8 4l-8 4"/><circle class="fault" cx="{x}" cy="{y}" r="8"/>
<text x="{MARGIN}" y="{text_y}">{}</text>"#,
            escaped(&caption),
        )
    };
    Some(format!(
        r#"<svg class="race" viewBox="0 0 {WIDTH} 140" role="img" aria-label="two accesses that nothing orders">
<path class="missing" d="M300 40L380 100"/>{}{}
<text class="faint" x="360" y="72">nothing orders these two</text>
<text class="faint" x="740" y="74" text-anchor="end">time</text></svg>
"#,
        lane(side(Role::OtherAccess)?, 40, 300, 20),
        lane(side(Role::Access)?, 100, 380, 130),
    ))
}
