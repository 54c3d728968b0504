#include <stdio.h>

#include "tests/allocations/failures.h"

static double values[5 * API_MOST_ROWS][2], b[API_MOST_ROWS][2], x[API_MOST_ROWS][2];

// The grid with damping, and with a boundary row. Without damping, only the vectors are complex.
static void start_complex(const Device *device, int side, double damping) {
    start(device, side);
    for (int64_t k = 0; k < grid.a.nnz; k++) {
        const bool diagonal = grid.row[k] == grid.column[k];
        values[k][0] = grid.values[k] * (diagonal && grid.row[k] == 0 ? 1e12 : 1);
        values[k][1] = diagonal * damping;
    }
    for (int64_t i = 0; i < grid.a.rows; i++)
        b[i][0] = b[i][1] = grid.b[i] * (i == 0 ? 1e12 : 1);
    grid.a.values = values;
    grid.a.value_type = CGSOLVE_COMPLEX128;
}

static void solver_life(void) {
    cgsolve_solver *solver = NULL;
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    if (ran_out(cgsolve_solver_create(&grid.a, &options, &solver, &error)))
        return;
    for (int round = 0; round < 2; round++) {
        if (round > 0)
            INSIST(cgsolve_solver_set_values(solver, values, CGSOLVE_HOST, &error));
        INSIST(cgsolve_solve(solver, b[0], NULL, x[0], CGSOLVE_HOST, &result, &error));
        CHECK_THAT(result.reason == CGSOLVE_CONVERGED, "%s: %s", trial, cgsolve_reason_name(result.reason));
    }
    cgsolve_solver_destroy(solver);
}

TEST_ON_DEVICES(complex_solves_survive_each_failed_allocation) {
    static const uint8_t marks[API_MOST_ROWS] = {[3] = 1, [4] = 1, [12] = 1};
    for (cgsolve_precond precond = CGSOLVE_PRECOND_JACOBI; cgsolve_precond_name(precond); precond++) {
        const bool multigrid = precond == CGSOLVE_PRECOND_AMG, schur = precond == CGSOLVE_PRECOND_SCHUR;
        start_complex(device, multigrid ? API_MOST_SIDE : 5, multigrid || schur ? 0 : 1);
        options.precond = precond;
        options.constraints = schur ? marks : NULL;
        fail_everywhere(device, cgsolve_precond_name(precond), solver_life);
    }
    start_complex(device, 5, 1);
    options.method = CGSOLVE_METHOD_GMRES;
    options.precond = CGSOLVE_PRECOND_ILU;
    values[2][1] = 0.5;
    fail_everywhere(device, "general ilu", solver_life);
}

static void operator_life(void) {
    cgsolve_operator *op = NULL;
    if (ran_out(cgsolve_operator_create(&grid.a, &options, &op, &error)))
        return;
    INSIST(cgsolve_operator_set_values(op, values, CGSOLVE_HOST, &error));
    INSIST(cgsolve_operator_multiply_transposed(op, 1, b, 0, x, CGSOLVE_HOST, &error));
    cgsolve_operator_destroy(op);
}

TEST_ON_DEVICES(complex_products_survive_each_failed_allocation) {
    start_complex(device, 5, 1);
    fail_everywhere(device, "operator", operator_life);
}

static const char *path;

static void matrix_life(void) {
    cgsolve_read_options reading = CGSOLVE_INIT(cgsolve_read_options);
    cgsolve_matrix_info info = CGSOLVE_INIT(cgsolve_matrix_info);
    cgsolve_matrix *matrix = NULL;
    reading.allow_complex = 1;
    INSIST(cgsolve_matrix_read(path, &reading, &matrix, &error));
    INSIST(cgsolve_matrix_inspect(matrix, 1, &info, &error));
    CHECK_THAT(info.is_complex && info.symmetric != info.hermitian, "%s: the matrix is wrong", trial);
    cgsolve_matrix_destroy(matrix);
}

TEST_ON_CPU(complex_files_survive_each_failed_allocation) {
    static const char *const TEXTS[] = {
        "%%MatrixMarket matrix coordinate complex hermitian\n2 2 3\n2 1 1 2\n1 1 3 0\n1 2 1 -2\n",
        "%%MatrixMarket matrix array complex symmetric\n2 2\n3 1\n1 2\n3 0\n",
        "3+1i 1\n1 3\n",
        "Mat Object: 1 MPI process\n  type: seqaij\nrow 0: (0, 1.)\nrow 1: (1, 0. - 4. i)\n",
    };
    start(device, 3);
    path = test_path("complex.txt");
    for (size_t i = 0; i < sizeof TEXTS / sizeof *TEXTS; i++) {
        FILE *file = fopen(path, "w");
        CHECK(file && fputs(TEXTS[i], file) >= 0 && fclose(file) == 0);
        fail_each_allocation("a complex file", ON_HOST, matrix_life);
    }
    fail_each_allocation(path = "gen:helmholtz3d:2", ON_HOST, matrix_life);
}
