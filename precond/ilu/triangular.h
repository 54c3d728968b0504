// Forward and back substitution in parallel, on a GPU.
#pragma once

#include "precond/ilu/elimination.h"

BEGIN_C

// The rows on the longest chain of dependencies in each triangle, added up. Parallel substitution takes that
// many steps.
int64_t dependency_levels(const Triangles *t, Watch *watch);

// Whether cuSPARSE can be loaded. That it can't is no error.
bool gpu_substitution_available(Device *device);

// Substitution through cuSPARSE, always on the device vector x that it was created with. It copies the
// factors.
typedef struct GpuSubstitution GpuSubstitution;
GpuSubstitution *gpu_substitution_create(Device *device, const Triangles *t, double *x, Watch *watch);
void gpu_substitution_run(GpuSubstitution *s);
void gpu_substitution_destroy(GpuSubstitution *s);

END_C
