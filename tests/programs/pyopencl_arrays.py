"""PyOpenCL's arrays, scans, reductions and random numbers, against NumPy."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl import algorithm, clmath, clrandom

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
host = np.arange(10007, dtype=np.int32) % 97
numbers = cla.to_device(queue, host)

assert ((2 * numbers + 1).get() == 2 * host + 1).all()
assert np.allclose(clmath.sin(numbers.astype(np.float64)).get(), np.sin(host))
assert cla.sum(numbers).get() == host.sum()
assert cla.dot(numbers, numbers).get() == host @ host
assert (cla.cumsum(numbers).get() == host.cumsum()).all()
kept, count, _ = algorithm.copy_if(numbers, "ary[i] > 50")
assert (kept.get()[: count.get()] == host[host > 50]).all()
waves = (host + 1j * host[::-1]).astype(np.complex64)
assert np.allclose((cla.to_device(queue, waves) * (1 + 2j)).get(), waves * (1 + 2j))
uniform = clrandom.rand(queue, 10007, np.float32).get()
assert 0 <= uniform.min() and uniform.max() <= 1 and abs(uniform.mean() - 0.5) < 0.02
normal = clrandom.ThreefryGenerator(queue.context, seed=1).normal(queue, 10007, np.float64).get()
assert abs(normal.std() - 1) < 0.05
print("ok")
