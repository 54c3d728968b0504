// Iteration counts of whole solves with multigrid.
#include <stdlib.h>
#include <string.h>

#include "solver/cgsolve.h"
#include "spmv/reference.h"
#include "tests/unit/precond/amg/amg_systems.h"
#include "tests/unit/solver/solve_trial.h"

typedef struct {
    int64_t most_iterations;
    cgsolve_method method;
    cgsolve_precision precision;
    const char *described; // words that the description must have; may be NULL
} AmgTrial;

// b is A times a rough vector with a slope, so that it is in A's range and needs every level.
static void make_right_side(const Csr *a, double *scratch, double *b) {
    uint64_t state = 1;
    for (int32_t i = 0; i < a->rows; i++)
        scratch[i] = test_uniform(&state) + 10.0 * i / a->rows;
    for (int32_t i = 0; i < a->rows; i++)
        b[i] = (double)reference_row(a, i, PRECISION_DOUBLE, scratch).sum;
}

static cgsolve_solver *create_solver(const Device *device, const Csr *a, const AmgTrial *trial) {
    cgsolve_options options;
    cgsolve_options_init(&options);
    options.device = device->is_gpu ? CGSOLVE_DEVICE_GPU : CGSOLVE_DEVICE_CPU;
    options.threads = 1;
    options.precond = CGSOLVE_PRECOND_AMG;
    options.method = trial->method == CGSOLVE_METHOD_AUTO ? CGSOLVE_METHOD_CG : trial->method;
    options.precision = trial->precision;
    options.tol = trial->precision == CGSOLVE_PRECISION_SINGLE ? 1e-5 : 1e-8;
    options.max_iterations = trial->most_iterations;
    const cgsolve_sparse sparse = public_view(a);
    cgsolve_solver *solver = NULL;
    cgsolve_error error;
    CHECK_THAT(cgsolve_solver_create(&sparse, &options, &solver, &error) == CGSOLVE_OK, "%s", error.message);
    return solver;
}

// Uses up `a`, and returns the iterations taken.
static int64_t check_solve(const Device *device, Csr a, AmgTrial trial) {
    cgsolve_solver *solver = create_solver(device, &a, &trial);
    double *b = calloc(2 * (size_t)a.rows, sizeof *b);
    CHECK(b);
    double *x = b + a.rows;
    make_right_side(&a, x, b);
    cgsolve_result result = {.size = sizeof result};
    cgsolve_attempt attempt = {.size = sizeof attempt};
    cgsolve_error error;
    const cgsolve_status status = cgsolve_solve(solver, b, NULL, x, CGSOLVE_HOST, &result, &error);
    free(b);
    csr_free(&a);
    CHECK_THAT(status == CGSOLVE_OK, "%s", error.message);
    CHECK(cgsolve_solver_attempt(solver, 0, &attempt));
    CHECK_THAT(result.reason == CGSOLVE_CONVERGED && result.iterations <= trial.most_iterations,
               "%s at %g after %d iterations\n%s", cgsolve_reason_name(result.reason),
               result.relative_residual, (int)result.iterations, attempt.precond_description);
    CHECK_THAT(!trial.described || strstr(attempt.precond_description, trial.described), "%s",
               attempt.precond_description);
    cgsolve_solver_destroy(solver);
    return result.iterations;
}

TEST_ON_DEVICES(amg_solves_each_kind_of_laplacian_in_few_iterations) {
    const char *names[] = {"poisson3d:14", "grid2d:48", "box3d:11", "block3d:6", "mesh3d:13", "powerlaw:11"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++)
        check_solve(device, amg_generated(names[k]), (AmgTrial){.most_iterations = 20});
}

TEST_ON_CPU(amg_iterations_barely_grow_with_the_grid) {
    const int64_t small =
        check_solve(device, amg_generated("poisson3d:12"), (AmgTrial){.most_iterations = 15});
    check_solve(device, amg_generated("poisson3d:48"), (AmgTrial){.most_iterations = small * 3 / 2});
    check_solve(device, amg_generated("poisson2d:256"), (AmgTrial){.most_iterations = 18});
}

TEST_ON_DEVICES(amg_solves_singular_systems) {
    const AmgPlane planes[] = {
        {.size = 8}, {.size = 48}, {.size = 16, .copies = 5}, {.size = 2, .copies = 400}};
    for (size_t k = 0; k < sizeof planes / sizeof *planes; k++) {
        check_solve(device, amg_times(0.7, amg_plane(planes[k])), (AmgTrial){.most_iterations = 18});
        check_solve(device, amg_times(0.7, amg_plane(planes[k])),
                    (AmgTrial){.most_iterations = 12, .precision = CGSOLVE_PRECISION_SINGLE});
    }
}

TEST_ON_DEVICES(amg_solves_with_hubs_anisotropy_or_a_negative_sign) {
    const AmgTrial trial = {.most_iterations = 20, .described = "smoothed"};
    check_solve(device, amg_plane((AmgPlane){.size = 40, .hubs = 3}), trial);
    check_solve(device, amg_plane((AmgPlane){.size = 40, .fixed_boundary = true, .anisotropy = 1e3}), trial);
    check_solve(device, amg_times(-1, amg_generated("poisson2d:40")), trial);
}

TEST_ON_DEVICES(amg_iterations_do_not_depend_on_the_scale) {
    const AmgTrial trial = {.most_iterations = 16};
    const int64_t plain = check_solve(device, amg_generated("grid2d:24"), trial);
    CHECK(check_solve(device, amg_times(0x1p-500, amg_generated("grid2d:24")), trial) == plain);
    CHECK(check_solve(device, amg_times(0x1p+500, amg_generated("grid2d:24")), trial) == plain);
}

TEST_ON_DEVICES(amg_solves_in_single_and_mixed_precision) {
    check_solve(device, amg_generated("grid2d:48"),
                (AmgTrial){.most_iterations = 12, .precision = CGSOLVE_PRECISION_SINGLE});
    check_solve(device, amg_generated("grid2d:48"),
                (AmgTrial){.most_iterations = 25, .precision = CGSOLVE_PRECISION_MIXED});
}

TEST_ON_DEVICES(amg_solves_convection_diffusion) {
    const AmgPlane mild = {.size = 40, .fixed_boundary = true, .convection = 0.05};
    const AmgPlane strong = {.size = 40, .fixed_boundary = true, .convection = 50};
    check_solve(device, amg_plane(mild), (AmgTrial){12, CGSOLVE_METHOD_BICGSTAB, .described = "smoothed"});
    check_solve(device, amg_plane(strong), (AmgTrial){20, CGSOLVE_METHOD_BICGSTAB, .described = "plain"});
    check_solve(device, amg_plane(strong), (AmgTrial){.most_iterations = 30, .method = CGSOLVE_METHOD_GMRES});
}

TEST_ON_DEVICES(amg_solves_with_zeros_on_the_diagonal) {
    const AmgPlane saddle = {.size = 24, .fixed_boundary = true, .constraints = 3};
    check_solve(device, amg_plane(saddle),
                (AmgTrial){.most_iterations = 60, .method = CGSOLVE_METHOD_MINRES});
    check_solve(device, amg_plane(saddle), (AmgTrial){.most_iterations = 60, .method = CGSOLVE_METHOD_GMRES});
}

TEST_ON_DEVICES(amg_solves_tiny_and_diagonal_systems_at_once) {
    const AmgTrial trial = {.most_iterations = 1};
    check_solve(device, amg_generated("poisson2d:1"), trial);
    check_solve(device, amg_generated("poisson2d:12"), trial);
    check_solve(device, amg_plane((AmgPlane){.size = 1, .copies = 500, .shift = 3}), trial);
}
