#define COMPLEX_ENGINE
#define ENGINE_SCHEDULES cublas_complex
#include "solver/engines/cublas.cuh"
