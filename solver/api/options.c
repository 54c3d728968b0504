// The options' defaults and limits.
#include <math.h>
#include <string.h>

#include "solver/api/arguments.h"
#include "solver/auto/strategy.h"

static const cgsolve_options DEFAULTS = {
    .size = sizeof DEFAULTS, .ilu_effort = -1, .tol = 1e-8, .max_iterations = -1};

void cgsolve_options_init_sized(cgsolve_options *options, size_t size) {
    if (!options || size < sizeof options->size)
        return;
    memset(options, 0, size);
    memcpy(options, &size, sizeof size);
    write_sized(options, &DEFAULTS, sizeof DEFAULTS);
}

static bool check_choice(Error *error, const char *name, int value, const char *word) {
    return word ||
           fail(error, STATUS_BAD_ARGUMENT, "the option %s is %d, which is no cgsolve_%s", name, value, name);
}

static bool check_tolerance(Error *error, const char *name, double value) {
    return (value >= 0 && isfinite(value)) ||
           fail(error, STATUS_BAD_ARGUMENT, "the option %s is %g, but must be finite and at least 0", name,
                value);
}

static bool settle_precond(cgsolve_options *options, Error *error) {
    if (options->preconditioner && options->precond == CGSOLVE_PRECOND_AUTO)
        options->precond = CGSOLVE_PRECOND_CALLBACK;
    const bool named = options->precond == CGSOLVE_PRECOND_CALLBACK;
    return named == (options->preconditioner != NULL) ||
           fail(error, STATUS_BAD_ARGUMENT,
                "the option precond is %s, but %s preconditioner of your own is given",
                cgsolve_precond_name(options->precond), named ? "no" : "a");
}

#define CHECK_CHOICE(name) check_choice(error, #name, (int)full->name, cgsolve_##name##_name(full->name))
#define CHECK_COUNT(name, most) check_range(error, "the option ", #name, full->name, most)

bool refuse_ranks(const cgsolve_options *options, const char *what, Error *error) {
    return !has_several_ranks(options) ||
           fail(error, STATUS_BAD_ARGUMENT, "%s can't be shared out among ranks; use one process", what);
}

bool read_options(const cgsolve_options *given, cgsolve_options *full, Error *error) {
    *full = DEFAULTS;
    if (!given)
        return true;
    return read_sized(full, sizeof *full, given, sizeof full->size, "cgsolve_options", error) &&
           CHECK_CHOICE(device) && CHECK_CHOICE(method) && CHECK_CHOICE(precond) && CHECK_CHOICE(blas) &&
           CHECK_CHOICE(spmv) && CHECK_CHOICE(precision) && CHECK_CHOICE(resident) && CHECK_CHOICE(reorder) &&
           CHECK_CHOICE(storage) && CHECK_COUNT(gpu_index, INT32_MAX) && CHECK_COUNT(threads, MOST_THREADS) &&
           CHECK_COUNT(restart, INT32_MAX) && CHECK_COUNT(block_size, INT32_MAX) &&
           (full->ilu_effort == -1 || CHECK_COUNT(ilu_effort, MOST_ILU_EFFORT)) &&
           CHECK_COUNT(sigma, INT32_MAX) && CHECK_COUNT(true_every, INT64_MAX) &&
           CHECK_COUNT(hint_memory, CGSOLVE_GPU) && CHECK_COUNT(transport, CGSOLVE_TRANSPORT_MPI) &&
           check_tolerance(error, "tol", full->tol) && check_tolerance(error, "atol", full->atol) &&
           settle_precond(full, error);
}

void take_changeable_options(cgsolve_options *held, const cgsolve_options *given) {
    const size_t first = offsetof(cgsolve_options, tol), end = offsetof(cgsolve_options, coordinates);
    memcpy((char *)held + first, (const char *)given + first, end - first);
}
