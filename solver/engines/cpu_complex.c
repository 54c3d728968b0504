typedef double Real;
#define COMPLEX_ENGINE
#define ENGINE_SCHEDULES cpu_complex
#include "solver/engines/cpu.h"
