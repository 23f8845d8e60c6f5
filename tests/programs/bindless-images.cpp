// Images that kernels reach through handles.
// silent: fetched sampled pitched bytes layers
// silent: fetched sampled pitched bytes layers -O2
// reports: past_edge destroyed_handle freed_memory unwritten racing
// reports: fetched --device=max-1550
// build: -w
#include "cases.hpp"

#include <numeric>

namespace ex = sycl::ext::oneapi::experimental;
using sycl::image_channel_type;
using sycl::int2;

constexpr int WIDTH = 5, HEIGHT = 3;
const ex::image_descriptor FLOATS({WIDTH, HEIGHT}, 1, image_channel_type::fp32);

std::vector<float> ramp(int count = WIDTH * HEIGHT) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

enum Fault { None, PastEdge, Destroyed, Freed, Unwritten, Racing };

// Each texel becomes twice that of the other image.
template <Fault fault> void doubled(sycl::queue &q) try {
  auto values = ramp();
  auto from = ex::alloc_image_mem(FLOATS, q), to = ex::alloc_image_mem(FLOATS, q);
  auto in = ex::create_image(from, FLOATS, q), out = ex::create_image(to, FLOATS, q);
  if (fault != Unwritten) q.ext_oneapi_copy(values.data(), from, FLOATS).wait();
  if (fault == Destroyed) ex::destroy_image_handle(in, q);
  if (fault == Freed) ex::free_image_mem(from, ex::image_type::standard, q);
  q.parallel_for(sycl::range<2>(HEIGHT, WIDTH), [=](sycl::id<2> at) {
     float value = ex::fetch_image<float>(in, int2(at[1] + (fault == PastEdge), at[0]));
     ex::write_image(out, int2(fault == Racing ? 0 : at[1], at[0]), value > 99 ? 0 : 2 * value + (fault == Unwritten));
   }).wait();
  q.ext_oneapi_copy(to, values.data(), FLOATS).wait();
  for (int i = 0; fault == None && i < WIDTH * HEIGHT; ++i) EXPECT(values[i] == 2 * i);
  if (fault != Destroyed) ex::destroy_image_handle(in, q);
  if (fault != Freed) ex::free_image_mem(from, ex::image_type::standard, q);
  ex::destroy_image_handle(out, q), ex::free_image_mem(to, ex::image_type::standard, q);
} catch (const sycl::exception &) {
  std::puts("refused");
}

const ex::bindless_image_sampler LINEAR(sycl::addressing_mode::clamp_to_edge,
                                        sycl::coordinate_normalization_mode::normalized, sycl::filtering_mode::linear);

// The handle goes through memory, as in a table of textures.
void expect_ramp(sycl::queue &q, ex::sampled_image_handle image) {
  Shared<float> out(q, 3);
  Shared<ex::sampled_image_handle> table(q, 1);
  table[0] = image;
  q.single_task([table = table.data, out = out.data] {
     out[0] = ex::sample_image<float>(*table, sycl::float2(2.0f / WIDTH, 2.0f / HEIGHT));
     out[1] = ex::sample_image<float>(*table, sycl::float2(9, 9));
     out[2] = ex::fetch_image<float>(*table, int2(3, 1));
   }).wait();
  EXPECT(std::abs(out[0] - (6 + 7 + 11 + 12) / 4.0f) < 1e-4 && out[1] == 14 && out[2] == 8);
  ex::destroy_image_handle(image, q);
}

void sampled(sycl::queue &q) {
  ex::image_mem memory(FLOATS, q);
  auto values = ramp();
  q.ext_oneapi_copy(values.data(), memory.get_handle(), FLOATS).wait();
  expect_ramp(q, ex::create_image(memory, LINEAR, FLOATS, q));
}

void pitched(sycl::queue &q) {
  size_t pitch;
  void *memory = ex::pitched_alloc_device(&pitch, FLOATS, q);
  auto values = ramp();
  q.ext_oneapi_copy(values.data(), memory, FLOATS, pitch).wait();
  expect_ramp(q, ex::create_image(memory, pitch, LINEAR, FLOATS, q));
  std::vector<float> back(values.size());
  q.ext_oneapi_copy(memory, back.data(), FLOATS, pitch).wait();
  EXPECT(back == values);
  sycl::free(memory, q);
}

void bytes(sycl::queue &q) {
  ex::image_descriptor row({2}, 4, image_channel_type::unsigned_int8);
  ex::image_mem memory(row, q);
  auto image = ex::create_image(memory, row, q);
  unsigned char values[8] = {1, 100, 200, 254};
  q.ext_oneapi_copy(values, memory.get_handle(), row).wait();
  q.single_task([=] { ex::write_image(image, 1, ex::fetch_image<sycl::uchar4>(image, 0) + 1); }).wait();
  q.ext_oneapi_copy(memory.get_handle(), values, row).wait();
  EXPECT(values[4] == 2 && values[5] == 101 && values[6] == 201 && values[7] == 255);
  ex::destroy_image_handle(image, q);
}

void layers(sycl::queue &q) {
  ex::image_descriptor array({WIDTH, HEIGHT}, 1, image_channel_type::fp32, ex::image_type::array, 1, 2);
  ex::image_mem memory(array, q);
  auto image = ex::create_image(memory, array, q);
  auto values = ramp(2 * WIDTH * HEIGHT);
  q.ext_oneapi_copy(values.data(), memory.get_handle(), array).wait();
  Shared<float> out(q, 1);
  q.single_task([=, out = out.data] { *out = ex::fetch_image_array<float>(image, int2(1, 2), 1); }).wait();
  EXPECT(out[0] == 26);
  ex::destroy_image_handle(image, q);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"fetched", doubled<None>}, {"sampled", sampled}, {"pitched", pitched}, {"bytes", bytes}, {"layers", layers},
    {"past_edge", doubled<PastEdge>}, {"destroyed_handle", doubled<Destroyed>}, {"freed_memory", doubled<Freed>},
    {"unwritten", doubled<Unwritten>}, {"racing", doubled<Racing>}});
}
