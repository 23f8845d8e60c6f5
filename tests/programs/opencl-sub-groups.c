// Khronos's and Intel's extensions for sub-groups, integers and atomics, each against a plain loop.
// silent: votes scans shuffles blocks blocks_local blocks_image dots bits atomics bfloat split ordered
// silent: votes scans shuffles blocks split --lanes=1
// silent: short_sub_group
// reports: block_past_end block_misaligned block_unequal split_race split_twice split_unarrived
// reports: reduce_orders_nothing shuffle_orders_nothing
// build: -lOpenCL
#include "opencl-compare.h"

static const char* source = R"(
KERNEL(votes, 16) {
  uint odd = 0;
  EACH(k, 16) odd |= (in[k] & 1) << k;
  uint4 ballot = sub_group_ballot(in[LANE] & 1);
  SAME(ballot.x, odd);
  SAME(sub_group_inverse_ballot(ballot), in[LANE] & 1);
  SAME(sub_group_ballot_bit_extract(ballot, 15 - LANE), in[15 - LANE] & 1);
  SAME(sub_group_ballot_bit_count(ballot), popcount(odd));
  SAME(sub_group_ballot_inclusive_scan(ballot), popcount(odd & get_sub_group_le_mask().x));
  SAME(sub_group_ballot_exclusive_scan(ballot), popcount(odd & ((1u << LANE) - 1)));
  SAME(sub_group_ballot_find_lsb(ballot), ctz(odd));
  SAME(sub_group_ballot_find_msb(ballot), 31 - clz(odd));
  if (in[LANE] & 1) {
    SAME(sub_group_elect(), LANE == ctz(odd));
    SAME(sub_group_broadcast_first(in[LANE]), in[ctz(odd)]);
    SAME(sub_group_non_uniform_all(in[LANE] & 1), 1);
    SAME(sub_group_non_uniform_any(~in[LANE] & 1), 0);
    SAME(sub_group_non_uniform_all_equal(LANE), 0);
  }
}
KERNEL(short_sub_group, 16) {
  SAME(sub_group_ballot_find_msb((uint4)(~0u)), 15);
  SAME(sub_group_ballot_bit_count((uint4)(~0u)), 16);
  SAME(get_max_sub_group_size() < 64 ? sub_group_clustered_reduce_max(LANE, 2) : sub_group_clustered_reduce_max(LANE, 64), LANE | 1);
}
KERNEL(scans, 16) {
  int own = (char)in[LANE], sum = 0, least = INT_MAX, mixed = 0, cluster = 0;
  uint product = 1;
  short narrow = 0;
  EACH(k, 16) {
    int other = (char)in[k];
    narrow += k <= LANE ? other : 0, cluster += k / 4 == LANE / 4 ? other : 0;
    if (k % 3 == 0) continue;
    sum += other, product *= k <= LANE ? other : 1, mixed ^= other;
    if (k < LANE) least = min(least, other);
  }
  SAME(intel_sub_group_scan_inclusive_add((short)own), narrow);
  SAME(sub_group_clustered_reduce_add(own, 4), cluster);
  if (LANE % 3) {
    SAME(sub_group_non_uniform_reduce_add((float)own), sum);
    SAME(sub_group_non_uniform_scan_inclusive_mul((uint)own), product);
    SAME(sub_group_non_uniform_scan_exclusive_min(own), least);
    SAME(sub_group_non_uniform_reduce_xor(own), mixed);
    SAME(sub_group_non_uniform_reduce_logical_and(LANE), 1);
  }
}
KERNEL(shuffles, 16) {
  global uint* words = (global uint*)in;
  uint own = words[LANE], next = words[16 + LANE];
  SAME(intel_sub_group_shuffle((uint2)(own, next), 15 - LANE).y, words[31 - LANE]);
  SAME(intel_sub_group_shuffle_xor(in[LANE], 5), in[LANE ^ 5]);
  SAME(intel_sub_group_shuffle_down(own, next, 3), words[LANE + 3]);
  SAME(intel_sub_group_shuffle_up(own, next, 3), words[LANE + 13]);
  SAME(sub_group_broadcast((ushort2)(in[LANE], 0), 7).x, in[7]);
}
#define BLOCK(from, to, T, N, end) {                                                \
  T##N block = intel_sub_group_block_read##end##N((from T*)in);                     \
  EACH(k, N) SAME(block[k], ((from T*)in)[16 * k + LANE]);                          \
  intel_sub_group_block_write##end##N((to T*)out, block + (T)1);                    \
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                              \
  EACH(k, N) SAME(((to T*)out)[N * LANE + k], (T)(((from T*)in)[N * LANE + k] + 1)); \
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
#define BLOCKS(from, to) \
  BLOCK(from, to, uint, 8, ) BLOCK(from, to, ushort, 4, _us) BLOCK(from, to, uchar, 16, _uc) BLOCK(from, to, ulong, 2, _ul)
KERNEL(blocks, 16) { BLOCKS(global, global) }
KERNEL(blocks_local, 16) {
  local uint4 room[64];
  local uchar* copy = (local uchar*)room;
  EACH(k, 32) copy[32 * LANE + k] = in[32 * LANE + k];
  barrier(CLK_LOCAL_MEM_FENCE);
  { local uchar *in = copy, *out = copy + 512; BLOCKS(local, local) }
}
__attribute__((intel_reqd_sub_group_size(16)))
kernel void blocks_image(global int* tally, global uint* in, global uchar* out, read_only image2d_t image) {
  uint4 block = intel_sub_group_block_read4(image, (int2)(80, 5));
  EACH(k, 4) SAME(block[k], in[32 * min(5 + k, 7) + min(20 + LANE, 31u)]);
}
KERNEL(block_past_end, 16) { out[LANE] = intel_sub_group_block_read2((global uint*)(in + 16384 - 96)).y; }
KERNEL(block_misaligned, 16) { intel_sub_group_block_write((global uint*)out + 1, LANE); }
KERNEL(block_unequal, 16) { SAME(intel_sub_group_block_read((global uint*)in + LANE), ((global uint*)in)[LANE]); }

KERNEL(dots, 16) {
  uchar4 a = vload4(LANE, in), b = vload4(16 + LANE, in);
  int plain = 0, mixed = 0, both = 0;
  EACH(k, 4) plain += a[k] * b[k], mixed += a[k] * (char)b[k], both += (char)a[k] * (char)b[k];
  SAME(dot(a, b), plain);
  SAME(dot(a, as_char4(b)), mixed);
  SAME(dot_4x8packed_ss_int(as_uint(a), as_uint(b)), both);
  SAME(dot_acc_sat(as_char4(a), as_char4(b), INT_MAX - 99), add_sat(both, INT_MAX - 99));
  SAME(dot_acc_sat_4x8packed_uu_uint(as_uint(a), as_uint(b), UINT_MAX - 60000), add_sat((uint)plain, UINT_MAX - 60000));
}
KERNEL(bits, 16) {
  uint x = ((global uint*)in)[LANE], reversed = 0;
  EACH(k, 32) reversed |= (x >> k & 1) << (31 - k);
  SAME(bit_reverse(x), reversed);
  SAME(bitfield_extract_unsigned(x, 3, LANE), x >> 3 & ((1u << LANE) - 1));
  SAME(bitfield_extract_signed(x, LANE, 8), (char)(x >> LANE));
  SAME(bitfield_insert(x, 5u, LANE, 4), (x & ~(15u << LANE)) | 5u << LANE);
}
KERNEL(atomics, 16) {
  local float floats[2];
  global half* halves = (global half*)out;
  if (LANE == 0) floats[0] = floats[1] = 0, halves[0] = halves[1] = 100;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  atomic_fetch_sub_explicit((local atomic_float*)floats, (float)in[LANE], memory_order_relaxed);
  atomic_fetch_max_explicit((local atomic_float*)floats + 1, (float)in[LANE], memory_order_relaxed);
  atomic_fetch_min_explicit((global atomic_half*)halves + 1, (half)in[LANE], memory_order_relaxed);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  int sum = 0, most = 0, least = 100;
  EACH(k, 16) sum += in[k], most = max(most, (int)in[k]), least = min(least, (int)in[k]);
  SAME(floats[0], -sum), SAME(floats[1], most), SAME(halves[0], 100), SAME(halves[1], least);
}
KERNEL(bfloat, 16) {
  uint bits = (((global uint*)in)[LANE] & (LANE < 8 ? 0xbfffffff : 0xbfff0000)) | 0x8000;
  ushort nearest = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  SAME(intel_convert_bfloat162_as_ushort2((float2)(1, as_float(bits))).y, nearest);
  SAME(as_uint(intel_convert_as_bfloat16_float(nearest)), (uint)nearest << 16);
}

#define ARRIVE intel_work_group_barrier_arrive(CLK_LOCAL_MEM_FENCE)
#define WAIT intel_work_group_barrier_wait(CLK_LOCAL_MEM_FENCE)
#define TILE local int tile[64]; int i = get_local_id(0)
KERNEL(split, 16) { TILE; EACH(k, 2) { tile[i] = i + k; ARRIVE; out[i] = k; WAIT; SAME(tile[63 - i], 63 - i + k); ARRIVE; WAIT; } }
KERNEL(split_race, 16) { TILE; tile[i] = 0; ARRIVE; tile[i] = i; WAIT; out[i] = tile[63 - i]; }
KERNEL(split_twice, 16) { ARRIVE; ARRIVE; WAIT; }
KERNEL(split_unarrived, 16) { WAIT; }
KERNEL(ordered, 16) { TILE; tile[i] = i; sub_group_barrier(CLK_LOCAL_MEM_FENCE); SAME(tile[i ^ 1], i ^ 1); }
KERNEL(reduce_orders_nothing, 16) { TILE; tile[i] = i; out[i] = work_group_reduce_add(i); out[i] += tile[63 - i]; }
KERNEL(shuffle_orders_nothing, 16) { TILE; tile[i] = i; int j = intel_sub_group_shuffle_xor(i, 1); out[i] = tile[j]; }
)";

int main(int argc, char** argv) {
  start();
  cl_mem memory[3], image = NULL;
  prepare(source, "-cl-std=CL3.0", argv[1], memory);
  CASE("blocks_image") {
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 32, 8};
    image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &shape, noise, NULL);
    SET(kernel, 3, image);
  }
  int comparisons = conclude(memory, strstr(argv[1], "split") || strstr(argv[1], "order") ? 64 : strstr(argv[1], "short") ? 20 : 16);
  EXPECT(comparisons >= 16 || strchr(argv[1], '_'));
  if (image) OK(clReleaseMemObject(image));
  return stop();
}
