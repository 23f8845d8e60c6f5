// Ranges of two and three dimensions, accessors, vectors, sub-groups, group algorithms and reductions.

// As MEASURE, for a launch that writes `outputs` floats to its argument.
template <class Launch> void measure(const char* name, size_t outputs, Launch launch) {
  float* out = upload(std::vector<float>(outputs));
  auto run = [&] { launch(out), queue->wait(); };
  double first = seconds_of(run), best = first, checksum = 0;
  size_t position = 0;
  for (float value : download<float>(out, outputs)) checksum += double(value) * (position++ % 7 + 1);
  for (int k = 0; k < repeats; k++) best = std::min(best, seconds_of(run));
  release(out);
  std::printf("%s %.6g %.6g %.9g\n", name, best, first, checksum);
}

inline void workloads(int scale) {
  using namespace sycl;
  auto& q = *::queue;
  const size_t count = size_t(scale) << 14, rows = count / 2000, side = std::cbrt(count), order = std::cbrt(32 * count);
  const auto values = random_floats(count, 1);
  float* a = upload(values);
  buffer<float, 2> matrix(values.data(), range<2>(order, order));

  measure("grid2d", rows * 2000, [&](float* out) {
    q.parallel_for(range<2>(rows - 2, 1998), [=](id<2> at) {
      size_t i = (at[0] + 1) * 2000 + at[1] + 1;
      out[i] = a[i - 1] + a[i + 1] + a[i - 2000] + a[i + 2000];
    });
  });
  measure("grid3d", count, [&](float* out) {
    q.parallel_for(range<3>(side, side, side), [=](item<3> it) {
      size_t i = it.get_linear_id(), above = it[0] > 0 ? i - side * side : i, behind = it[1] > 0 ? i - side : i;
      out[i] = a[i] - 0.5f * (a[above] + a[behind]);
    });
  });
  measure("accessors", order * order, [&](float* out) {
    q.submit([&](handler& h) {
      accessor m(matrix, h, read_only);
      h.parallel_for(range<2>(order, order), [=](id<2> at) {
        float sum = 0;
        for (size_t k = 0; k < order; k++) sum += m[at[0]][k] * m[k][at[1]];
        out[at[0] * order + at[1]] = sum;
      });
    });
  });
  measure("vectors", count, [&](float* out) {
    q.parallel_for(range<1>(count / 4), [=](id<1> i) {
      float4 v = reinterpret_cast<const float4*>(a)[i];
      reinterpret_cast<float4*>(out)[i] = v * sycl::dot(v, v) + 1.0f;
    });
  });
  measure("sub_groups", count, [&](float* out) {
    q.parallel_for(nd_range<1>(count, 256), [=](nd_item<1> it) [[sycl::reqd_sub_group_size(16)]] {
      float value = a[it.get_global_id(0)];
      for (int gap = 8; gap > 0; gap /= 2) value += permute_group_by_xor(it.get_sub_group(), value, gap);
      out[it.get_global_id(0)] = value - reduce_over_group(it.get_sub_group(), value, maximum<float>()) / 2;
    });
  });
  measure("softmax", count, [&](float* out) {
    q.parallel_for(nd_range<1>(count, 256), [=](nd_item<1> it) {
      float value = a[it.get_global_id(0)];
      value = sycl::exp(value - reduce_over_group(it.get_group(), value, maximum<float>()));
      out[it.get_global_id(0)] = value / reduce_over_group(it.get_group(), value, plus<float>());
    });
  });
  measure("reduction", 1, [&](float* out) {
    auto largest = reduction(out, maximum<float>());
    q.parallel_for(range<1>(count), largest, [=](id<1> i, auto& most) { most.combine(a[i] * a[i]); });
  });
  release(a);
}
