typedef float Real;
#define ENGINE_SCHEDULES fused_single
#include "solver/engines/fused.cuh"
