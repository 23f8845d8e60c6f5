inline void workloads(int scale) {
  const int side = 128 * int(std::sqrt(scale)), cells = side * side, count = cells / 4;
  auto a = upload(random_floats(cells, 1)), b = upload(random_floats(cells, 2));
  MEASURE(add_naive, float, cells, cells, a, b, side)
  MEASURE(add_tuned, float, cells, cells, a, b, side)
  MEASURE(scale_naive, float, cells, cells / 32, a, 32)
  MEASURE(scale_tuned, float, cells, cells / 32, a, 32, cells / 32)
  MEASURE(transpose_naive, float, cells, cells / 4, a, side)
  MEASURE(transpose_tuned, float, cells, cells / 4, a, side)
  release(a), release(b);

  std::vector<float> numbers = random_floats(8 * size_t(count), 3), fourths;
  for (int k = 0; k < count; k++) fourths.push_back(numbers[8 * size_t(k) + 3]);
  auto bodies = upload(numbers), masses = upload(fourths);
  MEASURE(weigh_naive, float, count, count, bodies)
  MEASURE(weigh_tuned, float, count, count, masses)
  release(bodies), release(masses);

  auto terms = upload(random_ints(cells, 100, 4));
  MEASURE(sum_naive, int, cells / 4096, cells / 16, terms, 4096)
  MEASURE(sum_tuned, int, cells / 4096, cells / 16, terms, 4096)
  release(terms);

  const int tasks = count / 4;
  std::vector<int> lengths = random_ints(tasks, 16, 5), order(tasks), in_order;
  for (int& length : lengths) length = length == 0 ? 2000 : length;
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int one, int other) { return lengths[one] > lengths[other]; });
  for (int task : order) in_order.push_back(lengths[task]);
  auto steps = upload(lengths), sorted_steps = upload(in_order), sorted_tasks = upload(order);
  MEASURE(relax_naive, float, tasks, tasks, steps)
  MEASURE(relax_tuned, float, tasks, tasks, sorted_steps, sorted_tasks)
  release(steps), release(sorted_steps), release(sorted_tasks);
}
