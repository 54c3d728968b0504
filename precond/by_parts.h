// A preconditioner that takes only real values, for a real matrix whose vectors are complex.
#pragma once

#include "precond/preconditioner.h"

BEGIN_C

// `create` gets a real copy of setup->a, held as `tiling` says. Its M is applied to each part of r in turn.
Preconditioner *by_parts_create(Preconditioner *(*create)(const PreconditionerSetup *),
                                const PreconditionerSetup *setup, const OperatorOptions *tiling);

END_C
