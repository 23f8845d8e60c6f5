// Intel's matrix products and 2D blocks in OpenCL C, each against a plain loop.
// silent: narrow split --device=arc-a770
// silent: wide tf32 rows turned stored --device=max-1550
// reports: past_end odd_pitch too_narrow unequal --device=max-1550
// build: -lOpenCL
#include "opencl-compare.h"

// The element in row k of a work-item's column of B is the k-th of its vector.
static const char* for_8_lanes = R"(
#define B(k) (in[1024 + 32 * LANE + (k)])
KERNEL(narrow, 8) {
  int4 a = as_int4(intel_sub_group_block_read4((global uint*)in));
  int4 c = intel_sub_group_i8_u8_matrix_mad_k32(a, vload8(LANE, (global uint*)(in + 1024)), (int4)(1, 2, 3, 4));
  EACH(m, 4) {
    int sum = m + 1;
    EACH(k, 32) sum += (char)in[32 * m + k] * B(k);
    SAME(c[m], sum);
  }
}
KERNEL(split, 8) {
  uint2 half_of_a = intel_sub_group_block_read2((global uint*)in + 16 * get_sub_group_id());
  int4 c = intel_sub_group_u8_u8_split_matrix_mad_k32(half_of_a, vload8(LANE, (global uint*)(in + 1024)), (int4)0);
  EACH(m, 4) {
    int sum = 0;
    EACH(k, 32) sum += in[32 * m + k] * B(k);
    SAME(c[m], sum);
  }
}
)";

static const char* for_16_lanes = R"(
#define A(m, k) (float)(in[16 * (m) + (k)] % 16 - 8)
#define B(k) (float)(in[1024 + 16 * LANE + (k)] % 16 - 8)
KERNEL(wide, 16) {
  half8 a; half16 b; ushort8 brain_a; ushort16 brain_b;
  EACH(m, 8) a[m] = A(m, LANE), brain_a[m] = as_uint(A(m, LANE)) >> 16;
  EACH(k, 16) b[k] = B(k), brain_b[k] = as_uint(B(k)) >> 16;
  float8 c = intel_sub_group_f16_f16_matrix_mad_k16(as_short8(a), as_int8(b), (float8)0.5f);
  float8 brain_c = intel_sub_group_bf16_bf16_matrix_mad_k16(as_short8(brain_a), as_int8(brain_b), (float8)0.5f);
  EACH(m, 8) {
    float sum = 0.5f;
    EACH(k, 16) sum += A(m, k) * B(k);
    SAME(c[m], sum), SAME(brain_c[m], sum);
  }
}
KERNEL(tf32, 16) {
  float2 a; float8 b;
  EACH(m, 2) a[m] = A(2 * m + LANE / 8, LANE % 8);
  EACH(k, 8) b[k] = B(k);
  float4 c = intel_sub_group_tf32_tf32_matrix_mad_k8(a, b, (float4)0);
  EACH(m, 4) {
    float sum = 0;
    EACH(k, 8) sum += A(m, k) * B(k);
    SAME(c[m], sum);
  }
}
// 20 rows of 96 bytes, at a pitch of 128.
#define SURFACE(base) base, 96, 20, 128
#define AT(T, x, y) ((x) >= 0 && (x) < 96 / (int)sizeof(T) && (y) < 20 ? ((global T*)(in + 128 * (y)))[x] : 0)
KERNEL(rows, 16) {
  ushort shorts[16];
  intel_sub_group_2d_block_read_16b_8r16x2c(SURFACE(in), (int2)(20, 15), shorts);
  EACH(k, 16) SAME(shorts[k], AT(ushort, 20 + k / 8 * 16 + (int)LANE, 15 + k % 8));
  uint words[2];
  intel_sub_group_2d_block_read_32b_4r8x1c(SURFACE(in), (int2)(-2, 1), words);
  EACH(k, 2) SAME(words[k], AT(uint, (int)LANE % 8 - 2, 1 + 2 * k + LANE / 8));
}
KERNEL(turned, 16) {
  uint words[8];
  intel_sub_group_2d_block_read_transform_16b_16r16x1c(SURFACE(in), (int2)(2, 7), words);
  EACH(k, 16) SAME(as_ushort2(words[k / 2])[k % 2], AT(ushort, 2 + (int)LANE, 7 + k));
  intel_sub_group_2d_block_read_transpose_32b_16r8x1c(SURFACE(in), (int2)(18, 6), words);
  EACH(k, 8) SAME(words[k], AT(uint, 18 + k, 6 + LANE));
}
KERNEL(stored, 16) {
  uint words[4] = {LANE, 100 + LANE, 200 + LANE, 300 + LANE};
  intel_sub_group_2d_block_write_32b_4r16x1c(SURFACE(out), (int2)(12, 18), words);
  barrier(CLK_GLOBAL_MEM_FENCE);
  EACH(k, 4) {
    int at = 32 * (18 + k) + 12 + LANE;
    SAME(((global uint*)out)[at], k < 2 && LANE < 12 ? words[k] : ((global uint*)in)[at]);
  }
}
#define READ(...) uint word; intel_sub_group_2d_block_read_32b_1r16x1c(__VA_ARGS__, &word); out[LANE] = word
KERNEL(past_end, 16) { READ(in, 128, 129, 128, (int2)(0, 128)); }
KERNEL(odd_pitch, 16) { READ(in, 96, 20, 100, (int2)0); }
KERNEL(too_narrow, 16) { READ(in, 32, 20, 128, (int2)0); }
KERNEL(unequal, 16) { READ(SURFACE(in), (int2)(0, LANE)); }
)";

int main(int argc, char** argv) {
  start();
  int is_narrow = strstr("narrow split", argv[1]) != NULL;
  int comparisons = compare(is_narrow ? for_8_lanes : for_16_lanes, "", argv[1], 16);
  EXPECT(comparisons >= 64 || strstr("past_end odd_pitch too_narrow unequal", argv[1]));
  return stop();
}
