// A kernel may follow a stored pointer only into memory that it has been told of.
// build: -lOpenCL
// reports: unlisted replaced_list other_kind in_struct kept_buffer
// silent: listed listed_by_middle shared_flag cloned also_an_argument
#include "opencl.h"

enum { INDIRECT_HOST_ACCESS = 0x4200, INDIRECT_SHARED_ACCESS = 0x4202 };

static const char* source =
    "typedef struct { global int* cells; int step; } View;\n"
    "kernel void follow(global const ulong* table, global int* spare) {\n"
    "  ((global int*)table[0])[get_global_id(0)] = 7;\n"
    "}\n"
    "kernel void by_value(View view) { view.cells[get_global_id(0)] = view.step; }\n"
    "kernel void keep(global ulong* table, global int* cells) { table[0] = (ulong)cells; }\n";

static void list(void* pointer) { OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof pointer, &pointer)); }

static void allow(cl_uint kind) { OK(clSetKernelExecInfo(kernel, kind, sizeof(cl_bool), &(cl_bool){CL_TRUE})); }

static void replace_kernel(cl_kernel other) {
  OK(clReleaseKernel(kernel));
  kernel = other;
}

int main(int argc, char** argv) {
  start();
  build(source, "-cl-std=CL2.0", "follow");
  const cl_svm_mem_flags fine = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
  int *cells = clSVMAlloc(context, fine, 16, 0), **table = clSVMAlloc(context, fine, 8, 0);
  *table = cells;
  OK(clSetKernelArgSVMPointer(kernel, 0, table));
  OK(clSetKernelArgSVMPointer(kernel, 1, NULL));

  CASE("listed") list(cells);
  CASE("listed_by_middle") list(cells + 2);
  CASE("replaced_list") list(cells), list(table);
  CASE("shared_flag") allow(INDIRECT_SHARED_ACCESS);
  CASE("other_kind") allow(INDIRECT_HOST_ACCESS);
  CASE("cloned") list(cells), replace_kernel(clCloneKernel(kernel, NULL));
  CASE("also_an_argument") OK(clSetKernelArgSVMPointer(kernel, 1, cells));
  CASE("in_struct") {
    struct { int* cells; int step; } view = {cells, 7};
    replace_kernel(clCreateKernel(program, "by_value", NULL));
    SET(kernel, 0, view);
  }
  cl_mem kept = buffer(CL_MEM_READ_WRITE, 4);
  CASE("kept_buffer") {
    cl_kernel keep = clCreateKernel(program, "keep", NULL);
    OK(clSetKernelArgSVMPointer(keep, 0, table));
    SET(keep, 1, kept);
    OK(clEnqueueNDRangeKernel(queue, keep, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    OK(clReleaseKernel(keep));
    cells[3] = 7;
  }
  run(4, 4);
  EXPECT(cells[3] == 7);
  OK(clReleaseMemObject(kept));
  clSVMFree(context, cells), clSVMFree(context, table);
  return stop();
}
