#include "tests/unit/solver/api/api_system.h"

#include <math.h>

static void add_entry(ApiSystem *system, int row, int column, double value) {
    system->row[system->a.nnz] = row;
    system->column[system->a.nnz] = column;
    system->values[system->a.nnz++] = value;
}

static void add_edge(ApiSystem *system, int from, int to) {
    add_entry(system, from, to, -1);
    add_entry(system, to, from, -1);
}

void api_make_system(ApiSystem *system, int side) {
    const int rows = side * side;
    system->a = (cgsolve_sparse){.size = sizeof system->a,
                                 .rows = rows,
                                 .columns = rows,
                                 .row = system->row,
                                 .column = system->column,
                                 .values = system->values,
                                 .format = CGSOLVE_COO};
    uint64_t state = (uint64_t)side;
    for (int i = 0; i < rows; i++) {
        add_entry(system, i, i, 8 + test_uniform(&state));
        if (i % side > 0)
            add_edge(system, i, i - 1);
        if (i >= side)
            add_edge(system, i, i - side);
        system->b[i] = test_uniform(&state);
        system->x[i] = NAN;
    }
}

void api_scale_values(ApiSystem *system, double factor) {
    for (int64_t k = 0; k < system->a.nnz; k++)
        system->values[k] *= factor;
}

double api_residual(const ApiSystem *system) {
    double product[API_MOST_ROWS] = {0}, residual = 0, b_norm = 0;
    for (int64_t k = 0; k < system->a.nnz; k++)
        product[system->row[k]] += system->values[k] * system->x[system->column[k]];
    for (int64_t i = 0; i < system->a.rows; i++) {
        residual += (system->b[i] - product[i]) * (system->b[i] - product[i]);
        b_norm += system->b[i] * system->b[i];
    }
    return sqrt(residual / b_norm);
}

cgsolve_options api_options(const Device *device) {
    cgsolve_options options;
    cgsolve_options_init(&options);
    options.device = device->is_gpu ? CGSOLVE_DEVICE_GPU : CGSOLVE_DEVICE_CPU;
    options.threads = 1;
    return options;
}

cgsolve_result api_check_solves(cgsolve_solver *solver, ApiSystem *system) {
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    cgsolve_error error;
    system->x[0] = NAN;
    CHECK_OK(cgsolve_solve(solver, system->b, NULL, system->x, CGSOLVE_HOST, &result, &error));
    CHECK(error.message[0] == '\0' && result.reason == CGSOLVE_CONVERGED);
    CHECK_THAT(api_residual(system) <= 1.0001e-8, "the residual is %g", api_residual(system));
    return result;
}
