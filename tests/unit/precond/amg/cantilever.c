#include "tests/unit/precond/amg/cantilever.h"

#include <math.h>
#include <stdlib.h>

#include "matrices/triplets.h"

// Lame's constants, for a Poisson's ratio of 0.3.
static const double LAMBDA = 1.5, MU = 1;

// Nodes are numbered across the bar first, so the held ones come before the others.
typedef struct {
    CantileverShape shape;
    int32_t held, stride[3];
    int32_t *row; // of each slot, or -1
    Triplets entries;
} Mesh;

static void *zeroed(int64_t count, size_t size) {
    void *array = calloc((size_t)count + 1, size);
    CHECK(array);
    return array;
}

static int place_of(const Mesh *mesh, int32_t point, int axis) {
    return axis == 0 ? point / mesh->held : point / mesh->stride[axis] % (mesh->shape.width + 1);
}

static double coordinate_of(const Mesh *mesh, int32_t point, int axis) {
    uint64_t state = 3 * (uint64_t)point + (uint64_t)axis;
    return place_of(mesh, point, axis) + mesh->shape.jitter * (test_uniform(&state) - 0.5);
}

// The gradients of a simplex's shape functions. A triangle is given a height of 1. Returns the determinant.
static double find_gradients(const Mesh *mesh, const int32_t *corner, double gradient[4][3]) {
    const int dimensions = mesh->shape.dimensions;
    double edge[3][3] = {[2][2] = 1}, normal[3][3], determinant = 0;
    for (int k = 0; k < dimensions; k++)
        for (int axis = 0; axis < dimensions; axis++)
            edge[k][axis] = coordinate_of(mesh, corner[k + 1], axis) - coordinate_of(mesh, corner[0], axis);
    for (int k = 0; k < 3; k++) {
        const double *u = edge[(k + 1) % 3], *v = edge[(k + 2) % 3];
        for (int axis = 0; axis < 3; axis++)
            normal[k][axis] = u[(axis + 1) % 3] * v[(axis + 2) % 3] - u[(axis + 2) % 3] * v[(axis + 1) % 3];
        determinant += edge[k][0] * normal[k][0];
    }
    for (int k = 0; k < dimensions; k++) {
        for (int axis = 0; axis < dimensions; axis++) {
            gradient[k + 1][axis] = normal[k][axis] / determinant;
            gradient[0][axis] -= gradient[k + 1][axis];
        }
    }
    return determinant;
}

static int32_t row_of(const Mesh *mesh, int32_t point, int component) {
    return point < mesh->held ? -1 : mesh->row[(point - mesh->held) * mesh->shape.dimensions + component];
}

static void add_simplex(Mesh *mesh, const int32_t *corner, double stiffness) {
    const int dimensions = mesh->shape.dimensions, unknowns = dimensions * (dimensions + 1);
    double gradient[4][3] = {{0}};
    const double weight = stiffness * fabs(find_gradients(mesh, corner, gradient));
    Triplets *entries = &mesh->entries;
    for (int i = 0; i < unknowns; i++) {
        for (int j = 0; j < unknowns; j++) {
            const int p = i % dimensions, q = j % dimensions;
            const int32_t row = row_of(mesh, corner[i / dimensions], p);
            const int32_t column = row_of(mesh, corner[j / dimensions], q);
            if (column < 0 || column > row)
                continue;
            const double *u = gradient[i / dimensions], *v = gradient[j / dimensions];
            const double along = p == q ? u[0] * v[0] + u[1] * v[1] + u[2] * v[2] : 0;
            CHECK(entries->count < entries->capacity);
            entries->row[entries->count] = row;
            entries->column[entries->count] = column;
            entries->value[entries->count++] = weight * (LAMBDA * u[p] * v[q] + MU * (u[q] * v[p] + along));
        }
    }
}

// A cell has a simplex for each order in which a path can take the axes.
static void add_cell(Mesh *mesh, int32_t point, uint64_t *state) {
    static const int orders[6][3] = {{0, 1, 2}, {1, 0, 2}, {0, 2, 1}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    const int dimensions = mesh->shape.dimensions;
    for (int axis = 0; axis < dimensions; axis++)
        if (place_of(mesh, point, axis) == (axis == 0 ? mesh->shape.length : mesh->shape.width))
            return;
    for (int k = 0; k < (dimensions == 3 ? 6 : 2); k++) {
        int32_t corner[4] = {point};
        for (int step = 0; step < dimensions; step++)
            corner[step + 1] = corner[step] + mesh->stride[orders[k][step]];
        add_simplex(mesh, corner, 1 + mesh->shape.contrast * test_uniform(state));
    }
}

static void drop_zeros(Csr *a) {
    a->nnz = 0;
    for (int64_t i = 0, k = 0; i < a->rows; i++) {
        for (; k < a->row_start[i + 1]; k++) {
            a->column[a->nnz] = a->column[k];
            a->value[a->nnz] = a->value[k];
            a->nnz += a->value[k] != 0;
        }
        a->row_start[i + 1] = a->nnz;
    }
}

// Returns the number of rows.
static int32_t number_rows(Mesh *mesh, Cantilever *bar) {
    const int dimensions = bar->dimensions, rollers = mesh->shape.rollers;
    for (int k = 0; k < rollers; k++)
        mesh->row[(k + 1) * (bar->nodes / (rollers + 1)) * dimensions + k % dimensions] = -1;
    int32_t rows = 0;
    for (int32_t slot = 0; slot < bar->nodes * dimensions; slot++) {
        if (mesh->row[slot] == 0) {
            bar->slot[rows] = slot;
            mesh->row[slot] = rows++;
        }
    }
    return rows;
}

static void fill_hints(const Mesh *mesh, Cantilever *bar) {
    const int dimensions = bar->dimensions;
    const int64_t rows = bar->a.rows;
    for (int axis = 0; axis < dimensions; axis++)
        for (int32_t node = 0; node < bar->nodes; node++)
            bar->coordinates[axis * bar->nodes + node] = coordinate_of(mesh, mesh->held + node, axis);
    for (int64_t i = 0; i < rows; i++) {
        const int32_t point = mesh->held + bar->slot[i] / dimensions, component = bar->slot[i] % dimensions;
        bar->rigid_body_modes[component * rows + i] = 1;
        for (int from = 0; from < bar->modes - dimensions; from++) {
            const int to = (from + 1) % dimensions;
            if (component == from || component == to)
                bar->rigid_body_modes[(dimensions + from) * rows + i] =
                    component == from ? -coordinate_of(mesh, point, to) : coordinate_of(mesh, point, from);
        }
    }
}

Cantilever cantilever_make(CantileverShape shape) {
    const bool solid = shape.dimensions == 3;
    CHECK(solid || shape.dimensions == 2);
    const int32_t across = shape.width + 1, held = solid ? across * across : across;
    Cantilever bar = {.dimensions = shape.dimensions, .modes = solid ? 6 : 3, .nodes = held * shape.length};
    const int32_t slots = bar.nodes * bar.dimensions;
    Mesh mesh = {shape, held, {held, 1, across}, .row = zeroed(slots, sizeof(int32_t))};
    bar.slot = zeroed(slots, sizeof *bar.slot);
    bar.coordinates = zeroed(slots, sizeof(double));
    bar.rigid_body_modes = zeroed(slots * bar.modes, sizeof(double));
    const int32_t rows = number_rows(&mesh, &bar);
    Error error = {0};
    CHECK(triplets_reserve(&mesh.entries, (int64_t)bar.nodes * (solid ? 6 * 78 : 2 * 21), &error));
    uint64_t state = 5;
    for (int32_t point = 0; point < bar.nodes; point++)
        add_cell(&mesh, point, &state);
    CHECK_THAT(triplets_to_csr(&mesh.entries, rows, rows, MIRROR_SYMMETRIC, 1, &bar.a, &error), "%s",
               error.message);
    if (shape.drops_zeros)
        drop_zeros(&bar.a);
    fill_hints(&mesh, &bar);
    free(mesh.row);
    return bar;
}

void cantilever_free(Cantilever *bar) {
    csr_free(&bar->a);
    free(bar->slot);
    free(bar->coordinates);
    free(bar->rigid_body_modes);
}

cgsolve_options amg_options(const Device *device, cgsolve_method method) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.threads = 1;
    options.precond = CGSOLVE_PRECOND_AMG;
    options.method = method;
    options.tol = 1e-7;
    options.max_iterations = 500;
    return options;
}

cgsolve_options with_coordinates(cgsolve_options options, const Cantilever *bar) {
    options.coordinates = bar->coordinates;
    options.nodes = bar->nodes;
    options.dimensions = bar->dimensions;
    return options;
}

cgsolve_options with_near_null(cgsolve_options options, const double *vectors, int count) {
    options.near_null = vectors;
    options.near_null_count = count;
    return options;
}

int iterations_of(SolveTrial *trial, cgsolve_options options) {
    const cgsolve_reason reason = solve_trial_run(trial, &options);
    CHECK_THAT(reason == CGSOLVE_CONVERGED, "%s at %g after %d iterations\n%s", cgsolve_reason_name(reason),
               trial->result.relative_residual, (int)trial->result.iterations,
               trial->last.precond_description);
    return (int)trial->result.iterations;
}

SolveTrial cantilever_trial(Cantilever *bar) {
    const SolveTrial trial = solve_trial_open(bar->a);
    bar->a = (Csr){0};
    return trial;
}

void skip_if_emulated(__attribute__((unused)) const Device *device) {
#ifdef CGSOLVE_EMULATED
    if (device->is_gpu)
        test_skip("too slow on the emulator");
#endif
}
