// On the GPU a booking is a one-thread kernel between two others, so it is captured in graphs with them.
#include "runtime/overlap.cuh"
#include "solver/engines/gpu_clock.cuh"
#include "solver/engines/profiler.h"

static __global__ void book(Tally *tally, Booking booking) {
    follow_earlier_kernel();
    tally_add(tally, gpu_nanoseconds(), &booking);
}

void meter_add_on_gpu(Meter *meter, const Booking *booking) {
    launch_as(meter->device, LAUNCH_CHAINED, book, 1, 1, 0, meter->tally, *booking);
}
