// On the GPU a sample is a one-thread kernel between two others, so it is captured in graphs with them.
#include "runtime/overlap.cuh"
#include "solver/engines/gpu_clock.cuh"
#include "solver/engines/profiler.h"

static __global__ void record_sample(PartTotals *totals, Sample sample) {
    follow_earlier_kernel();
    totals_add(totals, gpu_nanoseconds(), &sample);
}

void profiler_add_on_gpu(Profiler *profiler, const Sample *sample) {
    launch_as(profiler->device, LAUNCH_CHAINED, record_sample, 1, 1, 0, profiler->totals, *sample);
}
