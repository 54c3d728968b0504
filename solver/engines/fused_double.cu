typedef double Real;
#define ENGINE_SCHEDULES fused_double
#include "solver/engines/fused.cuh"
