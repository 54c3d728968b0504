typedef double Real;
#define ENGINE_SCHEDULES fused_double
#include "solver/engines/fused.cuh"

void *fused_scratch_create(Device *device) {
    return slots_create(device, MAX_SUMS * most_sweep_blocks(device));
}
