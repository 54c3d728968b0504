#include "bench/problem.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/fem.h"
#include "matrices/generate.h"
#include "runtime/memory.h"
#include "runtime/threads.h"
#include "spmv/reference.h"

void name_problem(const char *source, int groups, char *name, size_t size) {
    const char *slash = strrchr(source, '/'), *base = slash ? slash + 1 : source;
    (void)snprintf(name, size, "%s%s", groups & FEM_FILE && !names_fem_system(base) ? "fem-" : "", base);
    char *mark = strstr(name, groups & FEM_FILE ? "." : groups & FROM_FILE ? ".mtx" : ":");
    if (mark)
        *mark = groups & (FROM_FILE | FEM_FILE) ? '\0' : '-';
}

static void take_b(Device *device, const cgsolve_vectors *stored, Problem *problem) {
    const Csr *a = &problem->host;
    double *b = problem->host_b = host_zeroed(&device->error, a->rows, sizeof *b);
    if (b && stored)
        memcpy(b, cgsolve_vectors_values(stored), a->rows * sizeof *b);
    for (int32_t row = 0; b && !stored && row < a->rows; row++)
        for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++)
            b[row] += a->value[k];
}

// A folder may also hold right-hand sides and complex matrices, so only a file that was named must be
// readable.
static bool read_system(Device *device, Problem *problem) {
    const bool named = problem->groups & FEM_FILE;
    cgsolve_matrix *matrix = NULL;
    cgsolve_error error;
    if (cgsolve_matrix_read(problem->source, NULL, &matrix, &error) != CGSOLVE_OK)
        return named && fail(&device->error, STATUS_BAD_INPUT, "%s", error.message);
    cgsolve_sparse view = CGSOLVE_INIT(cgsolve_sparse);
    cgsolve_matrix_view(matrix, &view);
    Csr *a = &problem->host;
    if (view.rows != view.columns && named)
        fail(&device->error, STATUS_BAD_INPUT, "%s isn't square", problem->source);
    const bool read = view.rows == view.columns &&
                      csr_alloc(a, (int32_t)view.rows, (int32_t)view.rows, view.nnz, &device->error);
    if (read) {
        host_copy(a->row_start, view.row, (view.rows + 1) * sizeof *a->row_start, device->threads);
        host_copy(a->column, view.column, view.nnz * sizeof *a->column, device->threads);
        host_copy(a->value, view.values, view.nnz * sizeof *a->value, device->threads);
        take_b(device, cgsolve_matrix_rhs(matrix), problem);
    }
    cgsolve_matrix_destroy(matrix);
    return read && device_ok(device);
}

static bool generate(Device *device, const char *source, Problem *problem) {
    if (!names_fem_system(source))
        return generate_named_matrix(source, device->threads, &problem->host, &device->error);
    FemSystem system;
    const bool made = make_fem_system(source, device->threads, &system, &device->error);
    problem->host = system.a;
    problem->host_b = system.b;
    problem->nodes = system.nodes;
    problem->coordinates = system.coordinates;
    return made;
}

static bool suits_cg(const Problem *problem) {
    return problem->facts.symmetric && problem->facts.positive_diagonals == problem->host.rows;
}

static bool make_vectors(Device *device, Problem *problem) {
    const int64_t parts = (int64_t)(vector_bytes(problem) / sizeof(double));
    const bool has_load = problem->host_b != NULL;
    if (!has_load)
        problem->host_b = host_zeroed(&device->error, parts, sizeof(double));
    problem->host_x = host_zeroed(&device->error, parts, sizeof(double));
    problem->b = device_alloc(device, parts, sizeof(double));
    problem->x = device_zeroed(device, parts, sizeof(double));
    if (!device_ok(device))
        return false;
    if (!has_load)
        generate_random_vector(problem->host_b, parts, device->threads);
    device_upload(device, problem->b, problem->host_b, vector_bytes(problem));
    return device_wait(device);
}

bool load_problem(Device *device, const char *source, int groups, Problem *problem) {
    *problem = (Problem){.source = source, .groups = groups};
    name_problem(source, groups, problem->name, sizeof problem->name);
    if (strcmp(problem->name, "1138_bus") == 0)
        problem->groups |= BUS;
    if (groups & FEM && strstr(problem->name, "elasticity"))
        problem->groups |= ELASTICITY;
    if (groups & FEM && strstr(problem->name, "-p1"))
        problem->groups |= problem->groups & ELASTICITY ? LINEAR_ELASTICITY : LINEAR_POISSON;
    const bool loaded =
        groups & (FROM_FILE | FEM_FILE) ? read_system(device, problem) : generate(device, source, problem);
    return loaded && csr_upload(device, &problem->host, &problem->on_device) &&
           csr_inspect(device, &problem->on_device, &problem->facts) &&
           (!(groups & FROM_FILE) || suits_cg(problem)) && make_vectors(device, problem);
}

void free_problem(Device *device, Problem *problem) {
    csr_free(&problem->host);
    csr_device_free(device, &problem->on_device);
    free(problem->host_b);
    free(problem->host_x);
    free(problem->coordinates);
    device_free(device, problem->b);
    device_free(device, problem->x);
}

Csr copy_of_matrix(Device *device, const Problem *problem) {
    const Csr *a = &problem->on_device;
    Csr copy = {0};
    if (csr_device_alloc_like(device, &copy, *a)) {
        device_copy(device, copy.row_start, a->row_start, (a->rows + (size_t)1) * sizeof *a->row_start);
        device_copy(device, copy.column, a->column, a->nnz * sizeof *a->column);
        device_copy(device, copy.value, a->value, csr_value_count(a) * sizeof *a->value);
    }
    return copy;
}

bool residual_is(const Problem *problem, double claimed, double drift, int threads, double *found) {
    const Precision precision = csr_precision(&problem->host);
    long double residual_squares = 0, magnitude_squares = 0;
#pragma omp parallel for schedule(dynamic, 4096) reduction(+ : residual_squares, magnitude_squares) num_threads(threads_granted(threads, problem->host.nnz))
    for (int64_t i = 0; i < (int64_t)problem->host.rows * precision_parts(precision); i++) {
        const ReferenceRow product = reference_row(&problem->host, i, precision, problem->host_x);
        const long double residual = problem->host_b[i] - product.sum;
        residual_squares += residual * residual;
        magnitude_squares += product.magnitude * product.magnitude;
    }
    *found = (double)sqrtl(residual_squares);
    return isfinite(*found) &&
           fabs(*found - claimed) <= 1e-3 * *found + drift * DBL_EPSILON * sqrtl(magnitude_squares);
}
