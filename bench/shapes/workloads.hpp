// The inputs and launches of kernels.cl. `scale` is a power of two, and multiplies the work of every kernel.
inline void workloads(int scale) {
  const int count = scale << 14, side = 16 << (int)std::log2(count / 256) / 2, width = 1000, columns = 256;
  const auto numbers = random_ints(count, 256, 1);
  const auto floats = random_floats(count + 16, 2);
  auto sorted = random_ints(1 << 14, 1 << 20, 3);
  std::sort(sorted.begin(), sorted.end());
  auto bytes = upload(std::vector<unsigned char>(numbers.begin(), numbers.end()));
  auto doubles = upload(std::vector<double>(floats.begin(), floats.end()));
  auto a = upload(floats), taps = upload(random_floats(columns, 4));
  auto keys = upload(random_ints(count, 1 << 20, 5)), table = upload(sorted);
  const int height = count / 4 / width & ~31, entries = sorted.size(), items = count / 64;

  MEASURE(brighten, unsigned char, count, count, bytes, count);
  MEASURE(polynomial, double, count / 2, count / 2, doubles);
  MEASURE(median, float, count / 8, count / 8, a);
  MEASURE(transpose, float, side * side, side * side, a, side);
  MEASURE(scan, int, count / 4, count / 4, keys);
  MEASURE(bitonic, int, count / 16, count / 16, keys);
  MEASURE(convolve, float, width * height, width * height, a, taps, width, height);
  MEASURE(gemv, float, count / columns, count / columns, a, taps, columns);
  MEASURE(search, int, count / 8, count / 8, table, keys, entries);
  MEASURE(particles, float, count / 4 * 3, count / 4, a);
  MEASURE(scatter, float, count, count, a, count);
  MEASURE(hash, int, count, items, items, count);
  release(bytes), release(doubles), release(a), release(taps), release(keys), release(table);
}
