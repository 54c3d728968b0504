typedef double Real;
#define CHOOSE_KERNEL resident_kernel_double
#include "solver/engines/resident/kernel.cuh"
