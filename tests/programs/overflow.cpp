// Undefined results are reported where they are used, and correct code that comes close to them stays silent.
// reports: area midpoint total narrow_bit backwards scaled unset no_return last_lane
// reports: area midpoint narrow_bit scaled unset last_lane -O2
// reports: to_bfloat16 --checks=floats
// silent: widened guarded wrapping power masks clamped set_later scanned
// silent: widened guarded wrapping power masks clamped set_later scanned -O2
// silent: area narrow_bit scaled --checks=memory,races,uninitialized
#include "cases.hpp"

#include <climits>

constexpr int n = 64;

// Gives each work-item a number of its own, which rises from `first`.
template <class Work> void each(sycl::queue &q, int first, Work work) {
  Shared<int> in(q, n);
  Shared<long> out(q, n);
  for (int i = 0; i < n; i++) in[i] = first + i;
  q.parallel_for(n, [=, in = in.data, out = out.data](sycl::id<1> i) { out[i] = work(in[i], in[n - 1 - i]); }).wait();
}

void area(sycl::queue &q) {
  each(q, 46310, [](int width, int) -> long { return width * width; });
}

void midpoint(sycl::queue &q) {
  each(q, 1 << 30, [](int low, int high) { return (low + high) / 2; });
}

void total(sycl::queue &q) {
  each(q, 10, [](int count, int) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += 30'000'000;
    return sum;
  });
}

void widened(sycl::queue &q) {
  each(q, INT_MAX - n, [](int a, int b) { return long{a} * b + (a + (b - a) / 2); });
}

// An optimiser computes each of these for all work-items, and then chooses.
void guarded(sycl::queue &q) {
  each(q, INT_MAX - n + 1, [](int a, int b) {
    const int next = a < INT_MAX - 9 ? a + 10 : 0;
    const bool fits = a < 46341 && a * b > 7;
    long sum = next + long{fits};
    for (int i = 0; i < a % 4; i++)
      if (b < 1000) sum += 3 * b;
    return sum;
  });
}

void wrapping(sycl::queue &q) {
  each(q, INT_MAX - n, [](int a, int b) { return int(unsigned(a) * 2654435761u + unsigned(b)) ^ (a << 7); });
}

// The last square does not fit, and is dropped.
void power(sycl::queue &q) {
  each(q, 1000, [](int base, int other) {
    int result = 1;
    for (int exponent = 2 + other % 2; exponent > 0; exponent /= 2) {
      if (exponent % 2) result *= base;
      base *= base;
    }
    return result;
  });
}

void narrow_bit(sycl::queue &q) {
  each(q, 0, [](int bit, int) -> long { return 1u << bit; });
}

void backwards(sycl::queue &q) {
  each(q, 0, [](int a, int b) { return long{b} >> (a - 1); });
}

void masks(sycl::queue &q) {
  each(q, 0, [](int bits, int other) {
    const unsigned low = bits >= 32 ? ~0u : (1u << bits) - 1;
    const unsigned rotated = low << (other & 31) | low >> (-other & 31);
    return rotated + (other < 32 && (0x5a5a5a5a >> other & 1)) + (1ul << bits);
  });
}

void scaled(sycl::queue &q) {
  each(q, 200, [](int level, int) { return static_cast<unsigned char>(level * 1.25f); });
}

void clamped(sycl::queue &q) {
  each(q, 200, [](int level, int) { return level < 204 ? static_cast<unsigned char>(level * 1.25f) : 255; });
}

void unset(sycl::queue &q) {
  each(q, 0, [](int limit, int other) {
    int divisor;
    for (int k = 2; k < limit; k++)
      if (other % k == 0) divisor = k;
    return divisor;
  });
}

void set_later(sycl::queue &q) {
  each(q, 0, [](int limit, int other) {
    int divisor, count = 0;
    for (int k = 2; k < limit; k++)
      if (other % k == 0) divisor = k, count++;
    return count > 0 ? divisor : 1;
  });
}

int sign_of(int number) {
  if (number != 0) return number > 0 ? 1 : -1;
}

void no_return(sycl::queue &q) {
  each(q, 0, [](int a, int) { return sign_of(a); });
}

void to_bfloat16(sycl::queue &q) {
  each(q, 0, [](int a, int) {
    return sycl::bit_cast<short>(sycl::ext::oneapi::bfloat16(a == 5 ? 3.4e38f : 1.0f));
  });
}

template <class Work> void in_sub_groups(sycl::queue &q, Work work) {
  Shared<float> out(q, n);
  q.parallel_for(sycl::nd_range<1>(n, n), [=, out = out.data](sycl::nd_item<1> it) [[sycl::reqd_sub_group_size(16)]] {
    out[it.get_global_id(0)] = work(it.get_sub_group(), float(it.get_global_id(0)));
  }).wait();
}

void last_lane(sycl::queue &q) {
  in_sub_groups(q, [](sycl::sub_group group, float x) { return sycl::shift_group_left(group, x) - x; });
}

void scanned(sycl::queue &q) {
  in_sub_groups(q, [](sycl::sub_group group, float x) {
    for (unsigned by = 1; by < 16; by *= 2) {
      const float earlier = sycl::shift_group_right(group, x, by);
      if (group.get_local_linear_id() >= by) x += earlier;
    }
    for (unsigned by = 8; by > 0; by /= 2) x += sycl::shift_group_left(group, x, by);
    x = sycl::group_broadcast(group, x) + group.get_local_linear_id();
    for (unsigned by = 8; by > 0; by /= 2) x = std::max(x, sycl::shift_group_left(group, x, by));
    return sycl::group_broadcast(group, x);
  });
}

int main(int argc, char **argv) {
  return run_case(argc, argv,
                  {{"area", area}, {"midpoint", midpoint}, {"total", total}, {"widened", widened},
                   {"guarded", guarded}, {"wrapping", wrapping}, {"power", power}, {"narrow_bit", narrow_bit},
                   {"backwards", backwards}, {"masks", masks}, {"scaled", scaled}, {"clamped", clamped},
                   {"unset", unset}, {"set_later", set_later}, {"no_return", no_return}, {"to_bfloat16", to_bfloat16},
                   {"last_lane", last_lane}, {"scanned", scanned}});
}
