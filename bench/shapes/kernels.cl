// Kernels of other shapes than the core ten: bytes, doubles, private arrays, strides, tables and data-dependent flow.

KERNEL brighten(GLOBAL unsigned char* out, GLOBAL const unsigned char* in, int count) {
  int i = GLOBAL_ID, left = i > 0 ? i - 1 : 0, right = i + 1 < count ? i + 1 : i;
  int value = (in[left] + 2 * in[i] + in[right]) / 3;
  out[i] = value > 255 ? 255 : value;
}

KERNEL polynomial(GLOBAL double* out, GLOBAL const double* in) {
  size_t i = GLOBAL_ID;
  double x = in[i], sum = 0;
  for (int k = 24; k > 0; k--) sum = sum * x + 1.0 / k;
  out[i] = sum;
}

KERNEL median(GLOBAL float* out, GLOBAL const float* in) {
  int i = GLOBAL_ID;
  float window[9];
  for (int k = 0; k < 9; k++) {
    float value = in[i + k];
    int at = k;
    for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
    window[at] = value;
  }
  out[i] = window[4];
}

KERNEL transpose(GLOBAL float* out, GLOBAL const float* in, int n) {
  LOCAL_ARRAY(float, tile, 272);
  int y = LOCAL_ID / 16, x = LOCAL_ID % 16, top = GROUP_ID / (n / 16) * 16, left = GROUP_ID % (n / 16) * 16;
  tile[y * 17 + x] = in[(top + y) * n + left + x];
  BARRIER();
  out[(left + y) * n + top + x] = tile[x * 17 + y];
}

KERNEL scan(GLOBAL int* out, GLOBAL const int* in) {
  LOCAL_ARRAY(int, sums, 256);
  int me = LOCAL_ID;
  sums[me] = in[GLOBAL_ID] & 15;
  for (int step = 1; step < 256; step *= 2) {
    BARRIER();
    int before = me >= step ? sums[me - step] : 0;
    BARRIER();
    sums[me] += before;
  }
  out[GLOBAL_ID] = sums[me];
}

KERNEL bitonic(GLOBAL int* out, GLOBAL const int* in) {
  LOCAL_ARRAY(int, keys, 256);
  int me = LOCAL_ID;
  keys[me] = in[GLOBAL_ID];
  for (int size = 2; size <= 256; size *= 2)
    for (int gap = size / 2; gap > 0; gap /= 2) {
      BARRIER();
      int other = me ^ gap;
      if (other > me) {
        int low = keys[me], high = keys[other];
        if ((low > high) == ((me & size) == 0)) keys[me] = high, keys[other] = low;
      }
    }
  BARRIER();
  out[GLOBAL_ID] = keys[me];
}

KERNEL convolve(GLOBAL float* out, GLOBAL const float* in, GLOBAL const float* taps, int width, int height) {
  int i = GLOBAL_ID, y = i / width, x = i % width;
  float sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++)
      if (y + dy >= 0 && y + dy < height && x + dx >= 0 && x + dx < width)
        sum += in[(y + dy) * width + x + dx] * taps[dy * 5 + dx + 12];
  out[y * width + x] = sum;
}

KERNEL gemv(GLOBAL float* out, GLOBAL const float* matrix, GLOBAL const float* x, int columns) {
  int row = GLOBAL_ID;
  float sum = 0;
  for (int k = 0; k < columns; k++) sum += matrix[row * columns + k] * x[k];
  out[row] = sum;
}

KERNEL search(GLOBAL int* out, GLOBAL const int* sorted, GLOBAL const int* keys, int count) {
  int key = keys[GLOBAL_ID], low = 0, high = count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key) low = middle + 1;
    else high = middle;
  }
  out[GLOBAL_ID] = low;
}

KERNEL particles(GLOBAL float* out, GLOBAL const float* in) {
  int i = GLOBAL_ID;
  float x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2], scale = rsqrt(x * x + y * y + z * z + 1);
  out[3 * i] = x * scale, out[3 * i + 1] = y * scale, out[3 * i + 2] = z * scale;
}

KERNEL scatter(GLOBAL float* out, GLOBAL const float* in, int count) {
  unsigned i = GLOBAL_ID;
  out[(i * 40503u) & (count - 1)] = in[i];
}

KERNEL hash(GLOBAL int* out, int items, int count) {
  for (int i = GLOBAL_ID; i < count; i += items) {
    unsigned state = i;
    for (int round = 0; round < 8; round++) state = (state ^ state >> 15) * 2246822519u + round;
    out[i] = state >> 20;
  }
}
