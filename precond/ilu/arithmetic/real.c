#define COMPLEX_FACTORS 0
#include "precond/ilu/arithmetic/all.h"

const IluArithmetic REAL_ILU = ILU_ARITHMETIC;
