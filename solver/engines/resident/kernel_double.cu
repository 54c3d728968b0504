typedef double Real;
#include "solver/engines/resident/kernel.cuh"

ResidentKernel resident_kernel_double(Schedule iteration, Reach reach, int rows_per_thread) {
    return choose_kernel(iteration, reach, rows_per_thread);
}
