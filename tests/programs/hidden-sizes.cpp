// What the SYCL runtime keeps from the driver: the sizes of sub-buffers and of a graph's allocations, and whose a buffer is.
// silent: ranged_accessors pointer_in_sub_buffer alike_sub_buffers graph_allocation graph_reuses_pages
// silent: ranged_accessors pointer_in_sub_buffer alike_sub_buffers --api=opencl
// reports: pointer_past_sub_buffer past_graph_allocation copy_past_graph_allocation
// reports: pointer_past_sub_buffer --api=opencl
// reports: short_write_back --checks=all,downloads
// silent: streamed --checks=all,downloads
#include "cases.hpp"

#include <sycl/ext/oneapi/experimental/async_alloc/async_alloc.hpp>

namespace ex = sycl::ext::oneapi::experimental;

// The first accessor has the shortest range, and neither starts at the sub-buffer's start.
void ranged_accessors(sycl::queue &q) {
  std::vector<int> cells(256);
  {
    sycl::buffer<int> whole(cells.data(), 256), part(whole, 64, 32);
    for (size_t count : {2, 16})
      q.submit([&](sycl::handler &h) {
        sycl::accessor last(part, h, sycl::range<1>(count), sycl::id<1>(32 - count));
        h.parallel_for(count, [=](sycl::id<1> i) { last[i] += 1; });
      });
  }
  EXPECT(cells[79] == 0 && cells[80] == 1 && cells[95] == 2 && cells[96] == 0);
}

void count_in_part(sycl::queue &q, size_t length, size_t items) {
  sycl::buffer<int> whole(256), part(whole, 64, length);
  q.submit([&](sycl::handler &h) {
    sycl::accessor all(part, h, sycl::write_only, sycl::no_init);
    h.parallel_for(items, [=](sycl::item<1> it) {
      int *raw = all.get_multi_ptr<sycl::access::decorated::no>().get();
      raw[it[0]] = it[0];
    });
  });
}

void pointer_in_sub_buffer(sycl::queue &q) { count_in_part(q, 32, 32); }

void pointer_past_sub_buffer(sycl::queue &q) { count_in_part(q, 32, 33); }

void alike_sub_buffers(sycl::queue &q) {
  for (size_t length : {16, 64, 32}) count_in_part(q, length, length);
}

// Each step has an allocation of its own, with that many elements.
void in_graph(sycl::queue &any, std::initializer_list<size_t> counts, void (*step)(sycl::queue &, int *, size_t)) {
  sycl::queue q(any.get_device(), sycl::property::queue::in_order());
  ex::command_graph graph{q};
  graph.begin_recording(q);
  for (size_t count : counts) {
    auto scratch = static_cast<int *>(ex::async_malloc(q, sycl::usm::alloc::device, count * sizeof(int)));
    step(q, scratch, count);
    ex::async_free(q, scratch);
  }
  graph.end_recording();
  auto ready = graph.finalize();
  q.ext_oneapi_graph(ready), q.ext_oneapi_graph(ready), q.wait();
}

void number(sycl::queue &q, int *cells, size_t count) {
  q.parallel_for(count, [=](sycl::id<1> i) { cells[i] = i; });
}

void graph_allocation(sycl::queue &q) { in_graph(q, {50}, number); }

void graph_reuses_pages(sycl::queue &q) { in_graph(q, {50, 300, 20}, number); }

void past_graph_allocation(sycl::queue &q) {
  in_graph(q, {50}, [](sycl::queue &q, int *cells, size_t count) { number(q, cells, count + 2); });
}

void copy_past_graph_allocation(sycl::queue &q) {
  in_graph(q, {50}, [](sycl::queue &q, int *cells, size_t count) { q.memset(cells, 0, 8 * count); });
}

void short_write_back(sycl::queue &q) {
  std::vector<float> results(64);
  {
    sycl::buffer buffer(results);
    q.submit([&](sycl::handler &h) {
      sycl::accessor out(buffer, h, sycl::write_only, sycl::no_init);
      h.parallel_for(48, [=](sycl::id<1> i) { out[i] = 1; });
    });
  }
  EXPECT(results[47] == 1 && results[48] < -1e9f);
}

// The runtime copies a stream's scratch space to the host, though little of that is written.
void streamed(sycl::queue &q) {
  q.submit([](sycl::handler &h) {
    sycl::stream out(256, 64, h);
    h.parallel_for(8, [=](sycl::id<1> i) { if (i[0] > 8) out << i << sycl::endl; });
  }).wait();
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"ranged_accessors", ranged_accessors}, {"pointer_in_sub_buffer", pointer_in_sub_buffer},
    {"pointer_past_sub_buffer", pointer_past_sub_buffer}, {"alike_sub_buffers", alike_sub_buffers},
    {"graph_allocation", graph_allocation}, {"graph_reuses_pages", graph_reuses_pages},
    {"past_graph_allocation", past_graph_allocation}, {"copy_past_graph_allocation", copy_past_graph_allocation},
    {"short_write_back", short_write_back}, {"streamed", streamed}});
}
