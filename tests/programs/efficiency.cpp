// Kernels that waste cache lines, banks or lanes, and tuned ones that only look as if they did.
// reports: columns structs own_runs gather transpose narrow_groups square_tile two_wastes --checks=efficiency
// reports: lone_sum uneven_tasks --checks=efficiency
// reports: columns square_tile lone_sum --checks=all,efficiency -O2
// reports: columns square_tile --checks=efficiency --sub-group-size=32
// silent: rows whole_structs padded_tile tree broadcast tiled_product rare_column --checks=efficiency
// silent: table edges library_sum leaders --checks=efficiency
// silent: rows whole_structs padded_tile tree broadcast tiled_product rare_column --checks=efficiency -O2
// silent: table edges library_sum --checks=efficiency -O2
// silent: columns square_tile lone_sum
#include "cases.hpp"

using namespace sycl;

constexpr int N = 128;
const nd_range<2> TILES({N, N}, {16, 16});

struct Body {
  float x, y, z, mass, u, v, w, charge;
};

void columns(queue &q) {
  Shared<float> cells(q, N * N);
  q.parallel_for(range<2>(N, N), [cells = cells.data](id<2> at) { cells[at[1] * N + at[0]] = 1; }).wait();
}

void rows(queue &q) {
  Shared<float> cells(q, N * N);
  q.parallel_for(range<2>(N, N), [cells = cells.data](id<2> at) { cells[at[0] * N + at[1]] = 1; }).wait();
}

void structs(queue &q) {
  Shared<Body> bodies(q, N * N);
  q.parallel_for(N * N, [bodies = bodies.data](id<1> i) { bodies[i].mass *= 2; }).wait();
}

void whole_structs(queue &q) {
  Shared<Body> bodies(q, N * N);
  q.parallel_for(N * N, [bodies = bodies.data](id<1> i) {
     Body &it = bodies[i];
     it.x += it.u * it.charge, it.y += it.v * it.charge, it.z += it.w * it.mass;
   }).wait();
}

void own_runs(queue &q) {
  Shared<float> cells(q, N * N), sums(q, N);
  q.parallel_for(N, [cells = cells.data, sums = sums.data](id<1> row) {
     float sum = 0;
     for (int k = 0; k < N; k++) sum += cells[row * N + k];
     sums[row] = sum;
   }).wait();
}

template <int SIZE> void look_up(queue &q) {
  Shared<int> values(q, SIZE), out(q, N * N);
  q.parallel_for(N * N, [values = values.data, out = out.data](id<1> i) {
     out[i] = values[i[0] * i[0] * 2654435761u / 64 % SIZE];
   }).wait();
}

void transpose(queue &q) {
  Shared<float> in(q, N * N), out(q, N * N);
  q.parallel_for(TILES, [in = in.data, out = out.data](nd_item<2> it) {
     size_t y = it.get_global_id(0), x = it.get_global_id(1);
     out[x * N + y] = in[y * N + x];
   }).wait();
}

void narrow_groups(queue &q) {
  Shared<float> cells(q, N * N);
  q.parallel_for(nd_range<2>({N, N}, {64, 2}), [cells = cells.data](nd_item<2> it) {
     cells[it.get_global_id(0) * N + it.get_global_id(1)] = 1;
   }).wait();
}

template <int PITCH> void through_tile(queue &q) {
  Shared<float> in(q, N * N), out(q, N * N);
  q.submit([&](handler &h) {
     local_accessor<float, 2> tile(range<2>(16, PITCH), h);
     h.parallel_for(TILES, [tile, in = in.data, out = out.data](nd_item<2> it) {
       size_t y = it.get_local_id(0), x = it.get_local_id(1), top = 16 * it.get_group(0), left = 16 * it.get_group(1);
       tile[y][x] = in[(top + y) * N + left + x];
       group_barrier(it.get_group());
       out[(left + y) * N + top + x] = tile[x][y];
     });
   }).wait();
}

// The larger comes later in the source.
void two_wastes(queue &q) {
  Shared<float> near(q, 8 * N * N), far(q, 16 * N * N), out(q, N * N);
  q.parallel_for(N * N, [near = near.data, far = far.data, out = out.data](id<1> i) {
     float sum = near[8 * i];
     sum += far[16 * i];
     out[i] = sum;
   }).wait();
}

void lone_sum(queue &q) {
  Shared<int> terms(q, N * N), sums(q, N);
  q.parallel_for(nd_range<1>(N * 16, 16), [terms = terms.data, sums = sums.data](nd_item<1> it) {
     if (it.get_local_id(0) != 0) return;
     int sum = 0;
     for (int k = 0; k < N; k++) sum += terms[it.get_group(0) * N + k];
     sums[it.get_group(0)] = sum;
   }).wait();
}

void uneven_tasks(queue &q) {
  Shared<int> steps(q, N * N), out(q, N * N);
  for (int i = 0; i < N * N; i++) steps[i] = i % 16 == 5 ? 200 : 2;
  q.parallel_for(N * N, [steps = steps.data, out = out.data](id<1> i) {
     unsigned value = i, count = steps[i];
     for (unsigned k = 0; k < count; k++) value = value * value + k;
     out[i] = value;
   }).wait();
}

void tree(queue &q) {
  Shared<int> terms(q, N * N), sums(q, N);
  q.submit([&](handler &h) {
     local_accessor<int> partial(N, h);
     h.parallel_for(nd_range<1>(N * N, N), [partial, terms = terms.data, sums = sums.data](nd_item<1> it) {
       size_t own = it.get_local_id(0);
       partial[own] = terms[it.get_global_id(0)];
       for (size_t width = N / 2; width > 0; width /= 2) {
         group_barrier(it.get_group());
         if (own < width) partial[own] += partial[own + width];
       }
       if (own == 0) sums[it.get_group(0)] = partial[0];
     });
   }).wait();
}

void broadcast(queue &q) {
  Shared<float> weights(q, N * N), out(q, N * N);
  q.parallel_for(N * N, [weights = weights.data, out = out.data](id<1> i) {
     float sum = 0;
     for (int k = 0; k < N; k++) sum += weights[k * N] * i[0];
     out[i] = sum;
   }).wait();
}

void tiled_product(queue &q) {
  Shared<float> a(q, N * N), b(q, N * N), c(q, N * N);
  q.submit([&](handler &h) {
     local_accessor<float, 2> left(range<2>(16, 16), h), right(range<2>(16, 16), h);
     h.parallel_for(TILES, [left, right, a = a.data, b = b.data, c = c.data](nd_item<2> it) {
       size_t y = it.get_local_id(0), x = it.get_local_id(1), row = it.get_global_id(0), column = it.get_global_id(1);
       float sum = 0;
       for (int start = 0; start < N; start += 16) {
         left[y][x] = a[row * N + start + x], right[y][x] = b[(start + y) * N + column];
         group_barrier(it.get_group());
         for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
         group_barrier(it.get_group());
       }
       c[row * N + column] = sum;
     });
   }).wait();
}

// Its one strided access is a small share of the traffic.
void rare_column(queue &q) {
  Shared<float> cells(q, 4 * N * N), out(q, N * N);
  q.parallel_for(N, [cells = cells.data, out = out.data](id<1> i) {
     float sum = 0;
     for (int k = 0; k < 4 * N; k++) sum += cells[k * N + i];
     out[i * N] = sum;
   }).wait();
}

void edges(queue &q) {
  Shared<float> in(q, N * N), out(q, N * N);
  q.parallel_for(range<2>(N - 3, N - 3), [in = in.data, out = out.data](id<2> at) {
     float sum = 0;
     for (int dy = -1; dy <= 1; dy++)
       for (int dx = -1; dx <= 1; dx++)
         if (int y = at[0] + dy, x = at[1] + dx; y >= 0 && x >= 0) sum += in[y * N + x];
     out[at[0] * N + at[1]] = sum;
   }).wait();
}

void library_sum(queue &q) {
  Shared<int> terms(q, N * N), sum(q, 1);
  q.parallel_for(range<1>(N * N), reduction(sum.data, plus<>()), [terms = terms.data](id<1> i, auto &sum) {
     sum += terms[i];
   }).wait();
}

// The runtime's header counts the members in a loop, which a GPU does in one instruction.
void leaders(queue &q) {
  Shared<int> sizes(q, N);
  q.parallel_for(nd_range<1>(N, 32), [sizes = sizes.data](nd_item<1> it) {
     auto group = ext::oneapi::experimental::this_kernel::get_opportunistic_group();
     if (group.leader()) sizes[it.get_global_id(0)] = group.get_local_linear_range();
   }).wait();
}

int main(int argc, char **argv) {
  return run_case(argc, argv,
                  {{"columns", columns}, {"rows", rows}, {"structs", structs},
                   {"whole_structs", whole_structs}, {"own_runs", own_runs}, {"gather", look_up<N * N>},
                   {"table", look_up<256>}, {"transpose", transpose}, {"narrow_groups", narrow_groups},
                   {"square_tile", through_tile<16>}, {"padded_tile", through_tile<17>}, {"two_wastes", two_wastes},
                   {"lone_sum", lone_sum}, {"uneven_tasks", uneven_tasks}, {"tree", tree},
                   {"broadcast", broadcast}, {"tiled_product", tiled_product}, {"rare_column", rare_column},
                   {"edges", edges}, {"library_sum", library_sum}, {"leaders", leaders}});
}
