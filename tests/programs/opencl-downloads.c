// Words that were never written reach the host as a pattern, which is far from any result.
// build: -lOpenCL
// reports: read mapped rows image last_element every_other --checks=all,downloads
// reports: read --checks=downloads
// reports: aborts
// reports: fails --checks=all,downloads
// silent: read mapped rows image huge
// silent: whole written_part vectors_of_three padded_structs mapped_to_write mapped_to_fill --checks=all,downloads
#include "opencl.h"

#include <math.h>
#include <sys/resource.h>

enum { COUNT = 64, BYTES = COUNT * sizeof(float) };

static const char* source =
    "typedef struct { char tag; long sum; int count; } Tally;\n"
    "kernel void ones(global float* out, int step) { out[get_global_id(0) * step] = 1; }\n"
    "kernel void points(global float* out) { vstore3((float3)1, 0, out + 4 * get_global_id(0)); }\n"
    "kernel void tallies(global Tally* out) {\n"
    "  Tally own;\n"
    "  own.tag = 1, own.sum = 2, own.count = 3;\n"
    "  out[get_global_id(0)] = own;\n"
    "}\n";

static cl_mem results;
static float seen[COUNT];

static void compute(const char* name, size_t items) {
  build(source, "", name);
  SET(kernel, 0, results);
  if (!strcmp(name, "ones")) SET(kernel, 1, (int){items == COUNT / 2 ? 2 : 1});
  run(items, 1);
}

#define READ(bytes) OK(clEnqueueReadBuffer(queue, results, CL_TRUE, 0, bytes, seen, 0, NULL, NULL))
#define MAP(flags) clEnqueueMapBuffer(queue, results, CL_TRUE, flags, 0, BYTES, 0, NULL, NULL, NULL)

static void unmap(void* pointer) { OK(clEnqueueUnmapMemObject(queue, results, pointer, 0, NULL, NULL)); }

static void expect_pattern_from(const float* values, int first) {
  for (int i = 0; i < COUNT; ++i) EXPECT(i < first ? values[i] == 1 : isfinite(values[i]) && values[i] < -1e9f);
}

static long resident_kib(void) {
  struct rusage usage;
  return getrusage(RUSAGE_SELF, &usage), usage.ru_maxrss;
}

int main(int argc, char** argv) {
  start();
  results = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
  const size_t origin[3] = {0};

  CASE("whole") compute("ones", COUNT), READ(BYTES), expect_pattern_from(seen, COUNT);
  CASE("written_part") compute("ones", 40), READ(40 * sizeof(float));
  CASE("read") compute("ones", 40), READ(BYTES), expect_pattern_from(seen, 40);
  CASE("last_element") compute("ones", COUNT - 1), READ(BYTES);
  CASE("every_other") compute("ones", COUNT / 2), READ(BYTES);
  CASE("vectors_of_three") compute("points", COUNT / 4), READ(BYTES);
  CASE("padded_structs") compute("tallies", 10), READ(240);
  CASE("mapped_to_write") compute("ones", 40), unmap(MAP(CL_MAP_WRITE));
  CASE("mapped_to_fill") compute("ones", 0), unmap(memset(MAP(CL_MAP_READ | CL_MAP_WRITE), 0, BYTES)), READ(BYTES);
  CASE("mapped") {
    compute("ones", 40);
    float* view = MAP(CL_MAP_READ);
    expect_pattern_from(view, 40), unmap(view);
  }
  CASE("rows") {
    compute("ones", 40);
    OK(clEnqueueReadBufferRect(queue, results, CL_TRUE, origin, origin, (size_t[]){32, 8, 1}, 0, 0, 0, 0, seen, 0, NULL, NULL));
    expect_pattern_from(seen, 40);
  }
  CASE("image") {
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};
    cl_mem image = clCreateImage(context, 0, &(cl_image_format){CL_R, CL_FLOAT}, &shape, NULL, NULL);
    OK(clEnqueueFillImage(queue, image, (float[]){1, 1, 1, 1}, origin, (size_t[]){8, 5, 1}, 0, NULL, NULL));
    OK(clEnqueueReadImage(queue, image, CL_TRUE, origin, (size_t[]){8, 8, 1}, 0, 0, seen, 0, NULL, NULL));
    compute("ones", 1), expect_pattern_from(seen, 40);
    OK(clReleaseMemObject(image));
  }
  // The pattern takes no memory until it is copied out.
  CASE("huge") {
    compute("ones", 1);
    const long before = resident_kib();
    cl_mem huge = clCreateBuffer(context, CL_MEM_READ_WRITE, 1 << 30, NULL, NULL);
    OK(clEnqueueReadBuffer(queue, huge, CL_TRUE, 1 << 29, BYTES, seen, 0, NULL, NULL));
    expect_pattern_from(seen, 0);
    EXPECT(resident_kib() - before < 64 << 10);
    OK(clReleaseMemObject(huge));
  }
  CASE("fails") compute("ones", 40), READ(BYTES);
  CASE("aborts") compute("ones", 40), READ(BYTES), abort();
  OK(clFinish(queue));
  OK(clReleaseMemObject(results));
  return stop() + !strcmp(argv[1], "fails");
}
