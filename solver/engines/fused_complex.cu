typedef double Real;
#define COMPLEX_ENGINE
#define ENGINE_SCHEDULES fused_complex
#include "solver/engines/fused.cuh"
