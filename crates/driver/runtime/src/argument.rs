//! Values of another size than their parameter's, which Intel's drivers cut short or pad.

use engine::KernelInfo;
use protocol::{Finding, HostStack, Kind, Role, Severity};
use quirks::Habit;

use crate::Runtime;
use crate::profile::caller;

/// What an API makes of a wider integer whose value fits its parameter.
#[derive(Clone, Copy)]
pub struct Misfit {
    /// The function that is being called.
    pub function: &'static str,
    /// Of the finding. Any other wrong size is an error.
    pub severity: Severity,
}

impl Runtime {
    /// The bytes that a kernel gets for a value. A wrong size is reported, unless it is a library's and does no harm.
    pub fn fit_argument(&self, kernel: &KernelInfo, index: usize, mut bytes: Vec<u8>, misfit: Misfit) -> Vec<u8> {
        let (given, needed) = (bytes.len(), kernel.parameters[index].size as usize);
        if given == needed {
            return bytes;
        }
        let rest = bytes.split_off(needed.min(given));
        let sign = bytes.last().map_or(0, |top| (top.cast_signed() >> 7).cast_unsigned());
        let fits = (needed..=size_of::<u64>()).contains(&given)
            && [0, sign].iter().any(|fill| rest.iter().all(|byte| byte == fill));
        if !(fits && caller().has(Habit::WidensArguments)) {
            let Misfit { function, severity } = misfit;
            let message = format!("{function}: {} takes {needed} bytes, not {given}", kernel.argument_name(index));
            let label = if given > needed { "the rest is dropped" } else { "the rest is taken as zero" };
            let finding = Finding::error(Kind::ApiMisuse, message).at(Role::Call, HostStack::capture(), label);
            let finding =
                finding.help("pass the parameter's own type; Intel's driver lets this through, and others do not");
            let severity = if fits { severity } else { Severity::Error };
            self.report(Finding { severity, discriminator: Some(function.into()), ..finding });
        }
        bytes.resize(needed, 0);
        bytes
    }
}
