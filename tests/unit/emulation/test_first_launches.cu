// A card loads a kernel at its first launch, which must not fall within a solve's time.
#ifdef CGSOLVE_EMULATED

#include <vector>

#include "matrices/generate.h"
#include "solver/cgsolve.h"
#include "tests/emulation/launches.h"
#include "tests/unit/test.h"

namespace {

struct System {
    Csr a = {};
    cgsolve_sparse view = CGSOLVE_INIT(cgsolve_sparse);
    std::vector<double> b, x;

    explicit System(const char *name) {
        Error error = {};
        CHECK(generate_named_matrix(name, 1, &a, &error));
        view.rows = view.columns = a.rows;
        view.nnz = a.nnz;
        view.row = a.row_start;
        view.row_type = CGSOLVE_INT64;
        view.column = a.column;
        view.values = a.value;
        b.resize(a.rows);
        x.resize(a.rows);
        generate_random_vector(b.data(), a.rows, 1);
    }

    System(const System &) = delete;

    ~System() { csr_free(&a); }
};

cgsolve_options options_for(cgsolve_method method, cgsolve_precond precond) {
    cgsolve_options options;
    cgsolve_options_init(&options);
    options.device = CGSOLVE_DEVICE_GPU;
    options.method = method;
    options.precond = precond;
    options.tol = 1e-3;
    return options;
}

void check_solve_loads_nothing(System &system, const cgsolve_options &options) {
    cgsolve_solver *solver = nullptr;
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    cgsolve_error error;
    emulated_forget_launches();
    CHECK_THAT(cgsolve_solver_create(&system.view, &options, &solver, &error) == CGSOLVE_OK, "%s",
               error.message);
    const int before = emulated_kernels_launched();
    const cgsolve_status status =
        cgsolve_solve(solver, system.b.data(), nullptr, system.x.data(), CGSOLVE_HOST, &result, &error);
    const int loaded = emulated_kernels_launched() - before;
    cgsolve_solver_destroy(solver);
    CHECK(status == CGSOLVE_OK && result.reason == CGSOLVE_CONVERGED && result.startup_seconds > 0);
    CHECK_THAT(loaded == 0, "%s + %s, %s, resident %s, profile %d: the solve loads %d kernels",
               cgsolve_method_name(options.method), cgsolve_precond_name(options.precond),
               cgsolve_precision_name(options.precision), cgsolve_resident_name(options.resident),
               options.profile, loaded);
}

} // namespace

TEST_ON_GPU(a_solve_launches_no_kernel_for_the_first_time) {
    System system("grid2d:14");
    for (const cgsolve_method method : {CGSOLVE_METHOD_CG, CGSOLVE_METHOD_BICGSTAB}) {
        for (int variant = 0; variant < 6; variant++) {
            cgsolve_options options = options_for(method, CGSOLVE_PRECOND_JACOBI);
            options.resident = variant % 2 ? CGSOLVE_RESIDENT_OFF : CGSOLVE_RESIDENT_AUTO;
            options.profile = variant / 2 == 1;
            options.precision = variant / 2 == 2 ? CGSOLVE_PRECISION_MIXED : CGSOLVE_PRECISION_DOUBLE;
            check_solve_loads_nothing(system, options);
        }
    }
    check_solve_loads_nothing(system, options_for(CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_AMG));
    check_solve_loads_nothing(system, options_for(CGSOLVE_METHOD_MINRES, CGSOLVE_PRECOND_JACOBI));
    check_solve_loads_nothing(system, options_for(CGSOLVE_METHOD_GMRES, CGSOLVE_PRECOND_ILU));
}

TEST_ON_GPU(penalised_rows_launch_no_kernel_for_the_first_time) {
    System system("grid2d:10");
    for (int32_t row = 0; row < 10; row++) {
        for (int64_t k = system.a.row_start[row]; k < system.a.row_start[row + 1]; k++)
            system.a.value[k] *= system.a.column[k] == row ? 1e20 : 1;
        system.b[row] *= 1e20;
    }
    check_solve_loads_nothing(system, options_for(CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_JACOBI));
}

TEST_ON_GPU(a_stopped_warm_up_loads_less_than_a_whole_one) {
    const cgsolve_options options = options_for(CGSOLVE_METHOD_AUTO, CGSOLVE_PRECOND_AUTO);
    cgsolve_context *context = nullptr;
    CHECK(cgsolve_context_create(&options, nullptr, &context, nullptr) == CGSOLVE_OK);
    emulated_forget_launches();
    cgsolve_context_warm_up(
        context, [](void *) { return 1; }, nullptr);
    const int first_step = emulated_kernels_launched();
    cgsolve_context_warm_up(context, nullptr, nullptr);
    const int all_steps = emulated_kernels_launched();
    cgsolve_context_destroy(context);
    CHECK_THAT(first_step > 20 && all_steps > 2 * first_step, "%d kernels, and then %d", first_step,
               all_steps);
}

#endif
