typedef double Real;
#define ENGINE_SCHEDULES cpu_double
#include "solver/engines/cpu.h"
