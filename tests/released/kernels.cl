kernel void overrun(global int* out) { out[get_global_id(0) + 1] = 1; }

kernel void race(global int* out) { out[0] = get_global_id(0); }

kernel void divide(global int* out) { out[get_global_id(0)] = 100 / out[get_global_id(0)]; }
