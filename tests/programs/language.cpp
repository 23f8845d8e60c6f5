// What C++ and SYCL offer beyond arithmetic works in kernels.
// build: -Xclang -fsycl-allow-func-ptr
// silent: specialization constants printing arguments control layouts buffers recursion
// silent: -O2 specialization constants printing arguments control layouts buffers recursion
#include "cases.hpp"

#include <array>
#include <unistd.h>

namespace experimental = sycl::ext::oneapi::experimental;
constexpr int items = 70;

// The same function gives the same on the device and on the host.
template <class Compute> void agree(sycl::queue &q, int line, Compute compute) {
  Shared<int64_t> results(q, items);
  q.parallel_for(items, [=, out = results.data](sycl::id<1> id) { out[id] = compute(int(id)); }).wait();
  for (int id = 0; id < items; ++id) expect(results[id] == compute(id), "the host's result", line);
}

struct Settings {
  bool negate;
  int8_t bias;
  double scale;
  int steps[2];
};
constexpr sycl::specialization_id<Settings> settings(Settings{false, 1, 1.0, {0, 0}});
constexpr sycl::specialization_id<int> untouched(41);

void specialization(sycl::queue &q) {
  Shared<double> result(q, 1);
  for (const double scale : {2.5, -4.0}) {
    q.submit([&](sycl::handler &h) {
      h.set_specialization_constant<settings>({true, -3, scale, {5, 7}});
      h.single_task([out = result.data](sycl::kernel_handler kernel) {
        const Settings s = kernel.get_specialization_constant<settings>();
        *out = (s.negate ? -1 : 1) * s.scale * s.steps[1] + s.bias + kernel.get_specialization_constant<untouched>();
      });
    }).wait();
    EXPECT(result[0] == -scale * 7 + 38);
  }
}

static const char *const names[] = {"zero", "one", "three"};
constexpr struct { short key; double weight; } table[] = {{3, 0.5}, {-7, 8}, {11, -2}};

void constants(sycl::queue &q) {
  agree(q, __LINE__, [](int id) { return names[id % 3][2] + table[id % 3].key * int(table[id / 3 % 3].weight); });
}

// What a launch writes to the standard output.
template <class Launch> std::string printed(Launch launch) {
  std::FILE *file = std::tmpfile();
  const int original = dup(1);
  std::fflush(stdout), dup2(fileno(file), 1);
  launch();
  std::fflush(stdout), dup2(original, 1), close(original), std::rewind(file);
  char text[256];
  const std::string all(text, std::fread(text, 1, sizeof text, file));
  std::fclose(file);
  return all;
}

void printing(sycl::queue &q) {
  EXPECT("-5 0x2a  2.50 1e+100 text c 100% 12345678901\n" == printed([&] {
    q.single_task([] { experimental::printf("%d %#x %5.2f %g %s %c 100%% %ld\n", -5, 42u, 2.5f, 1e100, "text", 'c', 12345678901); }).wait();
  }));
  EXPECT("item {2}: -7 1.5 0x2a true\n" == printed([&] {
    q.submit([](sycl::handler &h) {
      sycl::stream out(1024, 128, h);
      h.parallel_for(4, [=](sycl::id<1> id) {
        if (id == 2) out << "item " << id << ": " << -7 << ' ' << 1.5f << ' ' << sycl::showbase << sycl::hex << 42 << ' ' << true << sycl::endl;
      });
    }).wait();
  }));
}

void arguments(sycl::queue &q) {
  Shared<int> first(q, items), second(q, items);
  for (int id = 0; id < items; ++id) first[id] = id, second[id] = id * id;
  struct View { char tag; const int *rows[2]; sycl::float4 weights; };
  const View view{'v', {first.data, second.data}, {1, 2, 3, 4}};
  const std::array<int16_t, 9> taps{3, 1, 4, 1, 5, 9, 2, 6, 5};
  const int plain[3] = {7, 8, 9};
  const bool flag = true;
  const sycl::half small = 1.5f;
  agree(q, __LINE__, [=](int id) {
    return view.rows[id % 2][id] + view.tag + int(view.weights[id % 4]) * taps[id % 9] + plain[id % 3] + flag + int(small * 2);
  });
  agree(q, __LINE__, [=](int id) {
    auto own = taps;
    own[id % 9] = -id;
    return own[id % 4] + taps[id % 9];
  });
}

void control(sycl::queue &q) {
  agree(q, __LINE__, [](int id) {
    int sum = 0;
    for (int step = 0; step < id; ++step) {
      switch (int64_t(step * id % 7) << 33) {
      case 0: continue;
      case int64_t(1) << 33: sum += 3; [[fallthrough]];
      case int64_t(2) << 33: case int64_t(5) << 33: sum ^= step; break;
      case int64_t(6) << 33: if (sum > 150) return -sum; break;
      default: sum += step;
      }
    }
    return sum;
  });
  // A loop with two ways in.
  agree(q, __LINE__, [](int id) {
    int sum = 0, left = id;
    if (id % 3) goto middle;
    while (left > 0) {
      sum += left;
    middle:
      sum = sum * 3 % 1001, left -= 2;
    }
    return sum;
  });
  agree(q, __LINE__, [](int id) {
    int low = id, high = 40 - id;
    int &larger = low < high ? high : low;
    larger += 100;
    std::swap(low, high);
    return low * 1000 + high;
  });
}

void layouts(sycl::queue &q) {
  struct __attribute__((packed)) Packed { char tag; int64_t wide; short narrow; };
  struct Fields { unsigned low : 3; int middle : 14; unsigned high : 7; };
  struct Colour { uint8_t red, green, blue; };
  Shared<Packed> packed(q, items);
  Shared<Colour> colours(q, items);
  for (int id = 0; id < items; ++id) packed[id] = {'p', int64_t(id) << 40, short(-id)}, colours[id] = {uint8_t(id), 2, uint8_t(3 * id)};
  agree(q, __LINE__, [packed = packed.data, colours = colours.data](int id) {
    const Packed one = packed[id];
    Colour pair[2] = {colours[id], colours[items - 1 - id]};
    std::swap(pair[0], pair[1]);
    Fields fields{};
    fields.middle = -id, fields.high = id, fields.low = id;
    union { float real; uint8_t bytes[4]; } pun{float(id)};
    int zeros[40] = {};
    zeros[id % 40] = 1;
    return one.wide + one.narrow + pair[id % 2].blue + fields.middle * int(fields.low) + int(fields.high) + pun.bytes[2] + zeros[7];
  });
}

void buffers(sycl::queue &q) {
  std::vector<int> cells(4 * 5 * 6, 1);
  {
    sycl::buffer<int, 3> buffer(cells.data(), {4, 5, 6});
    q.submit([&](sycl::handler &h) {
      sycl::accessor window(buffer, h, sycl::range<3>(2, 3, 4), sycl::id<3>(1, 2, 1));
      h.parallel_for(window.get_range(), [=](sycl::item<3> item) { window[item] += window[item[0]][item[1]][item[2]] + item.get_linear_id(); });
    });
  }
  EXPECT(cells[0] == 1 && cells[(1 * 5 + 2) * 6 + 1] == 2 && cells[(2 * 5 + 4) * 6 + 4] == 25);
}

// SYCL forbids a function to name itself, but not to be handed to itself.
struct Step {
  int (*next)(Step, int);
};
SYCL_EXTERNAL int fibonacci(Step step, int n) {
  int parts[2] = {n, 0};
  for (int back = 1; n > 1 && back <= 2; ++back) parts[back - 1] = step.next(step, n - back);
  return parts[0] + parts[1];
}
SYCL_EXTERNAL int negated(Step, int n) { return -n; }

void recursion(sycl::queue &q) {
  agree(q, __LINE__, [](int id) { return fibonacci({id % 5 ? fibonacci : negated}, id % 12); });
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"specialization", specialization}, {"constants", constants}, {"printing", printing}, {"arguments", arguments},
    {"control", control}, {"layouts", layouts}, {"buffers", buffers}, {"recursion", recursion},
  });
}
