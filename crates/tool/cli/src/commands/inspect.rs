//! Lists the kernels in a file, without running anything of it.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use protocol::Limits;
use protocol::inspection::{Kernel, Parameter};

use crate::binary::modules_in;
use crate::cache::Cache;
use crate::driver::Driver;
use crate::profiles;
use crate::status::TROUBLE;

/// Returns the exit status, which tells of a module or a kernel that cannot be read.
pub fn show(path: &Path, device: &Path, out: &mut impl Write) -> Result<u8> {
    let (limits, profiles) = (profiles::find(device)?, profiles::built_in()?);
    let modules = modules_in(path).with_context(|| path.display().to_string())?;
    let cache = Cache::open()?;
    let driver = Driver::load(&cache)?;
    let (mut count, mut status) = (0, 0);
    for (number, module) in modules.iter().enumerate() {
        let kernels = driver.inspect(module)?.unwrap_or_else(|log| {
            eprintln!("gpugrind: {}: module {} is not valid SPIR-V: {log}", path.display(), number + 1);
            status = TROUBLE;
            Vec::new()
        });
        for (name, kernel) in kernels {
            let readable = report::names::readable(&name);
            let mut rows = Vec::from_iter((readable != name).then_some(("symbol", name)));
            match kernel {
                Ok(kernel) => rows.extend(figures(&kernel, &limits, &profiles)),
                Err(log) => {
                    rows.push(("cannot be built", log));
                    status = TROUBLE;
                }
            }
            writeln!(out, "{readable}")?;
            rows.iter().try_for_each(|(heading, text)| writeln!(out, "  {heading:<17}{text}"))?;
            writeln!(out)?;
            count += 1;
        }
    }
    let plural = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    writeln!(out, "{} in {}", plural(count, "kernel"), plural(modules.len(), "module"))?;
    Ok(status)
}

fn figures(kernel: &Kernel, limits: &Limits, profiles: &[(String, Limits)]) -> Vec<(&'static str, String)> {
    let argument = |(index, (name, kind)): (usize, &(Option<String>, Parameter))| {
        let name = name.clone().unwrap_or(format!("#{index}"));
        match kind {
            Parameter::Value { bytes } => format!("{name} ({bytes} bytes)"),
            Parameter::Pointer => format!("{name} (pointer)"),
            Parameter::Local => format!("{name} (local memory)"),
        }
    };
    let list = |items: Vec<String>| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
    let sub_group = limits.sub_group_size_for(kernel.required_sub_group_size).max(1);
    let items = kernel.required_group_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
    let largest_group =
        |limits: &Limits| limits.largest_group_for(kernel.required_sub_group_size, kernel.large_registers);
    let group = match kernel.required_group_size {
        Some([x, y, z]) => format!("{{{x}, {y}, {z}}} required"),
        None => format!("at most {}, best a multiple of {sub_group}", largest_group(limits)),
    };
    let required = if kernel.required_sub_group_size.is_some() { " required" } else { "" };
    let sub_groups = items.unwrap_or(largest_group(limits)).div_ceil(sub_group);
    let takes_local = kernel.parameters.iter().any(|(_, kind)| *kind == Parameter::Local);
    let more_local = if takes_local { ", and what the arguments ask for" } else { "" };
    let fits = |limits: &Limits| {
        kernel.local_bytes <= limits.local_memory
            && items.is_none_or(|items| items <= largest_group(limits))
            && kernel.required_sub_group_size.is_none_or(|size| limits.sub_group_sizes.contains(&size))
            && (limits.fp16 || !kernel.fp16)
            && (limits.fp64 || !kernel.fp64)
    };
    let fitting = profiles.iter().filter(|(_, limits)| fits(limits)).map(|(name, _)| name.clone());
    vec![
        ("arguments", list(kernel.parameters.iter().enumerate().map(argument).collect())),
        ("work-group size", group),
        ("sub-group size", format!("{sub_group}{required}, at most {sub_groups} in a work-group")),
        ("local memory", format!("{} bytes{more_local}", kernel.local_bytes)),
        ("private memory", format!("{} bytes", kernel.private_bytes)),
        ("spill memory", "0 bytes".to_owned()),
        ("features", list(kernel.features.clone())),
        ("fits profiles", list(fitting.collect())),
    ]
}
