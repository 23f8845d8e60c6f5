// Changing a finalized graph.
// silent: whole_graph parameters range other_kernel
// reports: short_array freed_array
// reports: whole_graph --device=arc-a770
// build: -w
#include "cases.hpp"

namespace ex = sycl::ext::oneapi::experimental;

auto counting(sycl::queue &q, int *cells, int step) {
  ex::command_graph graph{q};
  auto first = graph.add([=](sycl::handler &h) { h.parallel_for(16, [=](sycl::id<1> i) { cells[i] += step; }); });
  graph.add([=](sycl::handler &h) { h.single_task([=] { cells[0] += cells[15]; }); }, ex::property::node::depends_on(first));
  return graph;
}

// Runs a graph on one array, and then on another.
void retarget(sycl::queue &q, int *first, int *second, const std::function<void()> &between = [] {}) {
  auto ready = counting(q, first, 1).finalize(ex::property::graph::updatable{});
  q.ext_oneapi_graph(ready).wait();
  ready.update(counting(q, second, 10));
  between();
  q.ext_oneapi_graph(ready).wait();
}

void whole_graph(sycl::queue &q) {
  Shared<int> first(q, 16), second(q, 16);
  retarget(q, first.data, second.data);
  EXPECT(first[0] == 2 && first[15] == 1 && second[0] == 20 && second[15] == 10);
}

void short_array(sycl::queue &q) {
  Shared<int> first(q, 16), second(q, 15);
  retarget(q, first.data, second.data);
}

void freed_array(sycl::queue &q) {
  Shared<int> first(q, 16);
  int *second = sycl::malloc_shared<int>(16, q);
  retarget(q, first.data, second, [&] { sycl::free(second, q); });
}

void parameters(sycl::queue &q) {
  Shared<int> first(q, 1), second(q, 1);
  ex::command_graph graph{q};
  int *cell = first.data;
  ex::dynamic_parameter target(graph, cell);
  auto node = graph.add([&](sycl::handler &h) {
    h.set_arg(0, target);
    h.single_task([=] { ++*cell; });
  });
  auto ready = graph.finalize(ex::property::graph::updatable{});
  q.ext_oneapi_graph(ready);
  target.update(second.data);
  ready.update(node);
  q.ext_oneapi_graph(ready), q.ext_oneapi_graph(ready), q.wait();
  EXPECT(first[0] == 1 && second[0] == 2);
}

void range(sycl::queue &q) {
  Shared<int> cells(q, 64);
  ex::command_graph graph{q};
  auto node = graph.add([p = cells.data](sycl::handler &h) {
    h.parallel_for(sycl::nd_range<1>(16, 8), [=](sycl::nd_item<1> it) { p[it.get_global_id(0)] += it.get_local_range(0); });
  });
  auto ready = graph.finalize(ex::property::graph::updatable{});
  q.ext_oneapi_graph(ready).wait();
  node.update_nd_range(sycl::nd_range<1>(64, 32));
  ready.update(node);
  q.ext_oneapi_graph(ready).wait();
  EXPECT(cells[0] == 40 && cells[63] == 32);
}

void other_kernel(sycl::queue &q) {
  Shared<int> cell(q, 1);
  ex::command_graph graph{q};
  auto add = [p = cell.data](sycl::handler &h) { h.single_task([=] { *p += 3; }); };
  auto scale = [p = cell.data, by = 5](sycl::handler &h) { h.single_task([=] { *p *= by; }); };
  ex::dynamic_command_group choice(graph, {add, scale});
  auto node = graph.add(choice);
  auto ready = graph.finalize(ex::property::graph::updatable{});
  q.ext_oneapi_graph(ready).wait();
  choice.set_active_index(1);
  ready.update(node);
  q.ext_oneapi_graph(ready).wait();
  EXPECT(cell[0] == 15);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"whole_graph", whole_graph}, {"parameters", parameters}, {"range", range}, {"other_kernel", other_kernel},
    {"short_array", short_array}, {"freed_array", freed_array}});
}
