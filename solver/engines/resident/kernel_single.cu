typedef float Real;
#define CHOOSE_KERNEL resident_kernel_single
#include "solver/engines/resident/kernel.cuh"
