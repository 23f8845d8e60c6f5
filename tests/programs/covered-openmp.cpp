// Each number is how many work-items run its line, and after a bar, the arms of its branches. A star is any but 0.
// silent:
#include <cstdio>

#pragma omp declare target
int twice(int value) {  // 16
  return 2 * value;     // 16
}
#pragma omp end declare target

int main(int argc, char **) {
  int cells[64], sum = 0;
#pragma omp target teams distribute parallel for map(from : cells) reduction(+ : sum)  // *
  for (int i = 0; i < 64; i++) {                                    // *
    if (i % 4 == 0)                                                 // 64 | 16 48
      cells[i] = twice(i);                                          // 16
    else if (i > 1000)                                              // 48 | 0 48
      cells[i] = 5;                                                 // 0
    else
      cells[i] = 1;  // 48
  }
  if (argc > 5) {
#pragma omp target map(cells)  // 0
    cells[0] = 3;              // 0
  }
  std::puts(cells[4] == 8 ? "ok" : "wrong result");
}
