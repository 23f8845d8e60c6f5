// Each number is how many work-items run its line in the case `first`, and after a bar, the arms of its branches.
// silent: first second
// silent: first -O2
#include "cases.hpp"

template <class T> T twice(T value) {  // 16
  if (value > 100)                     // 16 | 0 16
    return value;                      // 0
  return 2 * value;                    // 16
}

int never(int value) {  // 0
  return 7 * value;     // 0
}

void first(sycl::queue &q) {
  Shared<int> cells(q, 64);
  q.parallel_for(64, [out = cells.data](sycl::id<1> id) {  // 64
     int i = id;                                           // 64
     if (i % 4 == 0) {                                     // 64 | 16 48
       out[i] = twice(out[i]);                             // 16
     } else if (out[i] > 1000) {                           // 48 | 0 48
       out[i] = never(i);                                  // 0
     } else {
       for (int k = 0; k < i; k++) {  // 48 | 48 8
         if (k == 10)                 // 48 | 40 48
           break;                     // 40
         out[i] += k;                 // 48
       }
     }
     switch (i % 3) {  // 64 | 21 22 21
       case 0:
         return;  // 22
       case 1:
         out[i] *= 3;  // 21
         break;        // 21
       default:
         out[i] = out[i] > 3 && i < 20;  // 21 | 15 6
     }
   }).wait();
  for (int launch = 0; launch < 3; launch++) {
    q.parallel_for(sycl::nd_range<1>(64, 32), [out = cells.data](sycl::nd_item<1> it) {  // 192
       for (int width = 16; width > 2; width /= 2) {                                     // 192 | 192 192
         sycl::group_barrier(it.get_group());                                            // 192
         if (it.get_local_id(0) < width)                                                 // 192 | 96 168
           out[it.get_global_id(0)] += out[it.get_global_id(0) + width];                 // 96
       }
     }).wait();
  }
}

void second(sycl::queue &q) {
  Shared<int> cells(q, 8);
  q.parallel_for(5, [out = cells.data](sycl::id<1> i) {  // 0
     out[i] = never(i);                                  // 0
   }).wait();
}

int main(int argc, char **argv) { return run_case(argc, argv, {{"first", first}, {"second", second}}); }
