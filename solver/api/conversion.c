#include "solver/api/conversion.h"

#include <stdio.h>

#include "runtime/clock.h"
#include "solver/api/arguments.h"

Import *import_for_products(Device *device, const cgsolve_sparse *input, const cgsolve_options *options,
                            Csr *a) {
    Import *import = import_for_vectors(device, input, options->complex_vectors != 0, a);
    if (!import || !a->is_complex || options->precision != CGSOLVE_PRECISION_SINGLE)
        return import;
    fail(&device->error, STATUS_BAD_ARGUMENT, "single and mixed precision don't take complex values yet");
    csr_device_free(device, a);
    import_destroy(import);
    return NULL;
}

HeldMatrix hold_matrix(Device *device, Csr *a, HoldingRequest request) {
    HeldMatrix held = {0};
    OperatorOptions tiling = tiling_for_solves(request.facts, request.options);
    tiling.timed = request.timed;
    if (request.options->precision == CGSOLVE_PRECISION_SINGLE)
        tiling.precision = PRECISION_SINGLE;
    device_wait(device);
    const double start = clock_seconds();
    if (device_ok(device) && a->rows == a->columns && a->rows > 0)
        held.renumbering = renumber_for_solves(device, a, request.facts, request.options);
    if (request.timed && device_wait(device))
        held.renumber_seconds = clock_seconds() - start;
    if (request.renumbered && held.renumbering.old_row)
        csr_download(device, a, request.renumbered);
    held.op = operator_adopt(device, a, &tiling);
    device_wait(device);
    held.seconds = clock_seconds() - start;
    return held;
}

void held_matrix_free(Device *device, HeldMatrix *held) {
    operator_destroy(held->op);
    held->op = NULL;
    renumbering_free(device, &held->renumbering);
}

cgsolve_layout layout_of(const Operator *op, const Renumbering *renumbering) {
    static const Csr5Statistics plain = {.node_size = 1, .layout = "CSR for cuSPARSE"};
    static const Csr5Statistics absent = {.node_size = 1, .layout = "the caller's operator"};
    const Csr5Statistics *tiles = op->csr5 ? op->csr5 : op->calls_back ? &absent : &plain;
    cgsolve_layout layout = {.size = sizeof layout,
                             .omega = tiles->omega,
                             .sigma = tiles->sigma,
                             .node_size = tiles->node_size,
                             .one_triangle = tiles->one_triangle,
                             .renumbered = renumbering->old_row != NULL,
                             .ranks = 1,
                             .fewest_rows = op->rows,
                             .most_rows = op->rows};
    (void)snprintf(layout.description, sizeof layout.description, "%s%s", tiles->layout,
                   layout.renumbered ? ", renumbered" : "");
    return layout;
}

static void find_layout(Device *device, const cgsolve_sparse *input, const cgsolve_options *options,
                        cgsolve_layout *layout) {
    Csr a;
    CsrFacts facts = {0};
    require_room_for_system(device, input);
    Import *import = import_for_products(device, input, options, &a);
    if (!import)
        return;
    csr_inspect(device, &a, &facts);
    HeldMatrix held = hold_matrix(device, &a, (HoldingRequest){.facts = &facts, .options = options});
    if (held.op && device_ok(device)) {
        const cgsolve_layout full = layout_of(held.op, &held.renumbering);
        write_sized(layout, &full, sizeof full);
    }
    held_matrix_free(device, &held);
    import_destroy(import);
}

cgsolve_status cgsolve_find_layout(const cgsolve_sparse *a, const cgsolve_options *given,
                                   cgsolve_layout *layout, cgsolve_error *out) {
    if (!layout)
        return refuse_null("layout", out);
    Error error = {0};
    cgsolve_options options;
    Device *device =
        read_options(given, &options, &error) && refuse_ranks(&options, "cgsolve_find_layout", &error)
            ? open_device(&options, NULL, &error)
            : NULL;
    if (!device)
        return report_error(&error, out);
    if (options.precision == CGSOLVE_PRECISION_MIXED)
        options.precision = CGSOLVE_PRECISION_SINGLE; // in which it iterates
    device_enter(device, true, options.stream);
    find_layout(device, a, &options, layout);
    device_leave(device);
    const cgsolve_status status = report_error(&device->error, out);
    close_device(device, &options);
    return status;
}
