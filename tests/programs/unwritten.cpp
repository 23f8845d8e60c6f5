// Uses of values that were never written, and programs that only move such values around.
// reports: shared_tail index counter copied_twice local_sum private_array one_path bit_field vector_element
// reports: accumulated_in_place
// silent: twins padding bit_fields vectors_of_three broadcast optional host_bytes unused_result
// silent: -O2 twins padding bit_fields vectors_of_three broadcast optional host_bytes unused_result
#include <optional>

#include "cases.hpp"

// Memory as it comes from the allocator.
template <class T> struct Fresh {
  sycl::queue &q;
  T *data;
  Fresh(sycl::queue &q, size_t count, sycl::usm::alloc kind = sycl::usm::alloc::device)
      : q(q), data(sycl::malloc<T>(count, q, kind)) {}
  ~Fresh() { sycl::free(data, q); }
};

template <bool Bug> void shared_tail(sycl::queue &q) {
  Fresh<float> in(q, 50, sycl::usm::alloc::shared), out(q, 50);
  for (int i = 0; i < 50 - Bug; i++) in.data[i] = i;
  q.parallel_for(50, [in = in.data, out = out.data](sycl::id<1> i) { out[i] = 2 * in[i]; }).wait();
}

template <bool Bug> void index_from(sycl::queue &q) {
  Fresh<int> order(q, 20);
  Shared<int> in(q, 20), out(q, 20);
  q.memset(order.data, 0, Bug ? 20 : 80).wait();
  q.parallel_for(20, [order = order.data, in = in.data, out = out.data](sycl::id<1> i) { out[i] = in[order[i]]; }).wait();
}

template <bool Bug> void counter(sycl::queue &q) {
  Fresh<int> count(q, 1);
  if (!Bug) q.fill(count.data, 0, 1).wait();
  q.parallel_for(20, [count = count.data](sycl::id<1>) {
    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(*count)++;
  }).wait();
}

template <bool Bug> void copied_twice(sycl::queue &q) {
  int *first = sycl::malloc_device<int>(20, q);
  Shared<int> second(q, 20), third(q, 20);
  q.fill(first, 1, 20 - Bug).wait();
  q.copy(first, second.data, 20).wait();
  q.parallel_for(20, [from = second.data, to = third.data](sycl::id<1> i) { to[i] = from[19 - i]; }).wait();
  q.parallel_for(20, [values = third.data](sycl::id<1> i) { values[i] += 1; }).wait();
  sycl::free(first, q);
}

template <bool Bug> void local_sum(sycl::queue &q) {
  Shared<int> out(q, 1);
  q.submit([&, out = out.data](sycl::handler &h) {
    sycl::local_accessor<int> partial(32, h);
    h.parallel_for(sycl::nd_range<1>(32, 32), [=](sycl::nd_item<1> item) {
      const int me = item.get_local_id(0);
      if (!Bug || me < 30) partial[me] = me;
      for (int step = 16; step > 0; step /= 2) {
        sycl::group_barrier(item.get_group());
        if (me < step) partial[me] += partial[me + step];
      }
      if (me == 0) *out = partial[0];
    });
  }).wait();
}

template <bool Bug> void private_array(sycl::queue &q) {
  Shared<int> out(q, 20);
  q.parallel_for(20, [out = out.data](sycl::id<1> i) {
    int counts[4];
    for (int k = 0; k < 4 - Bug; k++) counts[k] = k;
    out[i] = counts[i % 4] * 3;
  }).wait();
}

template <bool Bug> void one_path(sycl::queue &q) {
  Shared<int> out(q, 20);
  q.parallel_for(20, [out = out.data](sycl::id<1> i) {
    int weight;
    if (i < 20 - Bug) weight = 2;
    out[i] = weight * i;
  }).wait();
}

template <bool Bug> void accumulated_in_place(sycl::queue &q) {
  Shared<float> in(q, 8), out(q, 8);
  q.parallel_for(8, [in = in.data, out = out.data](sycl::id<1> i) {
    float sum;
    if (!Bug) sum = 0;
    for (int k = 0; k < 8; k++) sum += in[k];
    out[i] = sum;
  }).wait();
}

struct Flags {
  unsigned kind : 3, seen : 1, depth : 9, spare : 5;
};

template <bool Bug> void bit_field(sycl::queue &q) {
  Fresh<Flags> flags(q, 20);
  Shared<int> out(q, 20);
  q.parallel_for(20, [flags = flags.data](sycl::id<1> i) { flags[i].kind = i, flags[i].depth = i; }).wait();
  q.parallel_for(20, [flags = flags.data, out = out.data](sycl::id<1> i) {
    flags[i].depth++;
    if (flags[i].depth > 4 && (Bug ? flags[i].seen : flags[i].kind)) out[i] = 1;
  }).wait();
}

template <bool Bug> void vector_element(sycl::queue &q) {
  Fresh<sycl::float4> points(q, 8);
  Shared<float> out(q, 8);
  q.parallel_for(8, [points = points.data](sycl::id<1> i) { points[i].x() = 1, points[i].y() = 2; }).wait();
  q.parallel_for(8, [points = points.data, out = out.data](sycl::id<1> i) {
    const sycl::float4 doubled = points[i] * 2;
    out[i] = doubled.x() + (Bug ? doubled.z() : doubled.y());
  }).wait();
}

struct Padded {
  char tag;
  double weight;
  short count;
};

void padding(sycl::queue &q) {
  Fresh<Padded> made(q, 64), moved(q, 64, sycl::usm::alloc::shared);
  q.parallel_for(64, [made = made.data](sycl::id<1> i) {
    Padded one;
    one.tag = i, one.weight = i, one.count = 1;
    made[i] = one;
  }).wait();
  q.submit([&, made = made.data, moved = moved.data](sycl::handler &h) {
    sycl::local_accessor<Padded> tile(32, h);
    h.parallel_for(sycl::nd_range<1>(64, 32), [=](sycl::nd_item<1> item) {
      tile[item.get_local_id(0)] = made[item.get_global_id(0)];
      sycl::group_barrier(item.get_group());
      Padded own = tile[31 - item.get_local_id(0)], other = sycl::permute_group_by_xor(item.get_sub_group(), own, 1);
      own.count += other.count;
      moved[item.get_global_id(0)] = own.tag > other.tag ? own : other;
    });
  }).wait();
  EXPECT(moved.data[0].tag == 31 && moved.data[0].count == 2 && moved.data[1].weight == 31);
}

void bit_fields(sycl::queue &q) {
  Fresh<unsigned> words(q, 8);
  Shared<int> out(q, 8);
  q.parallel_for(8, [words = words.data](sycl::id<1> i) {
    for (int bit = 0; bit < 12; bit++) words[i] = words[i] & ~(1u << bit) | (bit % 2) << bit;
  }).wait();
  q.parallel_for(8, [words = words.data, out = out.data](sycl::id<1> i) { out[i] = (words[i] >> i & 1) ? 5 : 6; }).wait();
  EXPECT(out[0] == 6 && out[1] == 5);
}

void vectors_of_three(sycl::queue &q) {
  Fresh<sycl::float3> points(q, 20, sycl::usm::alloc::shared);
  Fresh<sycl::int3> cells(q, 20);
  for (int i = 0; i < 20; i++) points.data[i].x() = i, points.data[i].y() = 0, points.data[i].z() = 1;
  q.parallel_for(20, [points = points.data, cells = cells.data](sycl::id<1> i) {
    points[i] = points[i] * 2 + sycl::normalize(points[i]) * 0;
    cells[i] = sycl::int3(60, 6, 6) / (points[i].convert<int>() + 1);
  }).wait();
  q.parallel_for(20, [points = points.data, cells = cells.data](sycl::id<1> i) {
    points[i].y() = sycl::dot(points[i], cells[i].convert<float>());
  }).wait();
  EXPECT(points.data[1].y() == 44);
}

void broadcast(sycl::queue &q) {
  Shared<int> out(q, 64);
  q.parallel_for(sycl::nd_range<1>(64, 32), [out = out.data](sycl::nd_item<1> item) {
    int first, second;
    if (item.get_group().leader()) first = 3;
    if (item.get_sub_group().leader()) second = 4;
    out[item.get_global_id(0)] = sycl::group_broadcast(item.get_group(), first) * sycl::group_broadcast(item.get_sub_group(), second);
  }).wait();
  EXPECT(out[0] == 12 && out[63] == 12);
}

void optional(sycl::queue &q) {
  Fresh<std::optional<int>> found(q, 20);
  Shared<int> out(q, 20);
  q.parallel_for(20, [found = found.data](sycl::id<1> i) { found[i] = i % 3 ? std::optional<int>() : int(i); }).wait();
  q.parallel_for(20, [found = found.data, out = out.data](sycl::id<1> i) {
    out[i] = found[i].value_or(-1) + (found[i] && *found[i] > 5);
  }).wait();
  EXPECT(out[1] == -1 && out[6] == 7);
}

struct Tagged {
  unsigned char tag;
  int unset;
};

// Some of these bytes equal the pattern that marks shared memory as unwritten.
void host_bytes(sycl::queue &q) {
  Fresh<Tagged> items(q, 4096, sycl::usm::alloc::shared);
  Shared<int> out(q, 4096);
  for (int i = 0; i < 4096; i++) items.data[i].tag = i * 37;
  q.parallel_for(4096, [items = items.data, out = out.data](sycl::id<1> i) { out[i] = items[i].tag + 1; }).wait();
}

void unused_result(sycl::queue &q) {
  Fresh<float> in(q, 32);
  Shared<float> out(q, 32);
  q.fill(in.data, 1.0f, 20).wait();
  q.parallel_for(32, [in = in.data, out = out.data](sycl::id<1> i) {
    const float scaled = sycl::sqrt(in[i]) * 3;
    out[i] = i < 20 ? scaled : 0;
  }).wait();
}

void twins(sycl::queue &q) {
  for (auto twin : {shared_tail<false>, index_from<false>, counter<false>, copied_twice<false>, local_sum<false>,
                    private_array<false>, one_path<false>, accumulated_in_place<false>,
                    bit_field<false>, vector_element<false>})
    twin(q);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"shared_tail", shared_tail<true>}, {"index", index_from<true>}, {"counter", counter<true>},
    {"copied_twice", copied_twice<true>}, {"local_sum", local_sum<true>}, {"private_array", private_array<true>},
    {"one_path", one_path<true>}, {"accumulated_in_place", accumulated_in_place<true>},
    {"bit_field", bit_field<true>}, {"vector_element", vector_element<true>},
    {"twins", twins}, {"padding", padding}, {"bit_fields", bit_fields}, {"vectors_of_three", vectors_of_three},
    {"broadcast", broadcast}, {"optional", optional}, {"host_bytes", host_bytes}, {"unused_result", unused_result},
  });
}
