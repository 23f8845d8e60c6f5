//! The engines that this build has.

use std::sync::Arc;

use engine::{BuildError, ContextId, Engine, Program, Source};
use engine_cpu::CpuEngine;
#[cfg(feature = "cuda")]
pub use engine_cuda::refusal as cuda_refusal;
use protocol::{EngineKind, Setup};

/// Why the CUDA engine cannot run here.
#[cfg(not(feature = "cuda"))]
pub fn cuda_refusal() -> Option<String> {
    Some("this gpugrind was built without its `cuda` feature".into())
}

/// The engine that the settings ask for.
pub fn make(setup: Setup) -> Arc<dyn Engine> {
    match setup.settings.engine {
        EngineKind::Cpu => Arc::new(CpuEngine::new(setup)),
        #[cfg(feature = "cuda")]
        EngineKind::Cuda => {
            // NVIDIA's driver does not work in a forked child.
            sys::fork::in_children(sys::fork::strand);
            Arc::new(engine_cuda::CudaEngine::new(setup))
        }
        // The launcher has refused such a run, so these settings come from elsewhere.
        #[cfg(not(feature = "cuda"))]
        EngineKind::Cuda => ffi::refuse_to_start("this gpugrind was built without its `cuda` feature"),
    }
}

/// A program whose kernels are never launched. When dumps are wanted, they are compiled for a GPU too.
pub fn program_to_inspect(source: Source) -> Result<Arc<dyn Program>, BuildError> {
    #[cfg(feature = "cuda")]
    if std::env::var_os("GPUGRIND_DUMP").is_some() {
        return engine_cuda::rehearsal(source, ffi::setup());
    }
    CpuEngine::new(ffi::setup()).build(source, ContextId(0), 0)
}
