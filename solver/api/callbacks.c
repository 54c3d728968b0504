#include "solver/api/callbacks.h"

#include <inttypes.h>

#include "solver/api/arguments.h"
#include "solver/methods/method.h"

static bool read_callback(const cgsolve_callback *from, const char *owner, cgsolve_callback *to,
                          Error *error) {
    *to = (cgsolve_callback)CGSOLVE_INIT(cgsolve_callback);
    return !from ||
           (read_sized(to, sizeof *to, from, offsetof(cgsolve_callback, data), "cgsolve_callback", error) &&
            (to->apply || fail(error, STATUS_BAD_ARGUMENT, "%sapply is NULL", owner)) &&
            check_range(error, owner, "rows", to->rows, INT32_MAX - 1) &&
            check_range(error, owner, "memory", to->memory, CGSOLVE_GPU));
}

static void suit_operator(const GivenCallbacks *given, cgsolve_options *options, Error *error) {
    if (given->a.rows == 0)
        fail(error, STATUS_BAD_INPUT, "the operator is empty: it has no rows");
    if (given->a.varies)
        fail(error, STATUS_BAD_ARGUMENT,
             "only a preconditioner may vary within a solve, and not the operator");
    if (options->precond == CGSOLVE_PRECOND_AUTO)
        options->precond = CGSOLVE_PRECOND_NONE;
    if (options->precond != CGSOLVE_PRECOND_NONE && options->precond != CGSOLVE_PRECOND_CALLBACK)
        fail(error, STATUS_BAD_ARGUMENT,
             "the preconditioner %s needs the matrix's entries, but an operator gives only products; pass a "
             "preconditioner of your own",
             cgsolve_precond_name(options->precond));
    if (options->coordinates || options->near_null || options->constraints)
        fail(
            error, STATUS_BAD_ARGUMENT,
            "coordinates, near-null vectors and constraints need the matrix's entries, but an operator gives "
            "only products");
    // On a GPU, each product would cross the bus twice.
    if (options->device == CGSOLVE_DEVICE_AUTO && given->a.memory == CGSOLVE_HOST &&
        given->m.memory == CGSOLVE_HOST)
        options->device = CGSOLVE_DEVICE_CPU;
}

static void suit_varying_preconditioner(cgsolve_options *options, Error *error) {
    if (options->method == CGSOLVE_METHOD_AUTO)
        options->method = CGSOLVE_METHOD_FGMRES;
    if (!method_of(options->method)->flexible)
        fail(error, STATUS_BAD_ARGUMENT, "%s needs a preconditioner that doesn't vary; use fgmres",
             cgsolve_method_name(options->method));
}

bool read_callbacks(const cgsolve_callback *a, cgsolve_options *options, GivenCallbacks *given,
                    Error *error) {
    const cgsolve_callback *m = options->preconditioner;
    options->preconditioner = NULL;
    if (error->status != STATUS_OK || !read_callback(a, "the operator's ", &given->a, error) ||
        !read_callback(m, "the preconditioner's ", &given->m, error))
        return false;
    if (!a && !m)
        return true;
    refuse_ranks(options, "a callback", error);
    if (options->precision != CGSOLVE_PRECISION_DOUBLE)
        fail(error, STATUS_BAD_ARGUMENT, "callbacks work in double precision, and not in %s",
             cgsolve_precision_name(options->precision));
    if (a)
        suit_operator(given, options, error);
    if (given->m.varies)
        suit_varying_preconditioner(options, error);
    return error->status == STATUS_OK;
}

Callback open_callback(Device *device, const cgsolve_callback *given, const char *role, int64_t rows,
                       Precision precision) {
    Callback callback = {given->apply, given->data, role,
                         rows,         precision,   .on_host = given->memory == CGSOLVE_HOST};
    if (given->rows != rows)
        fail(&device->error, STATUS_BAD_ARGUMENT, "the %s has %" PRId64 " rows, but the system has %" PRId64,
             role, given->rows, rows);
    if (!callback.on_host && !device->is_gpu)
        fail(&device->error, STATUS_BAD_ARGUMENT, "the %s takes GPU arrays, but the handle runs on the CPU",
             role);
    callback_open(device, &callback);
    return callback;
}
