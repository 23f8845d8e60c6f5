// The functions of Intel's extensions to OpenCL C, of which clang declares only some. The front end has their bodies.

#pragma clang system_header

// It stays on, as under Intel's compiler; oneDNN counts on that.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define __GG __attribute__((overloadable, convergent))
#define __GG_UP_TO_8(each, ...) each(, __VA_ARGS__) each(2, __VA_ARGS__) each(4, __VA_ARGS__) each(8, __VA_ARGS__)
#define __GG_UP_TO_16(each, ...) __GG_UP_TO_8(each, __VA_ARGS__) each(16, __VA_ARGS__)
#define __GG_ALL(each, ...) __GG_UP_TO_16(each, __VA_ARGS__) each(3, __VA_ARGS__)

// oneMKL calls the shuffles and the block functions without asking whether the device has them.
#define __GG_SHUFFLES(n, T)                                  \
  T##n __GG intel_sub_group_shuffle(T##n, uint);             \
  T##n __GG intel_sub_group_shuffle_xor(T##n, uint);         \
  T##n __GG intel_sub_group_shuffle_up(T##n, T##n, uint);    \
  T##n __GG intel_sub_group_shuffle_down(T##n, T##n, uint);
__GG_ALL(__GG_SHUFFLES, float) __GG_ALL(__GG_SHUFFLES, int) __GG_ALL(__GG_SHUFFLES, uint)
__GG_ALL(__GG_SHUFFLES, short) __GG_ALL(__GG_SHUFFLES, ushort) __GG_ALL(__GG_SHUFFLES, char)
__GG_ALL(__GG_SHUFFLES, uchar) __GG_SHUFFLES(, long) __GG_SHUFFLES(, ulong)
#ifdef cl_khr_fp16
__GG_SHUFFLES(, half)
#endif
#ifdef cl_khr_fp64
__GG_SHUFFLES(, double)
#endif

#define __GG_BROADCAST(n, T) T##n __GG intel_sub_group_broadcast(T##n, uint);
#define __GG_COMBINING(T, how) \
  T __GG intel_sub_group_##how##_add(T), __GG intel_sub_group_##how##_min(T), __GG intel_sub_group_##how##_max(T);
#define __GG_NARROW(T)                                             \
  __GG_UP_TO_8(__GG_BROADCAST, T) __GG_BROADCAST(3, T)             \
  __GG_COMBINING(T, reduce) __GG_COMBINING(T, scan_inclusive) __GG_COMBINING(T, scan_exclusive)
__GG_NARROW(short) __GG_NARROW(ushort) __GG_NARROW(char) __GG_NARROW(uchar)

#define __GG_BLOCKS_IN(n, T, end, space)                           \
  T##n __GG intel_sub_group_block_read##end##n(const space T*);    \
  void __GG intel_sub_group_block_write##end##n(space T*, T##n);
#if defined __opencl_c_images || defined __IMAGE_SUPPORT__
#define __GG_BLOCKS_OF_IMAGES(n, T, end, reading, writing)                  \
  T##n __GG intel_sub_group_block_read##end##n(reading image2d_t, int2);    \
  void __GG intel_sub_group_block_write##end##n(writing image2d_t, int2, T##n);
#else
#define __GG_BLOCKS_OF_IMAGES(n, T, end, reading, writing)
#endif
#ifdef __opencl_c_read_write_images
#define __GG_BLOCKS_BOTH_WAYS(n, T, end) __GG_BLOCKS_OF_IMAGES(n, T, end, __read_write, __read_write)
#else
#define __GG_BLOCKS_BOTH_WAYS(n, T, end)
#endif
#ifdef cl_intel_subgroup_buffer_prefetch
#define __GG_PREFETCH(n, T, end) void __GG intel_sub_group_block_prefetch##end##n(const __global T*);
#else
#define __GG_PREFETCH(n, T, end)
#endif
#define __GG_BLOCKS(n, T, end)                                                                       \
  __GG_BLOCKS_IN(n, T, end, __global) __GG_BLOCKS_IN(n, T, end, __local) __GG_PREFETCH(n, T, end)    \
  __GG_BLOCKS_OF_IMAGES(n, T, end, __read_only, __write_only) __GG_BLOCKS_BOTH_WAYS(n, T, end)
__GG_UP_TO_8(__GG_BLOCKS, uint, ) __GG_UP_TO_8(__GG_BLOCKS, uint, _ui) __GG_UP_TO_8(__GG_BLOCKS, ulong, _ul)
__GG_UP_TO_16(__GG_BLOCKS, ushort, _us) __GG_UP_TO_16(__GG_BLOCKS, uchar, _uc)

#ifdef cl_intel_split_work_group_barrier
void __GG intel_work_group_barrier_arrive(cl_mem_fence_flags), __GG intel_work_group_barrier_wait(cl_mem_fence_flags);
#if __OPENCL_C_VERSION__ >= 200
void __GG intel_work_group_barrier_arrive(cl_mem_fence_flags, memory_scope);
void __GG intel_work_group_barrier_wait(cl_mem_fence_flags, memory_scope);
#endif
#endif

#ifdef cl_intel_bfloat16_conversions
#define __GG_BFLOAT16(n, ...)                                                              \
  ushort##n __attribute__((overloadable)) intel_convert_bfloat16##n##_as_ushort##n(float##n); \
  float##n __attribute__((overloadable)) intel_convert_as_bfloat16##n##_float##n(ushort##n);
__GG_ALL(__GG_BFLOAT16, )
#endif

// `word` is the type in which a work-item gives its part of a row of A.
#define __GG_INTEGER_PRODUCTS(product, word, bits, depth)     \
  product(i##bits##_i##bits, depth, word, int8, int) product(i##bits##_u##bits, depth, word, uint8, int) \
  product(u##bits##_i##bits, depth, u##word, int8, int) product(u##bits##_u##bits, depth, u##word, uint8, int)
#define __GG_PRODUCTS(product, word)         \
  __GG_INTEGER_PRODUCTS(product, word, 8, 32) \
  product(bf16_bf16, 16, word, int8, float) product(f16_f16, 16, word, int8, float)

#ifdef cl_intel_subgroup_matrix_multiply_accumulate
#define __GG_ROWS(n, types, depth, A, B, C) C##n __GG intel_sub_group_##types##_matrix_mad_k##depth(A##n, B, C##n);
#define __GG_PRODUCT(...) __GG_UP_TO_8(__GG_ROWS, __VA_ARGS__)
__GG_PRODUCTS(__GG_PRODUCT, int) __GG_INTEGER_PRODUCTS(__GG_PRODUCT, int, 4, 64)
__GG_PRODUCTS(__GG_PRODUCT, short) __GG_INTEGER_PRODUCTS(__GG_PRODUCT, short, 4, 64)
__GG_PRODUCT(bf16_bf16, 16, short, int8, short)
#ifdef cl_khr_fp16
__GG_PRODUCT(f16_f16, 16, short, int8, half)
#endif
#endif

// Each value of A stands for two rows.
#define __GG_TWO_ROWS(name, A, B, C) C##2 __GG name(A, B, C##2); C##4 __GG name(A##2, B, C##4); C##8 __GG name(A##4, B, C##8);

#ifdef cl_intel_subgroup_split_matrix_multiply_accumulate
#define __GG_SPLIT(types, depth, ...) __GG_TWO_ROWS(intel_sub_group_##types##_split_matrix_mad_k##depth, __VA_ARGS__)
__GG_PRODUCTS(__GG_SPLIT, int)
#endif

#ifdef cl_intel_subgroup_matrix_multiply_accumulate_tf32
float __GG intel_sub_group_tf32_tf32_matrix_mad_k8(float, float8, float);
__GG_TWO_ROWS(intel_sub_group_tf32_tf32_matrix_mad_k8, float, float8, float)
#define __GG_TF32(n, ...) float##n __attribute__((overloadable)) intel_convert_tfloat32##n##_as_float##n(float##n);
__GG_ALL(__GG_TF32, )
#endif

#ifdef cl_intel_subgroup_2d_block_io
#define __GG_MOVE(rows, how, bits, columns, T) \
  void __GG intel_sub_group_2d_block_##how##_##bits##b_##rows##r##columns##c(__global void*, int, int, int, int2, __private T*);
#define __GG_FETCH(rows, bits, columns) \
  void __GG intel_sub_group_2d_block_prefetch_##bits##b_##rows##r##columns##c(__global void*, int, int, int, int2);
#define __GG_LOW(each, ...) each(1, __VA_ARGS__) each(2, __VA_ARGS__) each(4, __VA_ARGS__) each(8, __VA_ARGS__)
#define __GG_HIGH(each, ...) each(16, __VA_ARGS__) each(32, __VA_ARGS__)
#define __GG_READS(bits, columns, T)                                                       \
  __GG_LOW(__GG_MOVE, read, bits, columns, T) __GG_HIGH(__GG_MOVE, read, bits, columns, T) \
  __GG_LOW(__GG_FETCH, bits, columns) __GG_HIGH(__GG_FETCH, bits, columns)
__GG_READS(8, 32x1, ushort) __GG_READS(8, 32x2, ushort) __GG_READS(16, 16x1, ushort) __GG_READS(16, 16x2, ushort)
__GG_READS(32, 8x1, uint) __GG_READS(32, 8x2, uint) __GG_READS(32, 16x1, uint)
__GG_MOVE(8, read, 8, 16x4, uchar) __GG_HIGH(__GG_MOVE, read, 8, 16x4, uchar)
__GG_FETCH(8, 8, 16x4) __GG_HIGH(__GG_FETCH, 8, 16x4) __GG_FETCH(32, 8, 16x1) __GG_FETCH(32, 8, 16x2)
__GG_MOVE(32, read_transform, 8, 16x1, uint) __GG_MOVE(32, read_transform, 8, 16x2, uint)
__GG_MOVE(32, read_transform, 8, 16x4, uint) __GG_HIGH(__GG_MOVE, read_transpose, 32, 8x1, uint)
__GG_HIGH(__GG_MOVE, read_transform, 16, 16x1, uint) __GG_HIGH(__GG_MOVE, read_transform, 16, 16x2, uint)
__GG_LOW(__GG_MOVE, write, 8, 16x1, uchar) __GG_LOW(__GG_MOVE, write, 8, 32x1, ushort)
__GG_LOW(__GG_MOVE, write, 16, 16x1, ushort) __GG_LOW(__GG_MOVE, write, 32, 16x1, uint)
#endif
