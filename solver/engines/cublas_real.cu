#define ENGINE_SCHEDULES cublas_real
#include "solver/engines/cublas.cuh"
