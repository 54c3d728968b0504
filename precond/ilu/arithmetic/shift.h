#pragma once

#include "precond/ilu/arithmetic/value.h"
#include "precond/ilu/elimination.h"

// A diagonal entry with the rules' shift, which points as `outward` does unless it damps.
static inline Value shifted(Value diagonal, const EliminationRules *rules, Value outward) {
    if (COMPLEX_FACTORS && rules->damping)
        return diagonal + complex_of(0, rules->damping * rules->shift);
    return diagonal + with_phase(rules->shift, outward);
}
