// SYCL's images, over both back ends.
// reports: outside
// silent: inside
// silent: inside --api=opencl
#include <sycl/sycl.hpp>

int main(int argc, char** argv) {
  int shift = std::string(argv[1]) == "outside";
  std::vector<sycl::float4> from(8), to(8);
  for (int i = 0; i < 8; i++) from[i] = sycl::float4(i);
  {
    sycl::queue queue;
    sycl::image<2> in(from.data(), sycl::image_channel_order::rgba, sycl::image_channel_type::fp32, {4, 2});
    sycl::image<2> out(to.data(), sycl::image_channel_order::rgba, sycl::image_channel_type::fp32, {4, 2});
    sycl::sampler linear(sycl::coordinate_normalization_mode::unnormalized, sycl::addressing_mode::clamp_to_edge,
                         sycl::filtering_mode::linear);
    queue.submit([&](sycl::handler& handler) {
      auto source = in.get_access<sycl::float4, sycl::access::mode::read>(handler);
      auto target = out.get_access<sycl::float4, sycl::access::mode::write>(handler);
      handler.parallel_for(sycl::range<2>(4, 2), [=](sycl::item<2> item) {
        sycl::int2 at(item[0], item[1]);
        sycl::float4 between = source.read(sycl::float2(item[0] + 1.f, item[1] + .5f), linear);
        target.write(at + sycl::int2(shift, 0), between + source.read(at) + float(source.get_range()[0]));
      });
    });
  }
  std::puts(to[1].x() == 6.5f && to[7].w() == 18 ? "ok" : "wrong");
}
