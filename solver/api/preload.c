// cgsolve_context_warm_up: tiny systems make the GPU load the code that a real one will need.
#include <stdlib.h>

#include "matrices/generate.h"
#include "matrices/renumbering/locality.h"
#include "precond/preconditioner.h"
#include "runtime/memory.h"
#include "runtime/primitives.h"
#include "solver/api/context.h"
#include "solver/driver/holding.h"

// Both are large enough for two levels of multigrid.
#define SCALAR_SYSTEM "mesh3d:7"
#define NODE_SYSTEM "block3d:4"

enum { ITERATIONS = 8 };

typedef struct {
    Device *device;
    cgsolve_options options; // the caller's, as far as they suit a tiny system
    int (*stop)(void *data);
    void *data;
} Preload;

typedef struct PreloadStep {
    void (*run)(Preload *preload, const Csr *a, const struct PreloadStep *step);
    const char *matrix;
    OperatorOptions tiling;
} PreloadStep;

static bool is_stopped(const Preload *preload) {
    return preload->stop && preload->stop(preload->data);
}

static int stop_setup(const char *step, double done, void *preload) {
    (void)step, (void)done;
    return is_stopped(preload);
}

static void solve(const Csr *a, const cgsolve_options *options) {
    const cgsolve_sparse view = {.size = sizeof view,
                                 .rows = a->rows,
                                 .columns = a->columns,
                                 .nnz = a->nnz,
                                 .row = a->row_start,
                                 .column = a->column,
                                 .values = a->value,
                                 .row_type = CGSOLVE_INT64};
    Error ignored = {0};
    cgsolve_solver *solver = NULL;
    double *b = host_alloc(&ignored, 2 * (int64_t)a->rows, sizeof *b);
    if (b && cgsolve_solver_create(&view, options, &solver, NULL) == CGSOLVE_OK) {
        generate_random_vector(b, a->rows, 1);
        cgsolve_solve(solver, b, NULL, b + a->rows, CGSOLVE_HOST, NULL, NULL);
    }
    cgsolve_solver_destroy(solver);
    free(b);
}

static void solve_as_asked(Preload *preload, const Csr *a, const PreloadStep *step) {
    (void)step;
    solve(a, &preload->options);
}

// As a large system is solved.
static void solve_by_graph(Preload *preload, const Csr *a, const PreloadStep *step) {
    (void)step;
    cgsolve_options options = preload->options;
    options.resident = CGSOLVE_RESIDENT_OFF;
    solve(a, &options);
}

static void convert_and_multiply(Preload *preload, const Csr *a, const PreloadStep *step) {
    Device *device = preload->device;
    Csr copy;
    Operator *op = csr_upload(device, a, &copy) ? csr5_adopt(device, &copy, &step->tiling) : NULL;
    double *x = device_zeroed(device, padded_rows(a->rows), sizeof *x);
    double *y = device_zeroed(device, padded_rows(a->rows), sizeof *y);
    if (op)
        operator_multiply(op, &(Product){.alpha = 1, .x = x, .y = y});
    device_free_each(device, x, y);
    operator_destroy(op);
}

static void renumber(Preload *preload, const Csr *a, const PreloadStep *step) {
    (void)step;
    Device *device = preload->device;
    Csr copy;
    if (preload->options.reorder != CGSOLVE_REORDER_AUTO || !csr_upload(device, a, &copy))
        return;
    Renumbering renumbering = renumber_regardless(device, &copy, &preload->options);
    sample_locality(device, &copy, &renumbering);
    renumbering_free(device, &renumbering);
    csr_device_free(device, &copy);
}

// These are the longest steps, so they can be stopped after each stage of the set-up.
static void build_multigrid(Preload *preload, const Csr *a, const PreloadStep *step) {
    const cgsolve_precond asked = preload->options.precond;
    if (asked != CGSOLVE_PRECOND_AUTO && asked != CGSOLVE_PRECOND_AMG)
        return;
    Device *device = preload->device;
    Csr copy;
    CsrFacts facts = {0};
    Warnings warnings = {0};
    Progress progress = {.report = stop_setup, .data = preload, .due = -1};
    if (!csr_upload(device, a, &copy))
        return;
    csr_inspect(device, &copy, &facts);
    const PreconditionerSetup setup = {.a = csr5_adopt(device, &copy, &step->tiling),
                                       .facts = &facts,
                                       .shape = SHAPE_DEFINITE,
                                       .warnings = &warnings,
                                       .progress = &progress};
    if (device_ok(device))
        preconditioner_destroy(amg_create(&setup));
    operator_destroy(setup.a);
}

// The device pins its ring of buffers for the first upload that fills it.
static void upload_much(Preload *preload, const Csr *a, const PreloadStep *step) {
    enum { BYTES = 16 << 20 };
    (void)a, (void)step;
    Device *device = preload->device;
    void *zeros = host_zeroed(&device->error, BYTES, 1);
    device_free(device, device_uploaded(device, zeros, BYTES, 1));
    free(zeros);
}

// CUB sorts a few keys with another kernel than many.
static void scan_and_sort(Preload *preload, const Csr *a, const PreloadStep *step) {
    enum { MANY_KEYS = 1 << 14, KEY_BITS = 16 };
    (void)a, (void)step;
    Device *device = preload->device;
    uint64_t *keys = device_zeroed(device, MANY_KEYS, sizeof *keys);
    int32_t *items = device_zeroed(device, MANY_KEYS, sizeof *items);
    exclusive_scan32(device, items, MANY_KEYS);
    exclusive_scan64(device, (int64_t *)keys, MANY_KEYS);
    sort_by_key(device, keys, KEY_BITS, items, sizeof *items, MANY_KEYS);
    device_free_each(device, keys, items);
}

// Every solve needs the first. The others serve large matrices, the likeliest first.
static const PreloadStep STEPS[] = {
    {solve_as_asked, SCALAR_SYSTEM, {0}},
    {solve_by_graph, SCALAR_SYSTEM, {0}},
    {convert_and_multiply, SCALAR_SYSTEM, {.sigma = 8}},
    {convert_and_multiply, NODE_SYSTEM, {.node_size = 3, .triangle = TRIANGLE_WHERE_POSSIBLE}},
    {scan_and_sort, NULL, {0}},
    {upload_much, NULL, {0}},
    {renumber, SCALAR_SYSTEM, {0}},
    {build_multigrid, SCALAR_SYSTEM, {0}},
    {convert_and_multiply, SCALAR_SYSTEM, {.precision = PRECISION_SINGLE, .sigma = 8}}, // a large cycle's
    {build_multigrid, NODE_SYSTEM, {0}},
    {convert_and_multiply, NODE_SYSTEM, {.precision = PRECISION_SINGLE, .node_size = 3}},
    {convert_and_multiply, "grid2d:24", {.sigma = 10}},
    {convert_and_multiply, "grid3d:8", {.sigma = 14}},
    {convert_and_multiply, "box3d:8", {.sigma = 16}},
};

// One thread, since the caller's other threads are reading. Schur needs constraints, and builds on multigrid.
static cgsolve_options tiny_options(cgsolve_context *context) {
    const cgsolve_options *asked = &context->options;
    cgsolve_options options;
    cgsolve_options_init(&options);
    options.context = context;
    options.gpu_index = asked->gpu_index;
    options.threads = 1;
    options.method = asked->method;
    options.precond = asked->precond == CGSOLVE_PRECOND_SCHUR ? CGSOLVE_PRECOND_AMG
                      : asked->preconditioner                 ? CGSOLVE_PRECOND_NONE
                                                              : asked->precond;
    options.blas = asked->blas;
    options.spmv = asked->spmv;
    options.precision = asked->precision;
    options.resident = asked->resident;
    options.sigma = asked->sigma;
    options.reorder = asked->reorder;
    options.storage = asked->storage;
    options.tol = 0.5;
    options.max_iterations = ITERATIONS;
    return options;
}

static void run_step(Preload *preload, const PreloadStep *step) {
    Device *device = preload->device;
    Csr a = {0};
    device_enter(device, false, NULL);
    if (!step->matrix || generate_named_matrix(step->matrix, 1, &a, &device->error))
        step->run(preload, &a, step);
    device_wait(device);
    device_leave(device);
    csr_free(&a);
}

void cgsolve_context_warm_up(cgsolve_context *context, int (*stop)(void *data), void *data) {
    if (!context || !context->gpu)
        return;
    Preload preload = {context->gpu, tiny_options(context), stop, data};
    for (size_t i = 0; i < sizeof STEPS / sizeof *STEPS && (i == 0 || !is_stopped(&preload)); i++)
        run_step(&preload, &STEPS[i]);
}
