// The one text of real.c and complex.c.
#pragma once

#include "precond/ilu/arithmetic/arithmetic.h"
#include "precond/ilu/arithmetic/complete.h"
#include "precond/ilu/arithmetic/ldl.h"
#include "precond/ilu/arithmetic/lu.h"
#include "precond/ilu/arithmetic/packed.h"
#include "precond/ilu/arithmetic/triangular.h"

#define ILU_ARITHMETIC                                                                                       \
    { incomplete_lu, incomplete_ldl, panels_factorise, substitute_on_host, pack_triangles, substitute_packed }
