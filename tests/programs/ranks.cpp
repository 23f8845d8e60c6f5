// Two MPI ranks write into each other's device memory. With `overrun`, rank 1 writes one element too far.
// build: -l:libmpi.so.40
#include <level_zero/ze_api.h>
#include <sycl/sycl.hpp>

#include <cstdio>
#include <string>

// What this needs of Open MPI, whose headers are a large package.
extern "C" {
extern char ompi_mpi_comm_world, ompi_mpi_byte;
int MPI_Init(int *, char ***), MPI_Finalize(), MPI_Comm_rank(void *, int *), MPI_Barrier(void *);
int MPI_Sendrecv_replace(void *, int, void *, int, int, int, int, void *, void *);
}

int main(int argc, char **argv) {
  constexpr int count = 100;
  constexpr auto backend = sycl::backend::ext_oneapi_level_zero;
  void *world = &ompi_mpi_comm_world;
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &rank);
  sycl::queue queue{sycl::property::queue::in_order{}};
  const auto context = sycl::get_native<backend>(queue.get_context());
  const auto device = sycl::get_native<backend>(queue.get_device());
  const int tile = queue.get_device().get_info<sycl::ext::intel::info::device::uuid>()[12];
  const size_t free_before = queue.get_device().get_info<sycl::ext::intel::info::device::free_memory>();
  int *own = sycl::malloc_device<int>(count, queue), *theirs, *right = sycl::malloc_shared<int>(count, queue);
  const size_t taken = free_before - queue.get_device().get_info<sycl::ext::intel::info::device::free_memory>();

  ze_ipc_mem_handle_t handle;
  if (zeMemGetIpcHandle(context, own, &handle)) return 3;
  MPI_Sendrecv_replace(&handle, sizeof handle, &ompi_mpi_byte, 1 - rank, 0, 1 - rank, 0, world, nullptr);
  if (zeMemOpenIpcHandle(context, device, handle, 0, reinterpret_cast<void **>(&theirs))) return 4;

  // Bytes that were never written arrive after the export, and the peer then writes over them unseen.
  int *unwritten = sycl::malloc_device<int>(count, queue);
  queue.copy(unwritten, own, count / 2);
  queue.parallel_for(count / 2, [=](size_t i) { own[count / 2 + i] = unwritten[i]; }).wait();
  MPI_Barrier(world);
  const int written = count + (rank == 1 && argv[1] == std::string("overrun"));
  queue.parallel_for(written, [=](size_t i) { theirs[i] = 1000 * rank + i; }).wait();
  MPI_Barrier(world);
  queue.parallel_for(count, [=](size_t i) {
    right[i] = 0;
    if (own[i] == 1000 * (1 - rank) + i) right[i] = 1;
  }).wait();

  std::printf("rank %d: tile %d, %zu bytes, %ld right\n", rank, tile, taken, std::count(right, right + count, 1));
  zeMemCloseIpcHandle(context, theirs);
  MPI_Barrier(world);
  for (int *memory : {own, right, unwritten}) sycl::free(memory, queue);
  return MPI_Finalize();
}
