// Shared memory between launches that are large enough to take it to a GPU, and every way in which the host gets at it.
// silent: taking_turns threads sums system_calls unwrapped_calls blocked_read copies forked polled beside_kernel
// silent: stored_pointers written_in_turns
// silent: --checks=none taking_turns system_calls copies forked
// reports: --num-threads=1 unwritten_gap carried_gap copied_gap unwaited
// build: -std=c++20
#include <aio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "cases.hpp"

// No multiple of a page.
constexpr int count = 300'001, bytes = count * sizeof(int);

sycl::event start_adding(sycl::queue &q, int *data, int amount, int items = count) {
  return q.parallel_for(items, [=](size_t i) { data[i] += amount; });
}

void add(sycl::queue &q, int *data, int amount, int items = count) { start_adding(q, data, amount, items).wait(); }

// Only reads the memory.
long sum(sycl::queue &q, const int *data) {
  Shared<long> total(q, 1);
  q.parallel_for(count, [=, total = total.data](size_t i) {
    sycl::atomic_ref<long, sycl::memory_order::relaxed, sycl::memory_scope::device>(*total) += data[i] > 0 ? data[i] : 0;
  }).wait();
  return total[0];
}

bool all_are(const int *data, int value, int items = count) { return std::count(data, data + items, value) == items; }

void taking_turns(sycl::queue &q) {
  Shared<int> data(q, count);
  std::vector<int> model(count);
  for (int round = 0; round < 24; round++) {
    add(q, data.data, 1);
    for (int &value : model) value++;
    int at = round * 77'773 % count;
    EXPECT(data[at] == model[at]);
    if (round % 2) data[at] = model[at] = round;
    if (round % 3 == 0) EXPECT(sum(q, data.data) == std::accumulate(model.begin(), model.end(), 0L));
    if (round % 4 == 0) data[count - 1 - round] = model[count - 1 - round] = 5;
    if (round % 8 == 7) std::memset(&data[1000], 0, 200'000), std::memset(&model[1000], 0, 200'000);
  }
  EXPECT(std::equal(model.begin(), model.end(), data.data));
}

// Each has an allocation of its own for launches, and a part of a common one.
void threads(sycl::queue &q) {
  constexpr int parts = 4;
  Shared<int> common(q, count);
  std::atomic<int> errors = 0;
  for (int round = 0; round < 3; round++) {
    add(q, common.data, 1);
    std::vector<std::thread> all;
    for (int part = 0; part < parts; part++)
      all.emplace_back([&, part] {
        sycl::queue own(q.get_context(), q.get_device());
        Shared<int> mine(own, count);
        for (int i = part; i < count; i += parts) errors += common[i]++ != 2 * round + 1;
        for (int step = 1; step < 4; step++) add(own, mine.data, 1), errors += !all_are(mine.data, step);
      });
    for (auto &thread : all) thread.join();
  }
  EXPECT(errors == 0 && sum(q, common.data) == 6L * count);
}

void sums(sycl::queue &q) {
  Shared<int> total(q, 1);
  for (int round = 1; round < 150; round++) {
    q.parallel_for(8192, [total = total.data](size_t) {
      sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::system>(*total)++;
    }).wait();
    EXPECT(total[0] == 8192 * (2 - round % 2));
    if (round % 2 == 0) total[0] = 0;
  }
}

// Memory that a kernel has just written goes to a file, and comes back over what another has.
template <class Save, class Load> void through_file(sycl::queue &q, Save save, Load load) {
  Shared<int> source(q, count), target(q, count);
  FILE *file = std::tmpfile();
  for (int round = 1; round < 3; round++) {
    add(q, source.data, 3), add(q, target.data, 100);
    std::rewind(file);
    EXPECT(save(file, source.data) == bytes);
    std::rewind(file);
    EXPECT(load(file, target.data) == bytes);
    EXPECT(sum(q, target.data) == 3L * round * count);
  }
  std::fclose(file);
}

void system_calls(sycl::queue &q) {
  through_file(q, [](FILE *file, int *data) { return pwrite(fileno(file), data, bytes, 0); },
               [](FILE *file, int *data) { return pread(fileno(file), data, bytes, 0); });
  through_file(q, [](FILE *file, int *data) { return std::fwrite(data, 1, bytes, file); },
               [](FILE *file, int *data) { return std::fread(data, 1, bytes, file); });
}

template <class Start> long asynchronously(Start start, FILE *file, int *data) {
  aiocb request{};
  request.aio_fildes = fileno(file), request.aio_buf = data, request.aio_nbytes = bytes;
  const aiocb *list = &request;
  start(&request);
  while (aio_error(&request) == EINPROGRESS) aio_suspend(&list, 1, nullptr);
  return aio_return(&request);
}

template <class Call> long as_vector(Call call, FILE *file, int *data) {
  iovec vector{data, bytes};
  return call(fileno(file), &vector, 1, 0, 0);
}

void unwrapped_calls(sycl::queue &q) {
  through_file(q, [](FILE *file, int *data) { return syscall(SYS_pwrite64, fileno(file), data, long(bytes), 0L); },
               [](FILE *file, int *data) { return syscall(SYS_pread64, fileno(file), data, long(bytes), 0L); });
  through_file(q, [](FILE *file, int *data) { return as_vector(pwritev2, file, data); },
               [](FILE *file, int *data) { return as_vector(preadv2, file, data); });
  through_file(q, [](FILE *file, int *data) { return asynchronously(aio_write, file, data); },
               [](FILE *file, int *data) { return asynchronously(aio_read, file, data); });
}

// The system fills the end of an allocation after launches that have used its start.
void blocked_read(sycl::queue &q) {
  Shared<int> data(q, count);
  int ends[2], value = 42;
  EXPECT(pipe(ends) == 0);
  add(q, data.data, 1);
  std::thread reader([&] { EXPECT(read(ends[0], &data[count - 1], sizeof value) == sizeof value); });
  usleep(200'000);
  add(q, data.data, 1, count / 2), add(q, data.data, 1, count / 2);
  EXPECT(write(ends[1], &value, sizeof value) == sizeof value);
  reader.join();
  add(q, data.data, 1);
  EXPECT(all_are(data.data, 4, count / 2) && data[count / 2] == 2 && data[count - 1] == 43);
}

// Each copy and fill is of a part, with the host's own writes beside it.
void copies(sycl::queue &q) {
  constexpr int start = 20'001, length = 100'003;
  Shared<int> one(q, count), other(q, count), untouched(q, count);
  int *device = sycl::malloc_device<int>(count, q), *host = sycl::malloc_host<int>(count, q);
  std::vector<int> ordinary(count);
  int *places[] = {one.data, other.data, untouched.data, device, host, ordinary.data()};
  std::vector<std::vector<int>> models(6, std::vector<int>(count));
  q.memset(device, 0, bytes).wait(), q.memset(host, 0, bytes).wait();
  for (int to = 0, round = 1; to < 6; to++)
    for (int from = 0; from < 6; from++, round++) {
      for (int moved : {0, 1}) {
        add(q, places[moved], round + moved);
        for (int &value : models[moved]) value += round + moved;
        places[moved][start - round % 3] = models[moved][start - round % 3] = 7;
      }
      if (to == from) {
        if (places[to] == ordinary.data()) continue;
        q.memset(places[to] + start, round, length * sizeof(int)).wait();
        std::memset(&models[to][start], round, length * sizeof(int));
      } else {
        q.copy(places[from] + start - 1, places[to] + start, length).wait();
        std::copy_n(&models[from][start - 1], length, &models[to][start]);
      }
      std::vector<int> seen(count);
      if (to < 2 && round % 2) EXPECT(sum(q, places[to]) == std::accumulate(models[to].begin(), models[to].end(), 0L));
      q.copy(places[to], seen.data(), count).wait();
      EXPECT(seen == models[to]);
    }
  sycl::free(device, q), sycl::free(host, q);
}

// The child sees what kernels write, also after the fork.
void forked(sycl::queue &q) {
  Shared<int> data(q, count);
  int ends[2], status;
  char token = 0;
  EXPECT(pipe(ends) == 0);
  add(q, data.data, 1);
  pid_t child = fork();
  if (child == 0) {
    bool is_right = data[count - 1] == 1 && read(ends[0], &token, 1) == 1 && data[0] == 2;
    data[1] = 10;
    _exit(!is_right);
  }
  add(q, data.data, 1, count / 2);
  EXPECT(write(ends[1], &token, 1) == 1);
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
  add(q, data.data, 1);
  EXPECT(data[0] == 3 && data[1] == 11);
}

// While a kernel waits for it, the host reads one allocation that earlier kernels wrote, and writes another.
void polled(sycl::queue &q) {
  using Flag = sycl::atomic_ref<int, sycl::memory_order::acq_rel, sycl::memory_scope::system>;
  Shared<int> flags(q, count), message(q, count), other(q, count);
  add(q, flags.data, 1), add(q, message.data, 1), add(q, other.data, 5);
  auto done = q.parallel_for(8192, [flags = flags.data, message = message.data](size_t i) {
    if (i != 0) return;
    Flag(flags[1]).store(2);
    while (Flag(flags[0]).load() != 2) {}
    message[1] = message[0];
  });
  std::thread waiter([&] { done.wait(); });
  while (std::atomic_ref(flags[1]).load() != 2) {}
  message[0] = other[count - 1];
  std::atomic_ref(flags[0]).store(2);
  waiter.join();
  add(q, message.data, 1);
  EXPECT(message[1] == 6);
}

// The host uses the end of an allocation, up to the page on which an unfinished kernel's part ends.
void beside_kernel(sycl::queue &q) {
  Shared<int> data(q, count);
  for (int round = 1; round < 3; round++) {
    add(q, data.data, 1);
    auto done = start_adding(q, data.data, 1, count / 2);
    for (int i = count / 2; i < count; i++) data[i]++;
    done.wait();
    EXPECT(sum(q, data.data) == 2L * round * count);
  }
}

void stored_pointers(sycl::queue &q) {
  Shared<int> large(q, count), small(q, 8);
  Shared<int *> table(q, 2);
  table[0] = large.data, table[1] = small.data;
  for (int round = 1; round < 4; round++) {
    q.parallel_for(count, [table = table.data](size_t i) {
      table[0][i]++;
      if (i < 8) table[1][i]++;
    }).wait();
    EXPECT(large[round] == 2 * round - 1 && large[count - 1] == 2 * round - 1 && all_are(small.data, round, 8));
    for (int i = 0; i < count; i++) large[i]++;
  }
}

// Kernels write the first and the last third, and in between the host writes the middle, but for a gap.
int *with_gap(sycl::queue &q, int gap) {
  int *data = sycl::malloc_shared<int>(count, q);
  q.parallel_for(count / 3, [=](size_t i) { data[i] = 1; }).wait();
  std::fill(data + count / 3 + gap, data + 2 * (count / 3), data[5]);
  q.parallel_for(count - 2 * (count / 3), [=](size_t i) { data[count - 1 - i] = 1; }).wait();
  return data;
}

void written_in_turns(sycl::queue &q) {
  int *data = with_gap(q, 0);
  EXPECT(sum(q, data) == count);
  sycl::free(data, q);
}

void unwritten_gap(sycl::queue &q) {
  int *data = with_gap(q, 100);
  EXPECT(data[count - 1] == 1);
  sum(q, data);
  sycl::free(data, q);
}

// The gap lands in memory that was written, and the host then writes beside it.
template <class Copy> void move_gap(sycl::queue &q, Copy copy) {
  int *data = with_gap(q, 100);
  Shared<int> target(q, count);
  add(q, target.data, 1);
  copy(data, target.data);
  target[count / 3 - 500] = 2;
  sum(q, target.data);
  sycl::free(data, q);
}

void carried_gap(sycl::queue &q) {
  move_gap(q, [&](int *from, int *to) { q.parallel_for(count, [=](size_t i) { to[i] = from[i]; }).wait(); });
}

void copied_gap(sycl::queue &q) {
  move_gap(q, [&](int *from, int *to) { q.copy(from, to, count).wait(); });
}

// Only the first of the host's accesses is reported.
void unwaited(sycl::queue &q) {
  Shared<int> data(q, count);
  add(q, data.data, 1);
  auto done = start_adding(q, data.data, 1);
  EXPECT(data[0] == 2);
  EXPECT(data[count - 1] == 2);
  done.wait();
}

#define CASE(name) {#name, name}

int main(int argc, char **argv) {
  return run_case(argc, argv,
                  {CASE(taking_turns), CASE(threads), CASE(sums), CASE(system_calls), CASE(unwrapped_calls),
                   CASE(blocked_read), CASE(copies), CASE(forked), CASE(polled), CASE(beside_kernel),
                   CASE(stored_pointers), CASE(written_in_turns), CASE(unwritten_gap), CASE(carried_gap),
                   CASE(copied_gap), CASE(unwaited)});
}
