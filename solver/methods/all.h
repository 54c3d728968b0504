// The table of methods. An engine includes it once it has defined the words of method.h.
#pragma once

#include "solver/methods/bicgstab.h"
#include "solver/methods/cg.h"
#include "solver/methods/cocg.h"
#include "solver/methods/fgmres.h"
#include "solver/methods/gmres.h"
#include "solver/methods/minres.h"

#define METHODS(X) X(cg) X(bicgstab) X(gmres) X(minres) X(fgmres) X(cocg)
