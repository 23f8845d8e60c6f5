// The inputs and launches of kernels.cl. `scale` multiplies the work of every kernel.
inline void workloads(int scale) {
  const int count = scale << 14, depth = 64, width = count / depth, bodies = count / 8, size = 1 << 12, gap = 1 << 8;
  const auto values = random_ints(count, 1 << 20, 2);
  auto a = upload(random_floats(count, 1));
  auto keys = upload(values);
  auto neighbours = upload(random_ints(count, 512, 5));
  // Nodes that are near in the mesh are near in memory.
  std::vector<int> order(count), before(count);
  std::iota(order.begin(), order.end(), 0);
  std::minstd_rand next(3);
  for (int start = 0; start < count; start += 4096) std::shuffle(&order[start], &order[start] + 4096, next);
  for (int i = 1; i < count; i++) before[i] = before[i - 1] + (values[i - 1] & 1);
  auto ends = upload(order), places = upload(before);

  MEASURE(network_step, int, count, count / 2, size, gap);
  MEASURE(march, float, count, width, a, width, depth);
  MEASURE(fields, float, count, bodies, neighbours, bodies);
  MEASURE(edges, float, count, count / 2, ends, a);
  MEASURE(compact, int, count, count, keys, places);
  MEASURE(compact_groups, int, count / 2, count / 2, keys);
  MEASURE(append, int, count, count, keys);
  MEASURE(odd_even, int, count / 2, count / 4, keys);
  MEASURE(insertion, int, count, count / 8, keys);
  MEASURE(mirror, double, count / 2, count / 2, a);
  MEASURE(heaps, int, count, count / 16, keys);
  const int nodes = int(std::sqrt(count)) / 16 * 16;
  MEASURE(shortest_paths, int, nodes * nodes, nodes * nodes, nodes, 7);
  release(a), release(keys), release(neighbours), release(ends), release(places);
}
