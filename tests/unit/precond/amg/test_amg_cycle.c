// The multigrid cycle as a linear operator.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "precond/amg/hierarchy.h"
#include "tests/unit/precond/amg/amg_systems.h"
#include "tests/unit/test.h"

typedef struct {
    Device *device;
    int32_t rows;
    CsrFacts facts;
    Warnings warnings;
    Operator *a;
    Preconditioner *m;
    void *r, *z;    // on the device
    double *vector; // on the host: VECTORS of them, the first two random
} Multigrid;

enum { U, V, MU, MV, STAGING, VECTORS };

static double *host_vector(const Multigrid *g, int which) {
    return g->vector + (int64_t)which * g->rows;
}

static Preconditioner *create_for(Multigrid *g, Operator *a, PreconditionerShape shape) {
    Preconditioner *m = amg_create(
        &(PreconditionerSetup){.a = a, .facts = &g->facts, .shape = shape, .warnings = &g->warnings});
    CHECK_THAT(m, "%s", g->device->error.message);
    return m;
}

// Uses up `host`.
static Multigrid open_multigrid(Device *device, Csr host, PreconditionerShape shape, Precision precision) {
    Multigrid g = {.device = device, .rows = host.rows};
    Csr a = {0};
    CHECK(csr_upload(device, &host, &a) && csr_inspect(device, &a, &g.facts));
    csr_free(&host);
    g.a = csr5_adopt(device, &a, &(OperatorOptions){.precision = precision});
    CHECK(g.a);
    g.m = create_for(&g, g.a, shape);
    g.r = device_zeroed(device, g.rows, sizeof(double));
    g.z = device_zeroed(device, g.rows, sizeof(double));
    g.vector = calloc((size_t)g.rows * VECTORS, sizeof(double));
    CHECK(g.vector);
    uint64_t state = 1;
    for (int32_t i = 0; i < 2 * g.rows; i++)
        g.vector[i] = (float)(test_uniform(&state) - 0.3);
    return g;
}

static void close_multigrid(Multigrid *g) {
    preconditioner_destroy(g->m);
    operator_destroy(g->a);
    device_free(g->device, g->r);
    device_free(g->device, g->z);
    free(g->vector);
}

static const Hierarchy *hierarchy_of(const Multigrid *g) {
    CHECK_THAT(g->m->apply, "%s", g->m->description);
    return (const Hierarchy *)g->m;
}

static void fetch_z(const Multigrid *g, int to) {
    double *staging = host_vector(g, STAGING);
    CHECK(device_download(g->device, staging, g->z, g->rows * precision_bytes(g->a->precision)));
    for (int32_t i = 0; i < g->rows; i++)
        host_vector(g, to)[i] = load_real(staging, g->a->precision, i);
}

static void apply(const Multigrid *g, Preconditioner *m, int from, int to) {
    double *staging = host_vector(g, STAGING);
    for (int32_t i = 0; i < g->rows; i++)
        store_real(staging, g->a->precision, i, host_vector(g, from)[i]);
    device_upload(g->device, g->r, staging, g->rows * precision_bytes(g->a->precision));
    CHECK_THAT(m->apply, "%s", m->description);
    m->apply(m, g->r, g->z, NULL);
    fetch_z(g, to);
}

static double dot(const Multigrid *g, int x, int y) {
    double sum = 0;
    for (int32_t i = 0; i < g->rows; i++)
        sum += host_vector(g, x)[i] * host_vector(g, y)[i];
    return sum;
}

static bool same_bits(const Multigrid *g, int x, const Multigrid *other, int y) {
    return memcmp((const char *)host_vector(g, x), (const char *)host_vector(other, y),
                  g->rows * sizeof(double)) == 0;
}

// Whether Cholesky's elimination gets through sign * M^-1.
static bool is_definite(const Multigrid *g, double sign) {
    const int64_t n = g->rows;
    double *m = calloc((size_t)(n * n), sizeof *m);
    CHECK(m);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++)
            host_vector(g, U)[i] = i == j ? sign : 0;
        apply(g, g->m, U, MU);
        memcpy(&m[j * n], host_vector(g, MU), (size_t)n * sizeof *m);
    }
    int64_t k = 0;
    for (; k < n && m[k * n + k] > 0; k++) {
        for (int64_t i = k + 1; i < n; i++) {
            const double factor = m[k * n + i] / m[k * n + k];
            for (int64_t j = i; j < n; j++)
                m[i * n + j] -= factor * m[k * n + j];
        }
    }
    free(m);
    return k == n;
}

static void check_shape(Device *device, Csr a, PreconditionerShape shape, Precision precision, double sign) {
    Multigrid g = open_multigrid(device, a, shape, precision);
    apply(&g, g.m, U, MU);
    apply(&g, g.m, V, MV);
    CHECK_THAT(sign * dot(&g, U, MU) > 0 && sign * dot(&g, V, MV) > 0, "%s", g.m->description);
    const double asymmetry = fabs(dot(&g, U, MV) - dot(&g, V, MU)) / sqrt(dot(&g, U, MU) * dot(&g, V, MV));
    CHECK_THAT(asymmetry < (precision == PRECISION_SINGLE ? 1e-5 : 1e-12), "%g\n%s", asymmetry,
               g.m->description);
    if (!device->is_gpu && g.rows < 500)
        CHECK_THAT(is_definite(&g, sign), "%s", g.m->description);
    close_multigrid(&g);
}

static Csr poisson(int32_t size) {
    return amg_plane((AmgPlane){.size = size, .fixed_boundary = true});
}

TEST_ON_DEVICES(amg_is_symmetric_and_definite) {
    for (Precision precision = PRECISION_DOUBLE; precision <= PRECISION_SINGLE; precision++) {
        const Csr matrices[] = {poisson(5),
                                poisson(18),
                                poisson(48),
                                amg_generated("box3d:7"),
                                amg_generated("powerlaw:10"),
                                amg_plane((AmgPlane){.size = 18}),
                                amg_plane((AmgPlane){.size = 18, .hubs = 2}),
                                amg_in_mixed_units(poisson(18))};
        for (size_t k = 0; k < sizeof matrices / sizeof *matrices; k++)
            check_shape(device, matrices[k], SHAPE_DEFINITE, precision, 1);
    }
}

TEST_ON_DEVICES(amg_follows_a_negative_matrix_unless_it_must_be_positive) {
    for (int32_t size = 6; size <= 18; size += 12) {
        check_shape(device, amg_times(-1, poisson(size)), SHAPE_DEFINITE, PRECISION_DOUBLE, -1);
        check_shape(device, amg_times(-1, poisson(size)), SHAPE_POSITIVE, PRECISION_DOUBLE, 1);
    }
}

TEST_ON_DEVICES(amg_stays_positive_on_indefinite_matrices) {
    const AmgPlane planes[] = {{.size = 6, .shift = -1},
                               {.size = 18, .shift = -0.3},
                               {.size = 18, .shift = -2},
                               {.size = 6, .constraints = 4},
                               {.size = 18, .constraints = 9}};
    for (size_t k = 0; k < sizeof planes / sizeof *planes; k++)
        check_shape(device, amg_plane(planes[k]), SHAPE_POSITIVE, PRECISION_DOUBLE, 1);
}

TEST_ON_DEVICES(amg_gives_the_same_bits_twice) {
    Multigrid g = open_multigrid(device, amg_generated("mesh3d:15"), SHAPE_DEFINITE, PRECISION_DOUBLE);
    Preconditioner *twin = create_for(&g, g.a, SHAPE_DEFINITE);
    apply(&g, twin, V, MV); // leaves something in its work vectors
    apply(&g, twin, U, MV);
    apply(&g, g.m, U, MU);
    CHECK(same_bits(&g, MU, &g, MV));
    preconditioner_destroy(twin);
    close_multigrid(&g);
}

TEST(amg_gives_the_same_bits_for_any_thread_count) {
    Multigrid g[2];
    for (int k = 0; k < 2; k++) {
        Error error = {0};
        Device *cpu = device_open_cpu(1 + 2 * k, &error);
        CHECK(cpu);
        g[k] = open_multigrid(cpu, amg_generated("grid3d:30"), SHAPE_DEFINITE, PRECISION_DOUBLE);
        apply(&g[k], g[k].m, U, MU);
    }
    CHECK(same_bits(&g[0], MU, &g[1], MU));
    for (int k = 0; k < 2; k++) {
        close_multigrid(&g[k]);
        device_close(g[k].device);
    }
}

// An operator that, like cuSPARSE's, takes none of a product's options.
typedef struct {
    Operator base;
    Operator *inner;
} Unfused;

static void multiply_unfused(Operator *a, const Product *product) {
    CHECK(!product->scale && !product->add && !product->sums && !product->skip);
    operator_multiply(((Unfused *)a)->inner, product);
}

static void export_unfused(Operator *a, Csr *csr) {
    Operator *inner = ((Unfused *)a)->inner;
    inner->entries->export_csr(inner, csr);
}

static Unfused without_fusion(Operator *a) {
    static const EntryAccess entries = {.export_csr = export_unfused};
    Unfused unfused = {*a, a};
    unfused.base.apply = multiply_unfused;
    unfused.base.entries = &entries;
    unfused.base.unfinished_y = device_alloc(a->device, a->rows, sizeof(double));
    return unfused;
}

TEST_ON_DEVICES(amg_is_the_same_on_an_operator_that_does_not_fuse) {
    Multigrid g = open_multigrid(device, amg_times(-1, poisson(20)), SHAPE_POSITIVE, PRECISION_DOUBLE);
    Unfused unfused = without_fusion(g.a);
    Preconditioner *m = create_for(&g, &unfused.base, SHAPE_POSITIVE);
    apply(&g, g.m, U, MU);
    apply(&g, m, U, MV);
    const double size = sqrt(dot(&g, MU, MU));
    for (int32_t i = 0; i < g.rows; i++)
        CHECK(fabs(host_vector(&g, MU)[i] - host_vector(&g, MV)[i]) < 1e-13 * size);
    preconditioner_destroy(m);
    device_free(device, unfused.base.unfinished_y);
    close_multigrid(&g);
}

TEST_ON_DEVICES(amg_leaves_z_alone_when_skipped) {
    for (int32_t size = 6; size <= 46; size += 40) {
        Multigrid g = open_multigrid(device, poisson(size), SHAPE_DEFINITE, PRECISION_DOUBLE);
        Unfused unfused = without_fusion(g.a);
        Preconditioner *m = create_for(&g, &unfused.base, SHAPE_DEFINITE);
        apply(&g, g.m, U, MU);
        int *skip = device_alloc(device, 1, sizeof *skip);
        device_fill(device, skip, 1, sizeof *skip);
        device_fill(device, g.r, 0, g.rows * sizeof(double));
        g.m->apply(g.m, g.r, g.z, skip);
        m->apply(m, g.r, g.z, skip);
        fetch_z(&g, MV);
        CHECK(same_bits(&g, MU, &g, MV));
        device_free(device, skip);
        preconditioner_destroy(m);
        device_free(device, unfused.base.unfinished_y);
        close_multigrid(&g);
    }
}

TEST_ON_GPU(amg_replays_from_a_graph) {
    Multigrid g = open_multigrid(device, poisson(46), SHAPE_DEFINITE, PRECISION_DOUBLE);
    CHECK(g.m->capturable);
    graph_begin(device);
    g.m->apply(g.m, g.r, g.z, NULL);
    Graph *graph = graph_end(device);
    apply(&g, g.m, U, MU);
    device_fill(device, g.z, 0, g.rows * sizeof(double));
    graph_launch(device, graph);
    fetch_z(&g, MV);
    CHECK(same_bits(&g, MU, &g, MV));
    graph_destroy(device, graph);
    close_multigrid(&g);
}

TEST_ON_DEVICES(amg_keeps_hubs_off_the_coarse_levels) {
    Multigrid g = open_multigrid(device, amg_plane((AmgPlane){.size = 40, .hubs = 3}), SHAPE_DEFINITE,
                                 PRECISION_DOUBLE);
    const Level *levels = hierarchy_of(&g)->levels;
    CHECK_THAT(levels[0].coarsening.smoothing != SMOOTH_NO_LINKS &&
                   levels[1].a->nnz < 12 * (int64_t)levels[1].a->rows,
               "%s", g.m->description);
    double *weight = host_vector(&g, STAGING);
    CHECK(device_download(device, weight, levels[0].weight, g.rows * sizeof(double)));
    for (int32_t hub = g.rows - 3; hub < g.rows; hub++)
        CHECK_THAT(fabs(weight[hub] * 2 * 1600 * 1e-3 - 1) < 1e-12, "%.17g", weight[hub]);
    close_multigrid(&g);
}

TEST_ON_DEVICES(amg_is_jacobi_where_nothing_is_worth_coarsening) {
    const AmgPlane planes[] = {{.size = 1, .copies = 300, .shift = 3}, {.size = 20, .shift = 10}};
    for (size_t k = 0; k < sizeof planes / sizeof *planes; k++) {
        Multigrid g = open_multigrid(device, amg_plane(planes[k]), SHAPE_DEFINITE, PRECISION_DOUBLE);
        CHECK(!g.m->apply && g.m->inverse_diagonal && strstr(g.m->description, "Jacobi"));
        close_multigrid(&g);
    }
}

TEST_ON_DEVICES(amg_describes_its_levels_and_warns_of_zero_diagonals) {
    Multigrid g = open_multigrid(device, poisson(20), SHAPE_DEFINITE, PRECISION_DOUBLE);
    CHECK(hierarchy_of(&g)->count == 2 && g.warnings.count == 0);
    const char *expected[] = {" 400 ", " 1,920  smoothed aggregation", "dense inverse",
                              "operator complexity 1.", "RAP"};
    for (size_t k = 0; k < sizeof expected / sizeof *expected; k++)
        CHECK_THAT(strstr(g.m->description, expected[k]), "%s", g.m->description);
    CHECK(g.m->bytes_moved > 2 * g.a->bytes_read);
    close_multigrid(&g);
    g = open_multigrid(device, amg_plane((AmgPlane){.size = 20, .constraints = 4}), SHAPE_ANY,
                       PRECISION_DOUBLE);
    CHECK(g.warnings.count == 1 && strstr(g.warnings.text[0], "zero on the diagonal"));
    close_multigrid(&g);
}
