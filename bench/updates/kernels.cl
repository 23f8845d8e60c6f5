// Race-free kernels that update in place, or write where data tells them to. In the dialect of ../core.

// One step of a sorting network over the whole array.
KERNEL network_step(GLOBAL int* keys, int size, int gap) {
  int i = GLOBAL_ID, low = 2 * i - (i & (gap - 1)), high = low + gap;
  int a = keys[low] + low % 5, b = keys[high];
  if ((a > b) == ((low & size) == 0)) keys[low] = b, keys[high] = a;
}

// Each work-item marches down its column, and reads what it has just written.
KERNEL march(GLOBAL float* grid, GLOBAL const float* source, int width, int depth) {
  int x = GLOBAL_ID;
  for (int z = 1; z < depth; z++) grid[z * width + x] = 0.5f * grid[(z - 1) * width + x] + source[z * width + x];
}

// Bodies of eight floats. All read the places of their neighbours, and each writes its own force.
KERNEL fields(GLOBAL float* bodies, GLOBAL const int* neighbours, int count) {
  int i = GLOBAL_ID;
  float pull = 1;
  for (int k = 0; k < 8; k++) pull += bodies[8 * ((i + neighbours[k * count + i]) % count)] - bodies[8 * i];
  bodies[8 * i + 4] = pull;
}

// The edges of one colour share no node, so each adds to both of its own.
KERNEL edges(GLOBAL float* nodes, GLOBAL const int* ends, GLOBAL const float* flux) {
  int edge = GLOBAL_ID;
  nodes[ends[2 * edge]] += flux[edge];
  nodes[ends[2 * edge + 1]] -= flux[edge];
}

// Compaction after a scan.
KERNEL compact(GLOBAL int* kept, GLOBAL const int* keys, GLOBAL const int* places) {
  int i = GLOBAL_ID;
  if (keys[i] & 1) kept[places[i]] = keys[i];
}

// Compaction within each group, by a scan in local memory.
KERNEL compact_groups(GLOBAL int* kept, GLOBAL const int* keys) {
  LOCAL_ARRAY(int, sums, 256);
  int me = LOCAL_ID, key = keys[GLOBAL_ID];
  sums[me] = key & 1;
  for (int step = 1; step < 256; step *= 2) {
    BARRIER();
    int before = me >= step ? sums[me - step] : 0;
    BARRIER();
    sums[me] += before;
  }
  if (key & 1) kept[GROUP_ID * 256 + sums[me] - 1] = key;
}

// Compaction through a counter in local memory. Its order is free, so it stores what no order changes.
KERNEL append(GLOBAL int* kept, GLOBAL const int* keys) {
  LOCAL_ARRAY(int, count, 1);
  if (LOCAL_ID == 0) count[0] = 0;
  BARRIER();
  if (keys[GLOBAL_ID] & 1) kept[GROUP_ID * 256 + ATOMIC_ADD(&count[0], 1)] = GROUP_ID & 15;
}

// Neighbours in local memory swap if they are out of order.
KERNEL odd_even(GLOBAL int* out, GLOBAL const int* in) {
  LOCAL_ARRAY(int, keys, 512);
  int me = LOCAL_ID, base = GROUP_ID * 512;
  keys[me] = in[base + me], keys[me + 256] = in[base + me + 256];
  for (int round = 0; round < 16; round++) {
    BARRIER();
    int at = 2 * me + (round & 1);
    if (at < 511 && keys[at] > keys[at + 1]) {
      int larger = keys[at];
      keys[at] = keys[at + 1], keys[at + 1] = larger;
    }
  }
  BARRIER();
  out[base + me] = keys[me], out[base + me + 256] = keys[me + 256];
}

// Each work-item sorts a row of eight in place, so its addresses depend on what it has written.
KERNEL insertion(GLOBAL int* rows, GLOBAL const int* keys) {
  int first = 8 * GLOBAL_ID;
  for (int k = first; k < first + 8; k++) {
    int key = keys[k], at = k;
    for (; at > first && rows[at - 1] > key; at--) rows[at] = rows[at - 1];
    rows[at] = key;
  }
}

// Each group reverses its part of an array of doubles, behind a barrier.
KERNEL mirror(GLOBAL double* values, GLOBAL const float* in) {
  int base = GROUP_ID * 256;
  double own = values[base + LOCAL_ID] + in[GLOBAL_ID];
  GLOBAL_BARRIER();
  values[base + 255 - LOCAL_ID] = own;
}

// Each work-item pushes its keys onto a heap of its own.
KERNEL heaps(GLOBAL int* all, GLOBAL const int* keys) {
  GLOBAL int* heap = all + 16 * GLOBAL_ID;
  for (int k = 0; k < 16; k++) {
    int key = keys[16 * GLOBAL_ID + k], at = k;
    for (; at > 0 && heap[(at - 1) / 2] < key; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = key;
  }
}

// One step of Floyd and Warshall's algorithm. Only the data keeps it from writing row and column k, which all read.
KERNEL shortest_paths(GLOBAL int* distances, int nodes, int k) {
  int from = GLOBAL_ID / nodes, to = GLOBAL_ID % nodes;
  int through = distances[from * nodes + k] + distances[k * nodes + to];
  if (through < distances[from * nodes + to]) distances[from * nodes + to] = through;
}
