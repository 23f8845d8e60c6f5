// Naive kernels, each with the twin that the advice of --checks=efficiency leads to.

KERNEL add_naive(GLOBAL float* out, GLOBAL const float* a, GLOBAL const float* b, int side) {
  int row = GLOBAL_ID % side, column = GLOBAL_ID / side;
  out[row * side + column] = a[row * side + column] + b[row * side + column];
}

KERNEL add_tuned(GLOBAL float* out, GLOBAL const float* a, GLOBAL const float* b, int side) {
  int row = GLOBAL_ID / side, column = GLOBAL_ID % side;
  out[row * side + column] = a[row * side + column] + b[row * side + column];
}

// A body has eight numbers, and its mass is the fourth.
KERNEL weigh_naive(GLOBAL float* out, GLOBAL const float* bodies) {
  out[GLOBAL_ID] = 9.81f * bodies[8 * GLOBAL_ID + 3];
}

KERNEL weigh_tuned(GLOBAL float* out, GLOBAL const float* masses) { out[GLOBAL_ID] = 9.81f * masses[GLOBAL_ID]; }

KERNEL scale_naive(GLOBAL float* out, GLOBAL const float* in, int each) {
  for (int k = 0; k < each; k++) out[GLOBAL_ID * each + k] = 2 * in[GLOBAL_ID * each + k];
}

KERNEL scale_tuned(GLOBAL float* out, GLOBAL const float* in, int each, int items) {
  for (int k = 0; k < each; k++) out[GLOBAL_ID + k * items] = 2 * in[GLOBAL_ID + k * items];
}

#define TRANSPOSE(PITCH)                                                                              \
  LOCAL_ARRAY(float, tile, 32 * PITCH);                                                               \
  int x = LOCAL_ID % 32, left = GROUP_ID % (side / 32) * 32, top = GROUP_ID / (side / 32) * 32;       \
  for (int y = LOCAL_ID / 32; y < 32; y += 8) tile[y * PITCH + x] = in[(top + y) * side + left + x];  \
  BARRIER();                                                                                          \
  for (int y = LOCAL_ID / 32; y < 32; y += 8) out[(left + y) * side + top + x] = tile[x * PITCH + y];

KERNEL transpose_naive(GLOBAL float* out, GLOBAL const float* in, int side) { TRANSPOSE(32) }

KERNEL transpose_tuned(GLOBAL float* out, GLOBAL const float* in, int side) { TRANSPOSE(33) }

KERNEL sum_naive(GLOBAL int* out, GLOBAL const int* in, int each) {
  if (LOCAL_ID != 0) return;
  int sum = 0;
  for (int k = 0; k < each; k++) sum += in[GROUP_ID * each + k];
  out[GROUP_ID] = sum;
}

KERNEL sum_tuned(GLOBAL int* out, GLOBAL const int* in, int each) {
  LOCAL_ARRAY(int, sums, 256);
  int sum = 0;
  for (int k = LOCAL_ID; k < each; k += 256) sum += in[GROUP_ID * each + k];
  sums[LOCAL_ID] = sum;
  for (int width = 128; width > 0; width /= 2) {
    BARRIER();
    if (LOCAL_ID < width) sums[LOCAL_ID] += sums[LOCAL_ID + width];
  }
  if (LOCAL_ID == 0) out[GROUP_ID] = sums[0];
}

#define RELAX(task)                                                     \
  float value = 1;                                                      \
  for (int k = 0; k < steps[GLOBAL_ID]; k++) value = 0.999f * value + 0.01f; \
  out[task] = value;

KERNEL relax_naive(GLOBAL float* out, GLOBAL const int* steps) { RELAX(GLOBAL_ID) }

// The tasks are sorted by their steps.
KERNEL relax_tuned(GLOBAL float* out, GLOBAL const int* steps, GLOBAL const int* tasks) { RELAX(tasks[GLOBAL_ID]) }
