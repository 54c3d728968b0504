// The methods, for an engine that runs its schedules from the host. The engine defines STEP, SUM, NO_SUM,
// DIAGONAL_SWEEP and create_scratch(), and names the result in ENGINE_SCHEDULES.
#pragma once

#include "solver/engines/host_words.h"

#define SCHEDULE(name) static void name(Engine *engine)

#include "solver/methods/all.h"
#include "solver/methods/minimal_residual.h"
#include "solver/methods/outer.h"

#define METHOD_IF_WANTED(name) id == name##_method.id ? &name##_method:

static const Method *find_method(cgsolve_method id) {
    return METHODS(METHOD_IF_WANTED) NULL;
}

const Schedules ENGINE_SCHEDULES = {
    create_scratch, find_method,      clear_correction, {sum_product_dot, sum_product_dots},
    outer_open,     outer_form_trial, outer_measure,    outer_rescale,
    outer_reload,   mr_step};
