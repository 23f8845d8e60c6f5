// What gdb is tried on. Tests find lines by the words in capitals.
// silent: sums tiles
#include <cassert>
#include <cstdio>
#include <string>
#include <sycl/sycl.hpp>

using namespace sycl;

struct Weights {
  float scale;
  int offsets[2];
};

int weigh(int value, const Weights& weights) {
  int scaled = value * weights.scale;
  return scaled + weights.offsets[1];  // CALLEE
}

int main(int, char** argv) {
  std::string name = argv[1];
  queue q;
  int host[32];
  for (int k = 0; k < 32; k++) host[k] = 100 + k;
  int* in = malloc_device<int>(32, q);
  int* out = malloc_shared<int>(32, q);
  event copied = q.memcpy(in, host, sizeof host);
  Weights weights{2, {3, 4}};
  int shift = name == "overrun";
  if (name == "tiles") {
    q.submit([&](handler& h) {
      h.depends_on(copied);
      local_accessor<int> tile(8, h);
      h.parallel_for(nd_range<1>(32, 8), [=](nd_item<1> it) {
        int own = it.get_local_id(0);
        int* shared = &tile[0];
        shared[own] = in[it.get_global_id(0)];
        group_barrier(it.get_group());  // BARRIER
        out[it.get_global_id(0)] = shared[7 - own];
      });
    }).wait();
    assert(out[0] == 107);
  } else {
    q.parallel_for(range(32), copied, [=](id<1> index) {
      int i = index[0];
      int sum = in[i];  // FIRST
      for (int k = 0; k < 2; k++) {
        sum += weigh(k, weights);  // LOOP
      }
      out[i + shift] = sum;  // LAST
    }).wait();
    assert(out[31] == 141 - shift);
  }
  if (name == "host_read") printf("%d\n", in[3]);  // HOST
  if (name == "crash") *static_cast<volatile int*>(nullptr) = 1;  // CRASH
  free(in, q);
  free(out, q);
  puts("ok");
}
