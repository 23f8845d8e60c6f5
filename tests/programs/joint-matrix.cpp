// joint_matrix against scalar code, on the profiles that have it, and the faults in its use.
// silent: products wide_products tiles elements edges staged filled_factor --device=max-1550
// silent: products wide_products tiles elements edges staged filled_factor --device=arc-b580 -O2
// silent: products staged --device=max-1550 --lanes=1
// silent: narrow_products --device=arc-a770
// silent: narrow_products --device=arc-a770 -O2
// reports: past_end no_fill unwritten_factor shared_tile no_barrier diverged own_pointers short_sub_group --device=max-1550
// reports: products
// build: -w
#include "cases.hpp"

namespace mx = sycl::ext::oneapi::experimental::matrix;
namespace ix = sycl::ext::intel::experimental::matrix;
using mx::layout;
using mx::use;
using sycl::half;
using sycl::nd_item;
using sycl::nd_range;
using sycl::ext::oneapi::bfloat16;
using tf32 = mx::precision::tf32;

template <class T, int M, int K, layout L = layout::row_major> using A = mx::joint_matrix<sycl::sub_group, T, use::a, M, K, L>;
template <class T, int K, int N, layout L = layout::row_major> using B = mx::joint_matrix<sycl::sub_group, T, use::b, K, N, L>;
template <class T, int M, int N> using Sums = mx::joint_matrix<sycl::sub_group, T, use::accumulator, M, N>;
template <class T> using Stored = std::conditional_t<std::is_same_v<T, tf32>, float, T>;

template <class T> auto global(T *p) {
  return sycl::address_space_cast<sycl::access::address_space::global_space, sycl::access::decorated::no>(p);
}

// Small numbers, whose products and sums are exact in every type.
template <class T> struct Numbers : Shared<T> {
  Numbers(sycl::queue &q, int count) : Shared<T>(q, count) {
    for (int i = 0; i < count; ++i) this->data[i] = T((i * 7 + i / 13) % 5 - 2);
  }
};

int position(layout how, int row, int column, int rows, int columns, int packing) {
  if (how == layout::ext_intel_packed) return row / packing * columns * packing + column * packing + row % packing;
  return how == layout::row_major ? row * columns + column : column * rows + row;
}

template <class Ta, class Tb, class Tc, int M, int N, int K, int Lanes, layout La, layout Lb>
void product(sycl::queue &q, int line, layout lc = layout::row_major) {
  constexpr int Packing = 4 / sizeof(Stored<Tb>);
  Numbers<Stored<Ta>> a(q, M * K);
  Numbers<Stored<Tb>> b(q, K * N);
  Numbers<Tc> c(q, M * N);
  Shared<Tc> d(q, M * N);
  q.parallel_for(nd_range<1>(Lanes, Lanes), [lc, a = a.data, b = b.data, c = c.data, d = d.data](nd_item<1> item) [[sycl::reqd_sub_group_size(Lanes)]] {
     auto group = item.get_sub_group();
     A<Ta, M, K, La> left;
     B<Tb, K, N, Lb> right;
     Sums<Tc, M, N> sums;
     mx::joint_matrix_load(group, left, global(a), La == layout::row_major ? K : M);
     mx::joint_matrix_load(group, right, global(b), Lb == layout::col_major ? K : Lb == layout::row_major ? N : N * Packing);
     if (lc == layout::row_major) mx::joint_matrix_load(group, sums, global(c), N, layout::row_major);
     else mx::joint_matrix_load(group, sums, global(c), M, layout::col_major);
     mx::joint_matrix_mad(group, sums, left, right, sums);
     mx::joint_matrix_store(group, sums, global(d), N, layout::row_major);
   }).wait();
  for (int m = 0; m < M; ++m)
    for (int n = 0; n < N; ++n) {
      float sum = c[position(lc, m, n, M, N, 1)];
      for (int k = 0; k < K; ++k) sum += float(a[position(La, m, k, M, K, 1)]) * float(b[position(Lb, k, n, K, N, Packing)]);
      expect(float(d[m * N + n]) == sum, "the scalar product", line);
    }
}

constexpr layout rows = layout::row_major, columns = layout::col_major, packed = layout::ext_intel_packed;

void products(sycl::queue &q) {
  product<bfloat16, bfloat16, float, 8, 16, 16, 16, rows, packed>(q, __LINE__);
  product<half, half, float, 7, 16, 16, 32, columns, rows>(q, __LINE__, columns);
  product<int8_t, uint8_t, int, 8, 16, 32, 16, rows, packed>(q, __LINE__);
  product<tf32, tf32, float, 1, 16, 8, 16, rows, columns>(q, __LINE__);
}

void wide_products(sycl::queue &q) {
  product<bfloat16, bfloat16, float, 32, 64, 16, 16, rows, packed>(q, __LINE__);
  product<bfloat16, bfloat16, bfloat16, 8, 16, 16, 16, rows, rows>(q, __LINE__);
}

void narrow_products(sycl::queue &q) {
  product<uint8_t, int8_t, int, 8, 8, 32, 8, rows, packed>(q, __LINE__);
  // With no size required, the sub-group is as wide as the device's matrix unit.
  Shared<float> out(q, 64);
  q.parallel_for(nd_range<1>(8, 8), [out = out.data](nd_item<1> item) {
     Sums<float, 8, 8> sums;
     mx::joint_matrix_fill(item.get_sub_group(), sums, item.get_sub_group().get_max_local_range()[0]);
     mx::joint_matrix_store(item.get_sub_group(), sums, global(out), 8, rows);
   }).wait();
  for (int i = 0; i < 64; ++i) EXPECT(out[i] == 8);
}

// Each sub-group keeps an array of accumulators, which it indexes with a variable and with constants.
void tiles(sycl::queue &q) {
  constexpr int M = 48, N = 32, K = 48;
  Numbers<half> a(q, M * K), b(q, K * N);
  Shared<float> c(q, M * N);
  q.parallel_for(nd_range<2>({2, 32}, {1, 32}), [count = 3, a = a.data, b = b.data, c = c.data](nd_item<2> item) {
     auto group = item.get_sub_group();
     int m = item.get_global_id(0) * 24, n = item.get_global_id(1) / 16 * 16;
     Sums<float, 8, 16> sums[3];
     for (auto &tile : sums) mx::joint_matrix_fill(group, tile, 1);
     for (int k = 0; k < K; k += 16) {
       B<half, 16, 16> right;
       mx::joint_matrix_prefetch<16, 16>(group, b + k * N + n, N, rows, sycl::ext::oneapi::experimental::properties{sycl::ext::oneapi::experimental::prefetch_hint_L1});
       mx::joint_matrix_load(group, right, global(b + k * N + n), N);
       for (int tile = 0; tile < count; ++tile) {
         A<half, 8, 16> left;
         mx::joint_matrix_load(group, left, global(a + (m + 8 * tile) * K + k), K);
         mx::joint_matrix_mad(group, sums[tile], left, right, sums[tile]);
       }
     }
     mx::joint_matrix_apply(group, sums[2], [](float &x) { x += 0.0f * x; });
     for (int tile = 0; tile < 3; ++tile) mx::joint_matrix_store(group, sums[tile], global(c + (m + 8 * tile) * N + n), N, rows);
   }).wait();
  for (int i = 0; i < M * N; ++i) {
    float sum = 1;
    for (int k = 0; k < K; ++k) sum += float(a[i / N * K + k]) * float(b[k * N + i % N]);
    EXPECT(c[i] == sum);
  }
}

void elements(sycl::queue &q) {
  Numbers<float> in(q, 7 * 16);
  Shared<bfloat16> out(q, 7 * 16);
  Shared<int> visits(q, 7 * 16);
  q.parallel_for(nd_range<1>(32, 32), [in = in.data, out = out.data, visits = visits.data](nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
     auto group = item.get_sub_group();
     Sums<float, 7, 16> sums, twos;
     A<bfloat16, 7, 16> narrow;
     mx::joint_matrix_load(group, sums, global(in), 16, rows);
     mx::joint_matrix_fill(group, twos, 2);
     mx::joint_matrix_apply(group, sums, twos, [](float &x, float &y) { x *= y; });
     ix::joint_matrix_apply(group, sums, [=](float &x, size_t row, size_t column) { x += row, ++visits[row * 16 + column]; });
     mx::joint_matrix_copy(group, sums, narrow);
     mx::joint_matrix_apply(group, narrow, [](bfloat16 &x) { x += bfloat16(1); });
     ix::joint_matrix_store(group, narrow, global(out), 16);
   }).wait();
  for (int i = 0; i < 7 * 16; ++i) EXPECT(out[i] == 2 * in[i] + i / 16 + 1 && visits[i] == 1);
}

// The tiles hang over the matrices' edges.
void edges(sycl::queue &q) {
  constexpr int M = 11, N = 20, K = 24;
  Numbers<bfloat16> a(q, M * K), b(q, K * N);
  Shared<float> c(q, M * N);
  q.parallel_for(nd_range<2>({2, 32}, {1, 16}), [a = a.data, b = b.data, c = c.data](nd_item<2> item) {
     auto group = item.get_sub_group();
     int m = item.get_group(0) * 8, n = item.get_group(1) * 16;
     Sums<float, 8, 16> sums;
     ix::joint_matrix_fill_checked(group, sums, 3, M, N, m, n);
     for (int k = 0; k < K; k += 16) {
       A<bfloat16, 8, 16> left;
       B<bfloat16, 16, 16, packed> right;
       ix::joint_matrix_load_checked(group, left, global(a), K, M, K, m, k);
       ix::joint_matrix_load_checked(group, right, global(b), 2 * N, K / 2, 2 * N, k / 2, 2 * n);
       mx::joint_matrix_mad(group, sums, left, right, sums);
     }
     ix::joint_matrix_store_checked(group, sums, global(c), N, rows, M, N, m, n);
   }).wait();
  for (int i = 0; i < M * N; ++i) {
    float sum = 3;
    for (int k = 0; k < K; ++k) sum += float(a[i / N * K + k]) * float(b[position(packed, k, i % N, K, N, 2)]);
    EXPECT(c[i] == sum);
  }
}

// Each of two sub-groups passes a tile to the other through local memory.
template <bool Waits> void staged(sycl::queue &q) {
  Shared<float> out(q, 256);
  q.submit([&](sycl::handler &h) {
     sycl::local_accessor<float> stage(256, h);
     h.parallel_for(nd_range<1>(32, 32), [=, out = out.data](nd_item<1> item) {
       auto group = item.get_sub_group();
       auto start = stage.get_multi_ptr<sycl::access::decorated::no>();
       int own = group.get_group_linear_id();
       Sums<float, 8, 16> sums;
       for (int i = group.get_local_linear_id(); i < 128; i += 16) stage[128 * own + i] = 128 * own + i;
       if (Waits) sycl::group_barrier(item.get_group());
       mx::joint_matrix_load(group, sums, start + 128 * (1 - own), 8, columns);
       if (Waits) mx::joint_matrix_store(group, sums, global(out + 128 * own), 16, rows);
     });
   }).wait();
  for (int i = 0; Waits && i < 256; ++i) EXPECT(out[i] == 128 * (1 - i / 128) + i % 16 * 8 + i / 16 % 8);
}

enum class Fault { past_end, no_fill, unwritten_factor, shared_tile, diverged, own_pointers, short_sub_group };

template <Fault F> void faulty(sycl::queue &q) {
  Numbers<half> in(q, 256);
  half *unwritten = sycl::malloc_device<half>(256, q);
  Shared<float> out(q, 128);
  size_t items = F == Fault::shared_tile ? 32 : F == Fault::short_sub_group ? 8 : 16;
  q.parallel_for(nd_range<1>(items, items), [in = in.data, unwritten, out = out.data](nd_item<1> item) {
     auto group = item.get_sub_group();
     int id = item.get_local_id(0);
     A<half, 8, 16> left;
     B<half, 16, 16> right;
     Sums<float, 8, 16> sums;
     if (F != Fault::no_fill) mx::joint_matrix_fill(group, sums, id / 16);
     mx::joint_matrix_load(group, left, global(F == Fault::own_pointers ? in + id : in), 16);
     mx::joint_matrix_load(group, right, global(F == Fault::unwritten_factor ? unwritten : in), F == Fault::past_end ? 17 : 16);
     if (F != Fault::diverged || id < 4) mx::joint_matrix_mad(group, sums, left, right, sums);
     mx::joint_matrix_store(group, sums, global(out), 16, rows);
   }).wait();
  sycl::free(unwritten, q);
}

void filled_factor(sycl::queue &q) {
  Shared<bfloat16> cells(q, 8 * 16);
  q.parallel_for(nd_range<1>(16, 16), [cells = cells.data](nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
     A<bfloat16, 8, 16> a;
     mx::joint_matrix_fill(item.get_sub_group(), a, bfloat16(-1.5f));
     ix::joint_matrix_store(item.get_sub_group(), a, global(cells), 16);
   }).wait();
  for (int i = 0; i < 8 * 16; ++i) EXPECT(float(cells[i]) == -1.5f);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"products", products}, {"wide_products", wide_products}, {"narrow_products", narrow_products}, {"tiles", tiles},
    {"filled_factor", filled_factor}, {"elements", elements}, {"edges", edges}, {"staged", staged<true>}, {"no_barrier", staged<false>},
    {"past_end", faulty<Fault::past_end>}, {"no_fill", faulty<Fault::no_fill>},
    {"unwritten_factor", faulty<Fault::unwritten_factor>}, {"shared_tile", faulty<Fault::shared_tile>},
    {"diverged", faulty<Fault::diverged>}, {"own_pointers", faulty<Fault::own_pointers>},
    {"short_sub_group", faulty<Fault::short_sub_group>}});
}
