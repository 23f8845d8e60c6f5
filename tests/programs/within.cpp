// Accesses that stay within their memory and are still wrong, and what only looks like one or like a race.
// reports: beyond_range next_row local_row counted_beyond member library_array dangling
// reports: next_row local_row member -O2
// silent: ranged walked hoisted components
// silent: ranged walked hoisted components -O2
#include "cases.hpp"

#include <array>

using namespace sycl;

// Runs on a window of 4 x 4 in a buffer of 6 x 8 that reaches its right edge. `one` is not known to the compiler.
template <class Work> void on_window(queue &q, Work work) {
  int cells[6 * 8] = {};
  buffer<int, 2> whole(cells, range<2>(6, 8));
  q.submit([&](handler &h) {
    accessor window(whole, h, range<2>(4, 4), id<2>(1, 4));
    local_accessor<int, 2> tile(range<2>(5, 4), h);
    h.parallel_for(nd_range<2>({4, 4}, {4, 4}), [=, one = 1 + wrong](nd_item<2> it) {
      work(window, tile, it.get_local_id(0), it.get_local_id(1), one);
    });
  });
}

void beyond_range(queue &q) {
  on_window(q, [](auto window, auto, size_t y, size_t x, int one) { window[y + one][x] = 1; });
}

void next_row(queue &q) {
  on_window(q, [](auto window, auto, size_t y, size_t x, int one) { window[{y, x + one}] = 1; });
}

void local_row(queue &q) {
  on_window(q, [](auto, auto tile, size_t y, size_t x, int one) { tile[y][x + one] = 1; });
}

void counted_beyond(queue &q) {
  on_window(q, [](auto window, auto, size_t, size_t x, int one) {
    atomic_ref<int, memory_order::relaxed, memory_scope::device>(window[0][x - one]).fetch_add(1);
  });
}

// Pointers may lead anywhere in the buffer.
void ranged(queue &q) {
  on_window(q, [](auto window, auto tile, size_t y, size_t x, int one) {
    (&tile[0][0])[4 * y + x] = 1;
    const int *end = &window[y][4 * one], *all = window.template get_multi_ptr<access::decorated::no>().get();
    window[y][x] = tile[y][x] + end[-5] + all[47 * one];
  });
}

struct Cell {
  int neighbours[4];
  float faces[2][3];
  std::array<int, 2> colour;
  int spare[2];
};

template <class Work> void on_cells(queue &q, Work work) {
  Shared<Cell> cells(q, 9);
  q.parallel_for(nd_range<1>(8, 8), [=, cells = cells.data, one = 1 + wrong](nd_item<1> it) {
    work(cells[it.get_local_id(0)], it, one);
  }).wait();
}

void member(queue &q) {
  on_cells(q, [](Cell &cell, nd_item<1>, int one) { cell.faces[one][3 * one] = 1; });
}

void library_array(queue &q) {
  on_cells(q, [](Cell &cell, nd_item<1>, int one) { cell.colour[2 * one] = 1; });
}

void walked(queue &q) {
  on_cells(q, [](Cell &cell, nd_item<1>, int one) {
    float *all = &cell.faces[0][0];
    for (int k = 0; k < 6 * one; k++) all[k] = cell.faces[0][k] + k;
    for (int *at = cell.neighbours; at != &cell.neighbours[4 * one]; at++) *at = 1;
    for (int &part : cell.colour) part = cell.spare[one];
  });
}

const int &at_least_zero(int number) { return number = std::max(number, 0); }

void dangling(queue &q) {
  on_cells(q, [](Cell &cell, nd_item<1>, int one) { cell.spare[0] = at_least_zero(one); });
}

// An optimiser lets all work-items load, and then chooses.
void hoisted(queue &q) {
  on_cells(q, [](Cell &cell, nd_item<1> it, int one) {
    int &latest = *ext::oneapi::group_local_memory_for_overwrite<int>(it.get_group());
    const bool leads = it.get_local_id(0) == 0;
    for (int k = 0; k < 3 * one; k++)
      if (leads) latest = cell.spare[0] = cell.neighbours[k];
    cell.spare[1] = leads ? latest : -1;
  });
}

void components(queue &q) {
  using Body = float __attribute__((ext_vector_type(4)));
  Shared<Body> bodies(q, 64);
  q.parallel_for(64, [bodies = bodies.data](id<1> i) {
    reinterpret_cast<float *>(bodies + i)[0] = bodies[(i + 1) % 64].w;
  }).wait();
}

int main(int argc, char **argv) {
  return run_case(argc, argv,
                  {{"beyond_range", beyond_range}, {"next_row", next_row}, {"local_row", local_row},
                   {"counted_beyond", counted_beyond}, {"ranged", ranged}, {"member", member},
                   {"library_array", library_array}, {"walked", walked}, {"dangling", dangling}, {"hoisted", hoisted},
                   {"components", components}});
}
