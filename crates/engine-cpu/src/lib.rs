//! Runs checked kernels on the host's cores.
