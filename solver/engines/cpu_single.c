typedef float Real;
#define ENGINE_SCHEDULES cpu_single
#include "solver/engines/cpu.h"
