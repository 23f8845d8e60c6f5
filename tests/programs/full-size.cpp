// Launches large enough to be compiled for their arguments, so that checks are left out where they are proven needless.
// reports: --num-threads=1 last_column first_row masked_index wrapping_counter tile_race one_group_races lost_flag wide_tile_race
// reports: --num-threads=1 unwritten_tail unwritten_tile late_divergence unwaited wrapping_product rare_faults
// reports: --num-threads=1 assertion_before_barrier
// silent: twins
// silent: -O2 twins
// silent: --checks=none twins
// silent: --checks=memory twins
#include "cases.hpp"

constexpr int side = 512, count = side * side, group = 256;

template <class T> struct Device {
  sycl::queue &q;
  T *data;
  Device(sycl::queue &q, size_t size, size_t filled) : q(q), data(sycl::malloc_device<T>(size, q)) { q.fill(data, T(1), filled).wait(); }
  ~Device() { sycl::free(data, q); }
};

// Runs twice, since what the first launch has shown may be relied on in the second. Gives the sum of the output.
template <class Body> long launch(sycl::queue &q, Body body, int tile_size = group, int filled = count) {
  Device<int> in(q, count, filled), out(q, count, count);
  for (int round = 0; round < 2; round++)
    q.submit([&, in = in.data, out = out.data](sycl::handler &h) {
      sycl::local_accessor<int> tile(tile_size, h);
      h.parallel_for(sycl::nd_range<1>(count, group), [=](sycl::nd_item<1> item) {
        body(item, int(item.get_global_id(0)), int(item.get_local_id(0)), in, out, tile);
      });
    }).wait();
  std::vector<int> result(count);
  q.copy(out.data, result.data(), count).wait();
  return std::accumulate(result.begin(), result.end(), 0L);
}

template <bool Bug> long last_column(sycl::queue &q) {
  return launch(q, [](auto, int i, int, int *in, int *out, auto) {
    int sum = 0;
    for (int k = 0; k < 8 + Bug; k++) sum += in[i / 8 * 8 + k];
    out[i] = sum;
  });
}

template <bool Bug> long first_row(sycl::queue &q) {
  return launch(q, [](auto, int i, int, int *in, int *out, auto) { out[i] = i >= side - Bug ? in[i - side] : 0; });
}

template <bool Bug> long masked_index(sycl::queue &q) {
  return launch(q, [](auto item, int i, int me, int *in, int *out, auto tile) {
    tile[me] = 2;
    sycl::group_barrier(item.get_group());
    out[i] = tile[(in[i] + me) & (Bug ? 511 : 255)];
  });
}

template <bool Bug> long wrapping_counter(sycl::queue &q) {
  return launch(q, [](auto, int i, int, int *in, int *out, auto) {
    int sum = 0, rounds = 0;
    for (int k = 0; k < (Bug ? 0x7fff0000 : 0x30000000) && i == 0; k = unsigned(k) + 0x30000000) {
      sum += in[k >> 14];
      if (++rounds == 4) break;
    }
    out[i] = sum;
  });
}

template <bool Bug> long tile_race(sycl::queue &q) {
  return launch(q, [](auto item, int i, int me, int *in, int *out, auto tile) {
    tile[me] = 0;
    sycl::group_barrier(item.get_group());
    tile[me] = in[i];
    if (!Bug) sycl::group_barrier(item.get_group());
    out[i] = tile[group - 1 - me];
  });
}

template <bool Bug> long one_group_races(sycl::queue &q) {
  return launch(q, [](auto item, int i, int me, int *in, int *out, auto tile) {
    tile[me] = 0;
    sycl::group_barrier(item.get_group());
    tile[Bug && i == 200'000 ? me + in[i] : me] = i;
  });
}

template <bool Bug> long lost_flag(sycl::queue &q) {
  return launch(q, [](auto, int i, int me, int *, int *out, auto) {
    if (me == 0) out[Bug && i == count - group ? 0 : i] = i > 0 ? 3 : 5;
  });
}

// Its cells are too large for a GPU's shared memory.
template <bool Bug> long wide_tile_race(sycl::queue &q) {
  return launch(q, [](auto item, int i, int me, int *in, int *out, auto tile) {
    const int own = 60 * me * in[i];
    tile[own] = i;
    sycl::group_barrier(item.get_group());
    out[i] = tile[60 * (me ^ 1)] == (i ^ 1);
    if (Bug && i == count - 1) tile[own] = 0;
  }, 60 * group);
}

template <bool Bug> long unwritten_tail(sycl::queue &q) {
  return launch(q, [](auto, int i, int, int *in, int *out, auto) { out[i] = i < count - 1 + Bug ? 2 * in[i] + 1 : 3; }, group, count - 1);
}

template <bool Bug> long unwritten_tile(sycl::queue &q) {
  return launch(q, [](auto item, int i, int me, int *, int *out, auto tile) {
    if (!Bug || i != 100'000) tile[me] = 1;
    sycl::group_barrier(item.get_group());
    out[i] = tile[me ^ 1] + 1;
  });
}

template <bool Bug> long late_divergence(sycl::queue &q) {
  return launch(q, [](auto item, int i, int, int *in, int *out, auto) {
    if (Bug && i >= count - in[i]) return;
    out[i] = sycl::reduce_over_group(item.get_group(), 1, sycl::plus<>());
  });
}

template <bool Bug> long wrapping_product(sycl::queue &q) {
  return launch(q, [](auto, int i, int, int *in, int *out, auto) {
    for (int k = 0; k < 2047 + in[i] * (1 + Bug) && i == 0; k++)
      if (int at = unsigned(k) << 20; at < count) out[at] = 2;
  });
}

// A work-item with only a few faults goes on to its end.
template <bool Bug> long rare_faults(sycl::queue &q) {
  const long sum = launch(q, [](auto, int i, int, int *in, int *out, auto) {
    for (long k = 0; k != 40'000L * in[i] && i == 0; k++) out[i] = in[Bug && k % 8192 == 0 ? count : 0] + 6;
  });
  EXPECT(sum == count + 6);
  return sum;
}

template <bool Bug> long assertion_before_barrier(sycl::queue &q) {
  return launch(q, [](auto item, int i, int me, int *, int *out, auto tile) {
    assert(!Bug || i != 5);
    tile[me] = 1;
    sycl::group_barrier(item.get_group());
    out[i] = tile[me ^ 1] + 1;
  });
}

// The kernel runs only when the process exits.
void unwaited(sycl::queue &) {
  auto *q = new sycl::queue;
  q->parallel_for(count, [out = sycl::malloc_device<int>(count - 1, *q)](sycl::id<1> i) { out[i] = 0; });
}

void twins(sycl::queue &q) {
  EXPECT(last_column<false>(q) == 8L * count);
  EXPECT(first_row<false>(q) == count - side);
  EXPECT(masked_index<false>(q) == 2L * count);
  EXPECT(wrapping_counter<false>(q) == 1);
  EXPECT(tile_race<false>(q) == count);
  EXPECT(one_group_races<false>(q) == count);
  EXPECT(lost_flag<false>(q) == count + 2 * count / group + 2);
  EXPECT(wide_tile_race<false>(q) == count);
  EXPECT(unwritten_tail<false>(q) == 3L * count);
  EXPECT(unwritten_tile<false>(q) == 2L * count);
  EXPECT(late_divergence<false>(q) == long(group) * count);
  EXPECT(wrapping_product<false>(q) == count + 1);
  EXPECT(assertion_before_barrier<false>(q) == 2L * count);
  rare_faults<false>(q);
}

#define FAULTY(name) {#name, [](sycl::queue &q) { name<true>(q); }}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    FAULTY(last_column), FAULTY(first_row), FAULTY(masked_index), FAULTY(wrapping_counter), FAULTY(tile_race),
    FAULTY(one_group_races), FAULTY(lost_flag), FAULTY(wide_tile_race), FAULTY(unwritten_tail), FAULTY(unwritten_tile),
    FAULTY(late_divergence), FAULTY(wrapping_product), FAULTY(rare_faults), FAULTY(assertion_before_barrier),
    {"unwaited", unwaited}, {"twins", twins},
  });
}
