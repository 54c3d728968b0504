#define COMPLEX_FACTORS 1
#include "precond/ilu/arithmetic/all.h"

const IluArithmetic COMPLEX_ILU = ILU_ARITHMETIC;
