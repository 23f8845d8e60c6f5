//! One page that needs nothing else.

mod counts;
mod pictures;

use std::collections::BTreeMap;

use html_escape::encode_double_quoted_attribute as escaped;
use protocol::Severity;

use crate::excerpt::{Excerpt, Sources};
use crate::{Coverage, Frame, Report, Stack, Summary, folded, text};

const LINES_AROUND: usize = 2;

/// The whole page, with the reports grouped by kind, errors first. Source lines are read from their files now.
pub fn render(title: &str, reports: &[Report], summary: Summary, coverage: Option<&Coverage>) -> String {
    let mut groups: BTreeMap<_, Vec<&Report>> = BTreeMap::new();
    for report in reports {
        groups.entry((report.severity != Severity::Error, report.kind)).or_default().push(report);
    }
    let mut sources = Sources::default();
    let (mut filters, mut sections) = (String::new(), String::new());
    for (index, reports) in groups.values().enumerate() {
        let (kind, severity, count) = (reports[0].kind.name(), reports[0].severity_name(), reports.len());
        filters += &format!(
            "<label class={severity}><input type=checkbox value=group{index} checked> {kind} <b>{count}</b></label>\n"
        );
        let findings: String = reports.iter().map(|report| finding(report, &mut sources)).collect();
        sections += &format!("<section id=group{index} class={severity}><h2>{kind}</h2>\n{findings}</section>\n");
    }
    let verdict = match (reports.is_empty(), summary.launches) {
        (_, Some(0)) => "<p class=verdict>No kernel was checked, so this run says nothing about the kernels.</p>",
        (true, _) => "<p class=verdict>No findings.</p>",
        (false, _) => "",
    };
    format!(
        include_str!("page.html"),
        title = escaped(title),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        hidden = if reports.is_empty() { " hidden" } else { "" },
        summary = summary,
        verdict = verdict,
        filters = filters,
        sections = sections,
        coverage = coverage.map(counts::render).unwrap_or_default(),
    )
}

fn finding(report: &Report, sources: &mut Sources) -> String {
    let mut facts: Vec<String> = report.site().and_then(Frame::place).into_iter().collect();
    facts.extend(report.kernel_title());
    facts.extend((report.count > 1).then(|| format!("{} times", report.count)));
    facts.extend(text::processes(report));
    let remark = |class, text: &str| format!("<p class={class}><b>{class}</b> {}</p>\n", prose(text));
    let mut body = pictures::draw(report).unwrap_or_default();
    body.extend(report.own_stacks().map(|stack| place(report, stack, sources)));
    let asker = report.call_of_allocator().and_then(|frame| code(frame, sources));
    body.extend(
        asker.map(|code| format!("<div class=place><h4>The memory comes through this call</h4>{code}</div>\n")),
    );
    body.extend(report.notes.iter().map(|note| remark("note", note)));
    body.extend(report.help.iter().map(|help| remark("help", help)));
    body.extend(report.lacks_lines().then(|| remark("help", text::DEBUG_HELP)));
    if let Some(summary) = folded::places(report) {
        let places: String = report.folded_stacks().map(|stack| place(report, stack, sources)).collect();
        body += &format!(
            "<details class=further><summary>The same fault also shows {}</summary>{places}</details>\n",
            prose(&summary)
        );
    }
    format!(
        "<details class=finding open><summary><h3><span class=severity>{}</span> {}</h3><p>{}</p></summary>\n{body}</details>\n",
        report.severity_name(),
        prose(&report.message),
        prose(&facts.join(" · ")),
    )
}

fn place(report: &Report, stack: &Stack, sources: &mut Sources) -> String {
    let code = report.quoted(stack).and_then(|site| code(site, sources));
    let frame = |frame: &Frame| {
        format!("<li{}>{}</li>", if frame.is_users() { "" } else { " class=library" }, prose(&frame.to_string()))
    };
    let frames = stack.nearest().map(|nearest| {
        let items: String = stack.frames.iter().map(frame).collect();
        format!("<details class=stack><summary>{}</summary><ol>{items}</ol></details>", prose(&nearest.to_string()))
    });
    format!(
        "<div class=place><h4><span class=role>{}</span> {}</h4>{}{}</div>\n",
        stack.folded.map_or(stack.role_name(), |kind| kind.name()),
        prose(&stack.label),
        code.unwrap_or_default(),
        frames.unwrap_or_default(),
    )
}

fn code(frame: &Frame, sources: &mut Sources) -> Option<String> {
    let (Excerpt { text, line, span }, number) = (sources.excerpt(frame)?, frame.line? as usize);
    let lines = text.lines().zip(1..).take(number + LINES_AROUND).skip(number.saturating_sub(LINES_AROUND + 1));
    let lines = lines.map(|(plain, own)| {
        if own != number {
            return format!("<span data-line={own}>{}</span>", escaped(plain));
        }
        let [before, within, after] =
            [line.start..span.start, span.clone(), span.end..line.end].map(|part| escaped(&text[part]));
        format!("<span data-line={own} class=meant>{before}<mark>{within}</mark>{after}</span>")
    });
    Some(format!("<pre>{}</pre>", lines.collect::<String>()))
}

/// Text in which backticks enclose code.
fn prose(text: &str) -> String {
    if !text.matches('`').count().is_multiple_of(2) {
        return escaped(text).into();
    }
    let part =
        |(index, part)| if index % 2 == 1 { format!("<code>{}</code>", escaped(part)) } else { escaped(part).into() };
    text.split('`').enumerate().map(part).collect()
}
