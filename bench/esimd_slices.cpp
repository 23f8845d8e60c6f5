// Swaps slices of one long ESIMD vector at offsets that are known only at run time. It prints 32640.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;
int main(int argc, char**) {
  sycl::queue q;
  unsigned* keys = sycl::malloc_shared<unsigned>(256, q);
  for (int i = 0; i < 256; i++) keys[i] = 255 - i;
  int gap = 16 * argc;
  q.parallel_for(sycl::range<1>(1), [=](sycl::id<1> me) SYCL_ESIMD_KERNEL {
    simd<unsigned, 256> all(keys + me * 256);
#pragma unroll
    for (int copy = 0; copy < 4; copy++)
      for (int at = 0; at + gap + 16 <= 256; at += gap) {
        simd<unsigned, 16> left = all.select<16, 1>(at), right = all.select<16, 1>(at + gap);
        if ((at >> (copy % 4 + 4)) & 1) {
          all.select<16, 1>(at).merge(right, right < left);
          all.select<16, 1>(at + gap).merge(left, right < left);
        } else {
          all.select<16, 1>(at + gap).merge(left, right > left);
          all.select<16, 1>(at).merge(right, right > left);
        }
      }
    all.copy_to(keys + me * 256);
  }).wait();
  unsigned sum = 0;
  for (int i = 0; i < 256; i++) sum += keys[i];
  std::printf("%u\n", sum);
  sycl::free(keys, q);
}
