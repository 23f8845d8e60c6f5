//! Turns the options of a run into what its processes are told.

use anyhow::{Result, bail};
use protocol::{CodeKind, EngineKind, Limits, Settings, Timing};

use crate::options::{Code, Engine, Run, RunCommands};
use crate::profiles;

impl Run {
    /// The part of the settings that the user chooses. `usual` has the checks, the order and the device that stand unless
    /// an option is given.
    pub fn settings(&self, usual: Settings) -> Result<Settings> {
        let mut limits = self.oclgrind.apply(self.device.as_deref().map_or(Ok(usual.limits), profiles::find)?);
        if let Some(size) = self.sub_group_size {
            if !limits.sub_group_sizes.contains(&size) {
                let (profile, offered) =
                    (self.device.as_deref().unwrap_or(profiles::DEFAULT.as_ref()).display(), &limits.sub_group_sizes);
                bail!("--sub-group-size={size}: the device profile `{profile}` has only the sizes {offered:?}");
            }
            limits.default_sub_group_size = size;
        }
        Ok(Settings {
            checks: self.checks.unwrap_or(usual.checks),
            coverage: self.coverage.is_some(),
            engine: if self.engine == Engine::Cuda { EngineKind::Cuda } else { EngineKind::Cpu },
            timing: if self.run_commands == RunCommands::AtOnce { Timing::AtOnce } else { Timing::Late },
            group_order: self.group_order.unwrap_or(usual.group_order),
            assumes_lockstep: self.assume_lockstep || usual.assumes_lockstep && self.engine == Engine::Cpu,
            devices: self.devices,
            limits: Limits { local_memory: self.local_mem_size.unwrap_or(limits.local_memory), ..limits },
            profiles: profiles::built_in()?,
            selection: self.filter.selection(),
            tracing: self.trace.tracing(),
            num_threads: if self.gdb { Some(1) } else { self.num_threads },
            lanes: if self.gdb { Some(1) } else { self.lanes },
            code: match self.code {
                None | Some(Code::Auto) => CodeKind::Auto,
                Some(Code::Quick) => CodeKind::Quick,
                Some(Code::Tuned) => CodeKind::Tuned,
                Some(Code::Both) => CodeKind::Both,
            },
            debugger: self.gdb,
            build_options: self.build_options.clone().unwrap_or_default(),
            ..Settings::default()
        })
    }
}
