// Undefined values in OpenCL C: where they are used, and where they are dropped.
// reports: too_large negative_unsigned unset_flags unset_search no_return
// reports: short_sum short_best short_sum_stored beyond_group
// silent: clamped saturated dropped_conversion reduced_shift set_flags copied_struct result_unused
// silent: guarded_sum full_sum full_best masked_sum parked only_copied
// reports: log_of_zero difference half_overflow double_root branch_on_nan group_sum --checks=floats
// silent: log_of_zero
// silent: sigmoid repaired masked_score given_nan normalised --checks=all,floats
// silent: guarded_sum full_sum parked --lanes=1
// build: -lOpenCL
#include "opencl.h"

static const char* source =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#define KERNEL(name, type) __attribute__((intel_reqd_sub_group_size(16))) kernel void name(global type* out, int n)\n"
    "#define ID ((int)get_global_id(0))\n"
    "#define LANE get_sub_group_local_id()\n"
    "KERNEL(too_large, int) { out[ID] = clamp((int)(ID * 1e8f), -9, 9); }\n"
    "KERNEL(negative_unsigned, uchar) { out[ID] = convert_uchar_rtn(0.5f - ID); }\n"
    "KERNEL(clamped, int) { out[ID] = (int)clamp(ID * -1e8f, -0x1p31f, 0x1.fffffep30f) + (uint)(ID * -0.04f); }\n"
    "KERNEL(saturated, int) { out[ID] = convert_int_sat(ID * 1e8f); }\n"
    "KERNEL(dropped_conversion, int) {\n"
    "  int best = 0, kept = 0;\n"
    "  for (int k = 0; k < n; k++) kept = k < 3 ? best : kept, best = (int)(k * 1.5e9f);\n"
    "  out[ID] = kept;\n"
    "}\n"
    "KERNEL(reduced_shift, uint) { out[ID] = 1u << (ID + 30); }\n"
    "KERNEL(unset_flags, int) { int bits; for (int k = 0; k < n; k++) bits |= ID & 1 << k; out[ID] = bits; }\n"
    "KERNEL(set_flags, int) { int bits; for (int k = 0; k < n; k++) bits = k ? bits | ID : 0; out[ID] = bits; }\n"
    "KERNEL(unset_search, int) { int at; for (int k = 0; k < n; k++) at = k == ID ? k : at; out[ID] = at; }\n"
    "struct pair { int used, spare; };\n"
    "KERNEL(copied_struct, struct pair) { struct pair own; own.used = ID; out[ID] = own; }\n"
    "int sign_of(int n) { if (n > 0) return 1; }\n"
    "KERNEL(no_return, int) { out[ID] = sign_of(ID); }\n"
    "KERNEL(result_unused, int) { sign_of(ID); }\n"
    "int down(int x, uint by) { return sub_group_shuffle_down(x, by); }\n"
    "int total(int x) { for (uint by = 8; by > 0; by /= 2) x += down(x, by); return x; }\n"
    "KERNEL(short_sum, int) { int sum = total(ID); if (LANE == 0) out[ID] = sum; }\n"
    "KERNEL(full_sum, int) { int sum = total(ID); if (ID == 0) out[0] = sum; }\n"
    "KERNEL(guarded_sum, int) {\n"
    "  int x = ID;\n"
    "  for (uint by = 8; by > 0; by /= 2) { int other = down(x, by); if (LANE + by < get_sub_group_size()) x += other; }\n"
    "  out[ID] = x;\n"
    "}\n"
    "void find_best(global int* out, int writer) {\n"
    "  int best = ID % 5, at = ID;\n"
    "  for (uint by = 8; by > 0; by /= 2) {\n"
    "    int other = down(best, by), other_at = down(at, by);\n"
    "    if (other > best || (other == best && other_at < at)) best = other, at = other_at;\n"
    "  }\n"
    "  if (ID == writer) out[0] = at;\n"
    "}\n"
    "KERNEL(full_best, int) { find_best(out, 0); }\n"
    "KERNEL(short_best, int) { find_best(out, 16); }\n"
    "KERNEL(masked_sum, int) { out[ID] = ID + down(ID, 1) * (LANE + 1 < get_sub_group_size()); }\n"
    "void through_local(global int* out, local int* sums, int read) {\n"
    "  sums[ID] = total(ID);\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  if (ID == 0) out[0] = sums[read] + 1;\n"
    "}\n"
    "KERNEL(short_sum_stored, int) { local int sums[24]; through_local(out, sums, 16); }\n"
    "KERNEL(parked, int) { local int sums[24]; through_local(out, sums, 0); }\n"
    "KERNEL(only_copied, int) { out[ID] = down(ID, 1); }\n"
    "KERNEL(beyond_group, int) { out[ID] = work_group_broadcast(ID, 6 * n); }\n"
    "KERNEL(log_of_zero, float) { float p = ID; out[ID] = 2 * log(p) + 1; }\n"
    "KERNEL(difference, float) { float top = ID < 20 ? 1 : -INFINITY; out[ID] = exp(top - top); }\n"
    "KERNEL(half_overflow, half) { out[ID] = ID * 3000.0f; }\n"
    "KERNEL(double_root, double) { out[ID] = sqrt(20.5 - ID); }\n"
    "KERNEL(branch_on_nan, int) { float zero = ID; if (zero / zero < 2) out[ID] = 1; }\n"
    "KERNEL(group_sum, float) { out[ID] = work_group_reduce_add(ID < 2 ? 3e38f : 0); }\n"
    "KERNEL(sigmoid, float) { out[ID] = 1 / (1 + exp(ID * 10.0f)); }\n"
    "KERNEL(repaired, float) {\n"
    "  float zero = ID, x = zero / zero, y = 1 / zero;\n"
    "  if (isnan(x)) x = 0;\n"
    "  out[ID] = x + (isinf(y) ? 0 : y) + fmin(y, 5);\n"
    "}\n"
    "KERNEL(masked_score, float) { out[ID] = exp(work_group_reduce_max(log((float)ID))) + exp(-INFINITY - ID); }\n"
    "KERNEL(given_nan, float) { out[ID] = as_float(0x7fc00000 + n) * ID + as_float(0x7f800000 - 4 + n); }\n"
    "KERNEL(normalised, float) { out[ID] = normalize((float4)(ID * 1e30f)).x + length((float2)(ID * 1e30f)); }\n";

// A case runs the kernel of its name, on zeros and with `n` = 4.
int main(int argc, char** argv) {
  start();
  build(source, "-w -cl-std=CL2.0", argv[1]);
  cl_mem out = buffer(0, 1024);
  int n = 4;
  SET(kernel, 0, out);
  SET(kernel, 1, n);
  run(24, 24);
  OK(clReleaseMemObject(out));
  return stop();
}
