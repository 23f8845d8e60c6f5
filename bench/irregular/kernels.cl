// Race-free kernels whose writes follow no simple pattern of ownership. In the dialect of ../core.

// One colour of a Gauss-Seidel sweep, in place, on rows of 1024.
KERNEL red_black(GLOBAL float* grid, GLOBAL const float* source, int rows, int colour) {
  int i = GLOBAL_ID, y = i / 512, x = i % 512 * 2 + ((y + colour) & 1), at = y * 1024 + x;
  if (y == 0 || y == rows - 1 || x == 0 || x == 1023) return;
  grid[at] = 0.25f * (grid[at - 1] + grid[at + 1] + grid[at - 1024] + grid[at + 1024] + source[at]);
}

// Lattice Boltzmann: each cell pushes nine populations to its neighbours on a torus.
KERNEL stream_collide(GLOBAL float* next, GLOBAL const float* now, int width, int height) {
  int i = GLOBAL_ID, x = i % width, y = i / width, cells = width * height;
  float f[9], density = 0;
  for (int q = 0; q < 9; q++) f[q] = now[q * cells + i], density += f[q];
  for (int q = 0; q < 9; q++) {
    int to_x = (x + q % 3 - 1 + width) % width, to_y = (y + q / 3 - 1 + height) % height;
    next[q * cells + to_y * width + to_x] = f[q] + 0.6f * (density / 9 - f[q]);
  }
}

// The last step of a radix sort: each key goes where its rank says.
KERNEL rank_scatter(GLOBAL int* sorted, GLOBAL const int* keys, GLOBAL const int* ranks) {
  sorted[ranks[GLOBAL_ID]] = keys[GLOBAL_ID];
}

// Butterflies in local memory, whose partners change at each step.
KERNEL walsh(GLOBAL float* out, GLOBAL const float* in) {
  LOCAL_ARRAY(float, values, 512);
  int me = LOCAL_ID, base = GROUP_ID * 512;
  values[me] = in[base + me], values[me + 256] = in[base + me + 256];
  for (int stride = 256; stride > 0; stride >>= 1) {
    BARRIER();
    int low = me & (stride - 1), left = ((me - low) << 1) + low;
    float a = values[left], b = values[left + stride];
    values[left] = a + b, values[left + stride] = a - b;
  }
  BARRIER();
  out[base + me] = values[me] * values[me], out[base + me + 256] = values[me + 256] * values[me + 256];
}

// Each work-item fills a run of the output whose ends come from memory.
KERNEL expand_rows(GLOBAL float* out, GLOBAL const int* starts, GLOBAL const float* in) {
  int row = GLOBAL_ID;
  for (int k = starts[row]; k < starts[row + 1]; k++) out[k] = in[k] * in[row];
}
