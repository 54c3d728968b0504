#include "tests/unit/solver/driver/mesh_system.h"

#include <math.h>
#include <stdlib.h>

#include "matrices/search.h"

MeshSystem mesh_system(const Device *device, MeshShape shape) {
    MeshSystem s = {.options = api_options(device), .nodes = shape.x * shape.y * shape.z};
    s.coordinates = calloc(3 * (size_t)s.nodes, sizeof(double));
    s.a = shuffled_mesh(shape, s.coordinates);
    s.b = calloc(3 * (size_t)s.a.rows, sizeof(double));
    CHECK(s.b);
    s.x = s.b + s.a.rows;
    s.spare = s.x + s.a.rows;
    uint64_t seed = 1;
    for (int32_t i = 0; i < s.a.rows; i++)
        s.b[i] = test_uniform(&seed);
    s.input = (cgsolve_sparse){.size = sizeof s.input,
                               .rows = s.a.rows,
                               .columns = s.a.rows,
                               .nnz = s.a.nnz,
                               .row = s.a.row_start,
                               .column = s.a.column,
                               .values = s.a.value,
                               .format = CGSOLVE_CSR,
                               .row_type = CGSOLVE_INT64};
    s.options.tol = 1e-4;
    return s;
}

void mesh_system_free(MeshSystem *s) {
    cgsolve_solver_destroy(s->solver);
    csr_free(&s->a);
    free(s->b);
    free(s->coordinates);
}

void mesh_create_solver(MeshSystem *s) {
    cgsolve_error error;
    cgsolve_solver_destroy(s->solver);
    CHECK_OK(cgsolve_solver_create(&s->input, &s->options, &s->solver, &error));
}

double mesh_residual(const MeshSystem *s, const double *x) {
    double residual = 0, b_norm = 0;
    for (int32_t i = 0; i < s->a.rows; i++) {
        double r = s->b[i];
        for (int64_t k = s->a.row_start[i]; k < s->a.row_start[i + 1]; k++)
            r -= s->a.value[k] * x[s->a.column[k]];
        residual += r * r;
        b_norm += s->b[i] * s->b[i];
    }
    return sqrt(residual / b_norm);
}

cgsolve_result mesh_check_solves(MeshSystem *s, const double *x0) {
    cgsolve_error error;
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    CHECK_OK(cgsolve_solve(s->solver, s->b, x0, s->x, CGSOLVE_HOST, &result, &error));
    const double residual = mesh_residual(s, s->x);
    CHECK_THAT(result.reason == CGSOLVE_CONVERGED && residual <= 1.001 * s->options.tol, "%s at %g",
               cgsolve_reason_name(result.reason), residual);
    return result;
}

void clear_row_and_column(Csr *a, int32_t row) {
    for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++)
        a->value[k] = a->value[find_entry(a, a->column[k], row)] = 0;
}
