// Races and divergence within a kernel, beside twins that are ordered.
// reports: missing_barrier local_fence lockstep across_groups narrow_scope mixed_atomic neighbour_byte same_value seed
// reports: relaxed_flag narrow_release missing_fence broken_sequence large_launch
// reports: early_return two_barriers uneven_loop half_a_sub_group absent_source
// silent: twins
// silent: -O2 twins
// silent: --lanes=1 twins
#include "cases.hpp"

using sycl::memory_order, sycl::memory_scope;
template <memory_scope Scope = memory_scope::device> using Atomic = sycl::atomic_ref<int, memory_order::relaxed, Scope>;

// Two groups of 32, with 64 zeroed numbers in global memory and 32 in local memory.
template <class Body> void launch(sycl::queue &q, Body body) {
  Shared<int> numbers(q, 64);
  q.submit([&, data = numbers.data](sycl::handler &h) {
    sycl::local_accessor<int> tile(32, h);
    h.parallel_for(sycl::nd_range<1>(64, 32), [=](sycl::nd_item<1> item) {
      tile[item.get_local_id(0)] = 0;
      sycl::group_barrier(item.get_group());
      body(item, int(item.get_global_id(0)), data, tile);
    });
  }).wait();
}

template <bool Bug> void missing_barrier(sycl::queue &q) {
  launch(q, [](auto item, int i, int *data, auto tile) {
    tile[i % 32] = i;
    if (!Bug) sycl::group_barrier(item.get_group());
    data[i] = tile[31 - i % 32];
  });
}

template <bool Bug> void local_fence(sycl::queue &q) {
  launch(q, [](auto item, int i, int *data, auto tile) {
    data[i] = i;
    item.barrier(Bug ? sycl::access::fence_space::local_space : sycl::access::fence_space::global_space);
    tile[i % 32] = data[i ^ 16];
  });
}

template <bool Bug> void lockstep(sycl::queue &q) {
  launch(q, [](auto item, int i, int *data, auto tile) {
    tile[i % 32] = i + item.get_sub_group().get_local_linear_id();
    if (!Bug) sycl::group_barrier(item.get_sub_group());
    data[i] = tile[i % 32 ^ 1];
  });
}

template <bool Bug> void across_groups(sycl::queue &q) {
  launch(q, [](auto item, int i, int *data, auto tile) {
    data[i] = i;
    sycl::group_barrier(item.get_group());
    tile[i % 32] = data[i ^ (Bug ? 32 : 16)];
  });
}

template <bool Bug> void narrow_scope(sycl::queue &q) {
  launch(q, [](auto, int i, int *data, auto) { Atomic<memory_scope::work_group>(data[Bug ? 0 : i / 32])++; });
}

template <bool Bug> void mixed_atomic(sycl::queue &q) {
  launch(q, [](auto, int i, int *data, auto) {
    Atomic<>(data[0])++;
    if (i == 63) data[1] = Bug ? data[0] : Atomic<>(data[0]).load();
  });
}

template <bool Bug> void neighbour_byte(sycl::queue &q) {
  launch(q, [](auto, int i, int *data, auto) { reinterpret_cast<char *>(data)[Bug && i == 6 ? 5 : i] = i; });
}

void same_value(sycl::queue &q) {
  launch(q, [](auto, int, int *data, auto) { data[0] = 1; });
}

template <bool Bug> void seed(sycl::queue &q) {
  launch(q, [](auto, int i, int *data, auto) {
    int seen = Bug ? data[0] : Atomic<>(data[0]).load();
    while (!Atomic<>(data[0]).compare_exchange_weak(seen, seen + i)) {}
  });
}

// A compare-exchange that fails only reads.
void failed_exchange(sycl::queue &q) {
  launch(q, [](auto, int i, int *data, auto tile) {
    int expected = 1;
    tile[i % 32] = i % 2 ? data[0] : Atomic<>(data[0]).compare_exchange_strong(expected, 2);
  });
}

bool wait_for(int &flag, int value, memory_order order) {
  while (Atomic<>(flag).load(order) != value) {}
  return true;
}

template <memory_order Order, memory_scope Scope> void flag(sycl::queue &q) {
  launch(q, [](auto, int i, int *data, auto) {
    if (i == 0) data[1] = 7, Atomic<>(data[0]).store(1, Order, Scope);
    if (i == 63 && wait_for(data[0], 1, memory_order::acquire)) data[2] = data[1];
  });
}

template <bool Bug> void missing_fence(sycl::queue &q) {
  launch(q, [](auto item, int i, int *data, auto) {
    if (i == 5) data[1] = 7;
    sycl::group_barrier(item.get_group());
    if (i == 0) sycl::atomic_fence(memory_order::release, memory_scope::device), Atomic<>(data[0]).store(1);
    if (i == 63 && wait_for(data[0], 1, memory_order::relaxed)) {
      if (!Bug) sycl::atomic_fence(memory_order::acquire, memory_scope::device);
      data[2] = data[1];
    }
  });
}

template <bool Bug> void broken_sequence(sycl::queue &q) {
  launch(q, [](auto, int i, int *data, auto) {
    if (i == 0) data[1] = 7, Atomic<>(data[0]).store(1, memory_order::release);
    if (i == 16 && wait_for(data[0], 1, memory_order::relaxed)) Bug ? Atomic<>(data[0]).store(2) : void(Atomic<>(data[0])++);
    if (i == 63 && wait_for(data[0], 2, memory_order::relaxed) && wait_for(data[0], 2, memory_order::acquire)) data[2] = data[1];
  });
}

template <bool Bug> void large_launch(sycl::queue &q) {
  Shared<int> image(q, 100 * 100);
  q.parallel_for(sycl::nd_range<2>({100, 128}, {4, 32}), [image = image.data](sycl::nd_item<2> item) {
    const int y = item.get_global_id(0), x = item.get_global_id(1);
    if (x < 100 + (Bug && y < 99)) image[y * 100 + x] = x;
  }).wait();
}

void early_return(sycl::queue &q) {
  launch(q, [](auto item, int i, int *, auto) {
    if (i >= 48) return;
    sycl::group_barrier(item.get_group());
  });
}

template <bool Bug> void two_barriers(sycl::queue &q) {
  launch(q, [](auto item, int i, int *data, auto) {
    if (i < (Bug ? 16 : 32)) {
      sycl::group_barrier(item.get_group());
      data[i] = 1;
    } else {
      data[i] = 2;
      sycl::group_barrier(item.get_group());
    }
  });
}

template <bool Bug> void uneven_loop(sycl::queue &q) {
  launch(q, [](auto item, int i, int *, auto) {
    for (int at = i % 32; at < (Bug ? 70 : 64); at += 32) sycl::group_barrier(item.get_group());
  });
}

template <bool Bug> void half_a_sub_group(sycl::queue &q) {
  launch(q, [](auto item, int i, int *data, auto) {
    if (i < (Bug ? 8 : 16)) data[i] = sycl::reduce_over_group(item.get_sub_group(), i, sycl::plus<>());
  });
}

template <bool Bug> void absent_source(sycl::queue &q) {
  launch(q, [](auto item, int i, int *data, auto) {
    if (i < (Bug ? 8 : 16)) data[i] = sycl::shift_group_left(item.get_sub_group(), i, 4);
  });
}

void twins(sycl::queue &q) {
  for (auto twin : {missing_barrier<false>, local_fence<false>, lockstep<false>, across_groups<false>, narrow_scope<false>,
                    mixed_atomic<false>, neighbour_byte<false>, seed<false>, flag<memory_order::release, memory_scope::device>,
                    missing_fence<false>, broken_sequence<false>, large_launch<false>, two_barriers<false>,
                    uneven_loop<false>, half_a_sub_group<false>, absent_source<false>, failed_exchange})
    twin(q);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"missing_barrier", missing_barrier<true>}, {"local_fence", local_fence<true>}, {"lockstep", lockstep<true>},
    {"across_groups", across_groups<true>}, {"narrow_scope", narrow_scope<true>}, {"mixed_atomic", mixed_atomic<true>},
    {"neighbour_byte", neighbour_byte<true>}, {"same_value", same_value}, {"seed", seed<true>},
    {"relaxed_flag", flag<memory_order::relaxed, memory_scope::device>},
    {"narrow_release", flag<memory_order::release, memory_scope::work_group>}, {"missing_fence", missing_fence<true>},
    {"broken_sequence", broken_sequence<true>}, {"large_launch", large_launch<true>}, {"early_return", early_return},
    {"two_barriers", two_barriers<true>}, {"uneven_loop", uneven_loop<true>}, {"half_a_sub_group", half_a_sub_group<true>},
    {"absent_source", absent_source<true>}, {"twins", twins},
  });
}
