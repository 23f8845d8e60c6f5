// These kernels need SYCL's own features, so they are lambdas in workloads.hpp.
