#include "tests/ranks/multigrid_trial.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ITERATIONS = 600 };

static double *doubles(int64_t count) {
    double *values = calloc((size_t)count + 1, sizeof *values);
    CHECK(values);
    return values;
}

static Device *lone_device(void) {
    Device *device = device_open_cpu(1, &(Error){0});
    CHECK(device);
    return device;
}

static CsrFacts facts_of(const Csr *a) {
    Device *device = lone_device();
    CsrFacts facts;
    CHECK(csr_inspect(device, a, &facts));
    device_close(device);
    return facts;
}

static double *upload_columns(Device *device, const double *whole, int64_t length, int columns, Share share) {
    double *part = whole ? device_alloc(device, (int64_t)share.count * columns, sizeof *part) : NULL;
    for (int64_t c = 0; part && c < columns; c++)
        device_upload(device, part + c * share.count, whole + c * length + share.first,
                      (size_t)share.count * sizeof *part);
    return part;
}

static ProblemHints hints_of(Device *device, MultigridProblem problem, Share share) {
    ProblemHints hints = {.near_null = upload_columns(device, problem.near_null, problem.a->rows,
                                                      problem.near_null_count, share),
                          .near_null_count = problem.near_null_count};
    if (problem.coordinates) {
        const int size = hints.dimensions = hints.node_size = problem.dimensions;
        hints.nodes = share.count / size;
        hints.coordinates = upload_columns(device, problem.coordinates, problem.a->rows / size, size,
                                           (Share){share.first / size, hints.nodes});
    }
    return hints;
}

static Halo *upload_rows(const MultigridTrial *trial, const Csr *a, Csr *part) {
    if (trial->device->ranks)
        return upload_share(trial->device, a, trial->share, trial->share, part);
    CHECK(csr_upload(trial->device, a, part));
    return NULL;
}

void trial_prepare(MultigridTrial *trial, Device *device, MultigridProblem problem, Share share) {
    *trial = (MultigridTrial){device, share, .facts = facts_of(problem.a)};
    Csr part;
    trial->halo = upload_rows(trial, problem.a, &part);
    trial->setup = (PreconditionerSetup){
        .a = csr5_adopt(device, &part,
                        &(OperatorOptions){.precision = problem.precision, .halo = trial->halo}),
        .facts = &trial->facts,
        .shape = problem.shape,
        .block_size = problem.block_size,
        .hints = hints_of(device, problem, share)};
    CHECK_THAT(device_agree(device), "%s", device->error.message);
}

void trial_open(MultigridTrial *trial, Device *device, MultigridProblem problem, Share share) {
    trial_prepare(trial, device, problem, share);
    trial->m = amg_create(&trial->setup);
    CHECK_THAT(device_agree(device), "%s", device->error.message);
}

void trial_close(MultigridTrial *trial) {
    const ProblemHints *hints = &trial->setup.hints;
    preconditioner_destroy(trial->m);
    operator_destroy(trial->setup.a);
    halo_destroy(trial->halo);
    device_free_each(trial->device, (void *)hints->coordinates, (void *)hints->near_null);
}

void trial_update(MultigridTrial *trial, const Csr *a) {
    Csr part;
    halo_destroy(upload_rows(trial, a, &part));
    operator_set_values(trial->setup.a, part.value, NULL);
    csr_device_free(trial->device, &part);
    trial->facts = facts_of(a);
    trial->m->update(trial->m, &trial->setup);
    CHECK_THAT(device_agree(trial->device), "%s", trial->device->error.message);
}

double *trial_random_vector(const MultigridTrial *trial, uint64_t seed) {
    double *vector = doubles(trial->share.count);
    for (int32_t i = 0; i < trial->share.count; i++)
        vector[i] = test_uniform(&(uint64_t){seed << 32 | (uint32_t)(trial->share.first + i)}) - 0.5;
    return vector;
}

// y = M^-1 x, or A x
static void apply(const MultigridTrial *trial, bool cycle, const double *x, double *y) {
    Device *device = trial->device;
    const int32_t rows = trial->share.count;
    const Precision precision = trial->setup.a->precision;
    const size_t size = precision_bytes(precision);
    double *staged = doubles(rows);
    for (int32_t i = 0; i < rows; i++)
        store_real(staged, precision, i, x[i]);
    void *in = device_uploaded(device, staged, rows, size), *out = device_alloc(device, rows, size);
    const size_t held = device->bytes_peak = device->bytes_held;
    if (cycle)
        trial->m->apply(trial->m, in, out, NULL);
    else
        operator_multiply(trial->setup.a, &(Product){.alpha = 1, .x = in, .y = out});
    CHECK(device->bytes_peak == held);
    CHECK_THAT(device_download(device, staged, out, (size_t)rows * size), "%s", device->error.message);
    for (int32_t i = 0; i < rows; i++)
        y[i] = load_real(staged, precision, i);
    device_free_each(device, in, out);
    free(staged);
}

void trial_apply(const MultigridTrial *trial, const double *r, double *z) {
    CHECK_THAT(trial->m->apply, "%s", trial->m->description);
    apply(trial, true, r, z);
}

double trial_dot(const MultigridTrial *trial, const double *x, const double *y) {
    double sum = 0;
    for (int32_t i = 0; i < trial->share.count; i++)
        sum += x[i] * y[i];
    return ranks_total(trial->device->ranks, &trial->device->error, sum);
}

// y = a x + b y
static void combine(const MultigridTrial *trial, double a, const double *x, double b, double *y) {
    for (int32_t i = 0; i < trial->share.count; i++)
        y[i] = a * x[i] + b * y[i];
}

static int conjugate_gradients(const MultigridTrial *trial, double *r, double goal) {
    double *p = doubles(trial->share.count), *q = doubles(trial->share.count), rho = 1;
    int k = 0;
    for (; !(trial_dot(trial, r, r) <= goal); k++) {
        CHECK_THAT(k < MOST_ITERATIONS, "CG doesn't converge with\n%s", trial->m->description);
        trial_apply(trial, r, q);
        const double next = trial_dot(trial, r, q);
        combine(trial, 1, q, next / rho, p);
        rho = next;
        apply(trial, false, p, q);
        combine(trial, -rho / trial_dot(trial, p, q), q, 1, r);
    }
    free(p), free(q);
    return k;
}

static int conjugate_residuals(const MultigridTrial *trial, double *r, double goal) {
    double *basis[MOST_ITERATIONS];
    int k = 0;
    for (; !(trial_dot(trial, r, r) <= goal); k++) {
        CHECK_THAT(k < MOST_ITERATIONS, "GCR doesn't converge with\n%s", trial->m->description);
        double *q = basis[k] = doubles(trial->share.count);
        trial_apply(trial, r, q);
        apply(trial, false, q, q);
        for (int j = 0; j < k; j++)
            combine(trial, -trial_dot(trial, basis[j], q), basis[j], 1, q);
        combine(trial, 0, q, 1 / sqrt(trial_dot(trial, q, q)), q);
        combine(trial, -trial_dot(trial, q, r), q, 1, r);
    }
    for (int j = 0; j < k; j++)
        free(basis[j]);
    return k;
}

int trial_iterations(const MultigridTrial *trial, const double *b) {
    double *r = trial_random_vector(trial, 1);
    if (b)
        memcpy(r, b, (size_t)trial->share.count * sizeof *r);
    const int iterations = (trial->setup.shape == SHAPE_ANY ? conjugate_residuals : conjugate_gradients)(
        trial, r, 1e-16 * trial_dot(trial, r, r));
    free(r);
    return iterations;
}

int iterations_on_ranks(Device *device, MultigridProblem problem, Share share) {
    MultigridTrial trial;
    trial_open(&trial, device, problem, share);
    const int iterations = trial_iterations(&trial, NULL);
    trial_close(&trial);
    return iterations;
}

// Only rank 0 does the work.
int iterations_alone(MultigridProblem problem) {
    int iterations = 0;
    if (own_rank(world()) == 0) {
        Device *device = lone_device();
        iterations = iterations_on_ranks(device, problem, (Share){0, problem.a->rows});
        device_close(device);
    }
    return (int)ranks_sum(world(), &(Error){0}, iterations);
}
