// Copies, frees and the host's own accesses, through the SYCL runtime. CASE-fixed is the correct twin of CASE.
// reports: copy_past_end fill_after_free copy_to_read_only copy_from_unmapped copy_in_other_context
// reports: free_in_other_context free_interior free_foreign free_under_copy host_reads_freed leak_at_exit
// reports: download_not_awaited upload_source_reused upload_source_destroyed
// reports: system_call_beside_fill host_beside_fill fills_overlap unmap_under_copy pointer_from_memory
// silent: copy_past_end-fixed fill_after_free-fixed copy_to_read_only-fixed copy_from_unmapped-fixed
// silent: copy_in_other_context-fixed free_in_other_context-fixed free_interior-fixed free_foreign-fixed
// silent: free_under_copy-fixed host_reads_freed-fixed leak_at_exit-fixed download_not_awaited-fixed
// silent: upload_source_reused-fixed upload_source_destroyed-fixed destination_out_of_scope-fixed
// silent: system_call_beside_fill-fixed host_beside_fill-fixed fills_overlap-fixed polled host_task_between
// silent: barriers_and_profiling rectangles device_global kernel_waits_for_host many_threads unmap_under_copy-fixed
// silent: graph_replayed free_in_queue_order pointer_from_memory-fixed
#include <sycl/sycl.hpp>
#include <sycl/ext/oneapi/experimental/async_alloc/async_alloc.hpp>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <fcntl.h>
#include <map>
#include <numeric>
#include <string>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>
#include <vector>

static bool copy_past_end(sycl::queue &q, bool bug) {
  std::vector<int> values(101, 7);
  int *data = sycl::malloc_device<int>(100, q);
  q.copy(values.data(), data, bug ? 101 : 100).wait();
  sycl::free(data, q);
  return true;
}

static bool fill_after_free(sycl::queue &q, bool bug) {
  int *data = sycl::malloc_device<int>(100, q);
  if (!bug) q.memset(data, 0, 400).wait();
  sycl::free(data, q);
  if (bug) q.memset(data, 0, 400).wait();
  return true;
}

static bool copy_to_read_only(sycl::queue &q, bool bug) {
  void *page = mmap(nullptr, 4096, bug ? PROT_READ : PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char *data = sycl::malloc_device<char>(4096, q);
  q.memset(data, 1, 4096).wait();
  q.memcpy(page, data, 4096).wait();
  sycl::free(data, q);
  return bug || static_cast<char *>(page)[4095] == 1;
}

static bool copy_from_unmapped(sycl::queue &q, bool bug) {
  char *pages = static_cast<char *>(mmap(nullptr, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char *data = sycl::malloc_device<char>(8192, q);
  if (bug) mprotect(pages + 4096, 4096, PROT_NONE);
  q.memcpy(data, pages, 8192).wait();
  sycl::free(data, q);
  return true;
}

static bool unmap_under_copy(sycl::queue &q, bool bug) {
  char *pages = static_cast<char *>(mmap(nullptr, 16384, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char *data = sycl::malloc_device<char>(10000, q);
  sycl::event copied = q.memcpy(data, pages + 100, 10000);
  if (!bug) copied.wait();
  munmap(pages, 16384);
  q.wait();
  sycl::free(data, q);
  return true;
}

static bool copy_in_other_context(sycl::queue &q, bool bug) {
  sycl::queue other(sycl::context(q.get_device()), q.get_device());
  int value = 1, *data = sycl::malloc_device<int>(1, other);
  (bug ? q : other).copy(&value, data, 1).wait();
  sycl::free(data, other);
  return true;
}

static bool free_in_other_context(sycl::queue &q, bool bug) {
  sycl::queue other(sycl::context(q.get_device()), q.get_device());
  int *data = sycl::malloc_device<int>(1, other);
  sycl::free(data, bug ? q : other);
  return true;
}

static bool free_interior(sycl::queue &q, bool bug) {
  int *data = sycl::malloc_shared<int>(8, q);
  if (bug) sycl::free(data + 2, q);
  sycl::free(data, q);
  return true;
}

static bool free_foreign(sycl::queue &q, bool bug) {
  std::vector<int> values(8);
  sycl::free(bug ? values.data() : nullptr, q);
  return true;
}

static bool free_under_copy(sycl::queue &q, bool bug) {
  int value = 1, *data = sycl::malloc_device<int>(1, q);
  sycl::event copied = q.copy(&value, data, 1);
  if (!bug) copied.wait();
  sycl::free(data, q);
  q.wait();
  return true;
}

static bool host_reads_freed(sycl::queue &q, bool bug) {
  int *data = sycl::malloc_shared<int>(8, q);
  data[3] = 5;
  if (bug) sycl::free(data, q);
  const int got = data[3];
  if (!bug) sycl::free(data, q);
  return bug || got == 5;
}

// The buffer's memory is still allocated at the exit, but it is not the program's to free.
static bool leak_at_exit(sycl::queue &q, bool bug) {
  sycl::buffer<int> buffer(16);
  q.submit([&](sycl::handler &h) { h.fill(sycl::accessor(buffer, h, sycl::write_only, sycl::no_init), 1); }).wait();
  void *aligned = sycl::aligned_alloc_host(256, 64, q);
  if (!bug) sycl::free(aligned, q);
  std::puts("ok");
  std::exit(0);
}

static bool download_not_awaited(sycl::queue &q, bool bug) {
  std::vector<int> got(100000);
  int *data = sycl::malloc_device<int>(got.size(), q);
  q.memset(data, 1, got.size() * 4).wait();
  sycl::event copied = q.copy(data, got.data(), got.size());
  if (!bug) copied.wait();
  const int middle = got[50000];
  q.wait();
  sycl::free(data, q);
  return middle == 0x01010101;
}

static bool upload_source_reused(sycl::queue &q, bool bug) {
  int *data = sycl::malloc_device<int>(2, q);
  int value = 1;
  sycl::event copied = q.copy(&value, data, 1);
  if (!bug) copied.wait();
  value = 2;
  q.wait();
  sycl::free(data, q);
  return true;
}

static bool upload_source_destroyed(sycl::queue &q, bool bug) {
  int *data = sycl::malloc_device<int>(5000, q);
  {
    std::vector<int> values(5000, 1);
    sycl::event copied = q.copy(values.data(), data, values.size());
    if (!bug) copied.wait();
  }
  q.wait();
  sycl::free(data, q);
  return true;
}

static void download_to_stack(sycl::queue &q, const char *data, bool wait) {
  char frame[32768];
  sycl::event copied = q.memcpy(frame, data, sizeof frame);
  if (wait) copied.wait();
}

static bool destination_out_of_scope(sycl::queue &q, bool bug) {
  char *data = sycl::malloc_device<char>(32768, q);
  q.memset(data, 1, 32768).wait();
  download_to_stack(q, data, !bug);
  q.wait();
  sycl::free(data, q);
  return true;
}

static bool system_call_beside_fill(sycl::queue &q, bool bug) {
  char *data = sycl::malloc_host<char>(200, q);
  const int zeros = open("/dev/zero", O_RDONLY);
  q.memset(data, 1, 100);
  const ssize_t count = read(zeros, data + (bug ? 99 : 100), 100);
  q.wait();
  sycl::free(data, q);
  return count == 100;
}

static bool host_beside_fill(sycl::queue &q, bool bug) {
  constexpr size_t half = 1000001;
  char *data = sycl::malloc_shared<char>(2 * half, q);
  q.memset(data, 1, half);
  for (size_t i = 2 * half - 1; i >= (bug ? half - 1 : half); --i) data[i] = 2;
  q.wait();
  const bool right = std::accumulate(data, data + 2 * half, 0) == 3 * half;
  sycl::free(data, q);
  return bug || right;
}

static bool fills_overlap(sycl::queue &q, bool bug) {
  char *data = sycl::malloc_device<char>(200, q);
  q.memset(data, 1, 100);
  q.memset(data + (bug ? 99 : 100), 2, 100);
  q.wait();
  sycl::free(data, q);
  return true;
}

static bool polled(sycl::queue &q, bool) {
  int *data = sycl::malloc_shared<int>(1, q);
  sycl::event done = q.memset(data, 0, 4);
  using sycl::info::event_command_status;
  while (done.get_info<sycl::info::event::command_execution_status>() != event_command_status::complete) {}
  const int got = *data;
  sycl::free(data, q);
  return got == 0;
}

static bool host_task_between(sycl::queue &q, bool) {
  int *data = sycl::malloc_shared<int>(1, q), got = 0;
  sycl::event step = q.memset(data, 0, 4);
  for (int round = 0; round < 20; ++round) {
    step = q.submit([&](sycl::handler &h) {
      h.depends_on(step);
      h.host_task([=] { ++*data; });
    });
    step = q.single_task(step, [=] { *data += 2; });
  }
  q.copy(data, &got, 1, step).wait();
  sycl::free(data, q);
  return got == 60;
}

static bool barriers_and_profiling(sycl::queue &base, bool) {
  sycl::queue q(base.get_context(), base.get_device(), sycl::property::queue::enable_profiling());
  int got = 0, *data = sycl::malloc_device<int>(1, q);
  q.memset(data, 1, 4);
  q.ext_oneapi_submit_barrier();
  sycl::event copied = q.copy(data, &got, 1);
  using namespace sycl::info::event_profiling;
  const auto start = copied.get_profiling_info<command_start>(), end = copied.get_profiling_info<command_end>();
  sycl::free(data, q);
  return got == 0x01010101 && copied.get_profiling_info<command_submit>() <= start && start < end && end - start < 1e10;
}

static bool rectangles(sycl::queue &q, bool) {
  std::vector<int> grid(6 * 8), block(2 * 3);
  std::iota(grid.begin(), grid.end(), 0);
  sycl::buffer<int, 2> buffer(grid.data(), {6, 8});
  q.submit([&](sycl::handler &h) {
    h.copy(sycl::accessor(buffer, h, sycl::range(2, 3), sycl::id(1, 4), sycl::read_only), block.data());
  }).wait();
  return block == std::vector<int>{12, 13, 14, 20, 21, 22};
}

sycl::ext::oneapi::experimental::device_global<int> counter;

static bool device_global(sycl::queue &q, bool) {
  int value = 40;
  q.copy(&value, counter).wait();
  q.single_task([] { counter.get() += 2; }).wait();
  q.copy(counter, &value).wait();
  return value == 42;
}

static bool graph_replayed(sycl::queue &q, bool) {
  int got = 0, *data = sycl::malloc_device<int>(1, q);
  q.memset(data, 0, 4).wait();
  sycl::ext::oneapi::experimental::command_graph graph(q.get_context(), q.get_device());
  graph.begin_recording(q);
  q.copy(data, &got, 1, q.single_task([=] { *data += 2; }));
  graph.end_recording();
  auto executable = graph.finalize();
  for (int round = 0; round < 3; ++round) q.ext_oneapi_graph(executable);
  q.wait();
  q.ext_oneapi_graph(executable).wait();
  sycl::free(data, q);
  return got == 8;
}

static bool free_in_queue_order(sycl::queue &base, bool) {
  sycl::queue q(base.get_context(), base.get_device(), sycl::property::queue::in_order());
  int got = 0;
  void *data = sycl::ext::oneapi::experimental::async_malloc(q, sycl::usm::alloc::device, 4);
  q.memset(data, 1, 4);
  q.memcpy(&got, data, 4);
  sycl::ext::oneapi::experimental::async_free(q, data);
  q.wait();
  return got == 0x01010101;
}

static bool pointer_from_memory(sycl::queue &q, bool bug) {
  int **table = sycl::malloc_shared<int *>(1, q);
  int *data = *table = sycl::malloc_shared<int>(1, q);
  sycl::event done = q.single_task([=] { **table = 7; });
  if (!bug) done.wait();
  const int got = *data;
  q.wait();
  sycl::free(data, q);
  sycl::free(table, q);
  return got == 7;
}

static bool kernel_waits_for_host(sycl::queue &q, bool) {
  using Flag = sycl::atomic_ref<int, sycl::memory_order::acq_rel, sycl::memory_scope::system>;
  int *words = sycl::malloc_shared<int>(3, q);
  std::fill(words, words + 3, 0);
  q.single_task([=] {
    while (Flag(words[0]).load() == 0) {}
    words[2] = words[1] + 1;
  });
  words[1] = 41;
  __atomic_store_n(words, 1, __ATOMIC_RELEASE);
  q.wait();
  const int got = words[2];
  sycl::free(words, q);
  return got == 42;
}

static bool many_threads(sycl::queue &shared, bool) {
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads;
  for (int t = 0; t < 16; ++t)
    threads.emplace_back([&, t] {
      sycl::queue q = t % 2 ? shared : sycl::queue(shared.get_context(), shared.get_device());
      for (int round = 0; round < 50; ++round) {
        int *data = sycl::malloc_shared<int>(1, q), got = 0;
        *data = round;
        q.copy(data, &got, 1, q.single_task([=] { *data += t; })).wait();
        wrong += got != round + t || *data != got;
        sycl::free(data, q);
      }
    });
  for (std::thread &thread : threads) thread.join();
  return wrong == 0;
}

int main(int, char **argv) {
#define CASE(name) {#name, name}
  const std::map<std::string, bool (*)(sycl::queue &, bool)> cases = {
      CASE(copy_past_end), CASE(fill_after_free), CASE(copy_to_read_only), CASE(copy_from_unmapped),
      CASE(copy_in_other_context), CASE(free_in_other_context), CASE(free_interior), CASE(free_foreign),
      CASE(free_under_copy), CASE(host_reads_freed), CASE(leak_at_exit), CASE(download_not_awaited),
      CASE(upload_source_reused), CASE(upload_source_destroyed), CASE(destination_out_of_scope),
      CASE(system_call_beside_fill), CASE(host_beside_fill), CASE(fills_overlap), CASE(polled),
      CASE(host_task_between), CASE(barriers_and_profiling), CASE(rectangles), CASE(device_global),
      CASE(kernel_waits_for_host), CASE(many_threads), CASE(unmap_under_copy), CASE(graph_replayed),
      CASE(free_in_queue_order), CASE(pointer_from_memory)};
  sycl::queue q;
  const std::string name = argv[1];
  const bool right = cases.at(name.substr(0, name.find('-')))(q, name.find("-fixed") == name.npos);
  std::puts(right ? "ok" : "wrong result");
  return !right;
}
