// Solves whose matrix is held as one triangle, and so is multiplied in fixed point.
#include <math.h>
#include <string.h>

#include "matrices/search.h"
#include "tests/unit/solver/driver/mesh_system.h"

static bool is_halved(const MeshSystem *s) {
    cgsolve_layout layout = CGSOLVE_INIT(cgsolve_layout);
    CHECK(cgsolve_solver_layout(s->solver, &layout) && layout.node_size == 3);
    return layout.one_triangle;
}

static void give_values(MeshSystem *s) {
    cgsolve_error error;
    CHECK_OK(cgsolve_solver_set_values(s->solver, s->a.value, CGSOLVE_HOST, &error));
}

// Just large enough: its values take over twice the cache.
static MeshSystem make_system(const Device *device, bool ordered) {
    const int64_t nodes = (int64_t)(2 * device->gpu.cache_bytes / sizeof(double)) / 9 / 13;
    MeshSystem s =
        mesh_system(device, (MeshShape){(int32_t)divide_up(nodes, 144), 12, 12, 3, .ordered = ordered});
    s.options.method = CGSOLVE_METHOD_CG;
    s.options.precond = CGSOLVE_PRECOND_JACOBI;
    s.options.tol = 0.05;
    return s;
}

TEST_ON_GPU(one_triangle_solves_to_the_same_bytes_twice) {
    MeshSystem s = make_system(device, false);
    const size_t size = (size_t)s.a.rows * sizeof *s.x;
    mesh_create_solver(&s);
    const cgsolve_result halved = mesh_check_solves(&s, NULL);
    CHECK(is_halved(&s) && fabs(halved.relative_residual / mesh_residual(&s, s.x) - 1) < 1e-10);
    memcpy(s.spare, s.x, size);
    mesh_create_solver(&s);
    mesh_check_solves(&s, NULL);
    CHECK(!memcmp(s.spare, s.x, size) && mesh_check_solves(&s, s.x).iterations == 0);

    s.options.storage = CGSOLVE_STORAGE_FULL;
    mesh_create_solver(&s);
    const cgsolve_result full = mesh_check_solves(&s, NULL);
    CHECK(!is_halved(&s) && full.iterations == halved.iterations && full.device_bytes > halved.device_bytes);
    mesh_system_free(&s);
}

TEST_ON_GPU(one_triangle_gives_way_to_values_that_are_not_symmetric) {
    cgsolve_error error;
    MeshSystem s = make_system(device, true);
    s.options.method = CGSOLVE_METHOD_AUTO;
    mesh_create_solver(&s);
    const double last = s.a.value[s.a.nnz - 1];
    s.a.value[s.a.nnz - 1] = NAN;
    CHECK_FAILS(cgsolve_solver_set_values(s.solver, s.a.value, CGSOLVE_HOST, &error), CGSOLVE_BAD_INPUT,
                "finite");
    s.a.value[s.a.nnz - 1] = last;
    give_values(&s);
    CHECK(is_halved(&s));

    // So slight a change keeps the plan, whose graph must follow the tiles.
    s.a.value[s.a.row_start[s.a.rows - 1]] *= 1 + 1e-9;
    give_values(&s);
    mesh_check_solves(&s, NULL);
    CHECK(!is_halved(&s));
    mesh_system_free(&s);
}

// Each row is divided by its diagonal first, so that the small ones count.
static double scaled_residual(MeshSystem *s) {
    for (int32_t i = 0; i < s->a.rows; i++) {
        const double diagonal = entry_at(&s->a, i, i);
        s->b[i] /= diagonal;
        for (int64_t k = s->a.row_start[i]; k < s->a.row_start[i + 1]; k++)
            s->a.value[k] /= diagonal;
    }
    return mesh_residual(s, s->x);
}

// Most rows grow, so that they don't pass for a penalised boundary. A negative `exponent` undoes it.
static void scale_unknowns_apart(MeshSystem *s, int exponent) {
    for (int32_t i = 0; i < s->a.rows; i++) {
        const int own = i % 4 ? exponent : 0;
        s->b[i] = ldexp(s->b[i], own);
        s->x[i] = ldexp(s->x[i], -own);
        for (int64_t k = s->a.row_start[i]; k < s->a.row_start[i + 1]; k++)
            s->a.value[k] = ldexp(s->a.value[k], own + (s->a.column[k] % 4 ? exponent : 0));
    }
}

TEST_ON_GPU(one_triangle_gives_way_to_rows_24_orders_apart) {
    MeshSystem s = make_system(device, true);
    mesh_create_solver(&s);
    scale_unknowns_apart(&s, 80);
    give_values(&s);
    mesh_check_solves(&s, NULL);
    scale_unknowns_apart(&s, -80);
    CHECK(!is_halved(&s) && mesh_residual(&s, s.x) < 2 * s.options.tol);
    mesh_system_free(&s);
}

TEST_ON_GPU(one_triangle_solves_with_penalties) {
    MeshSystem s = make_system(device, true);
    for (int32_t i = 0; i < 300; i++) {
        s.a.value[find_entry(&s.a, i, i)] = 1e30;
        s.b[i] = 1e30 * s.b[i];
    }
    mesh_create_solver(&s);
    CHECK(mesh_check_solves(&s, NULL).settled_rows == 300 && is_halved(&s));
    CHECK(scaled_residual(&s) < 2 * s.options.tol);
    mesh_system_free(&s);
}

// Their x dwarfs the rest, and would leave those no digits of the fixed point.
TEST_ON_GPU(one_triangle_solves_with_identity_rows_24_orders_below_the_rest) {
    MeshSystem s = make_system(device, true);
    for (int64_t k = 0; k < s.a.nnz; k++)
        s.a.value[k] *= 1e24;
    for (int32_t i = 0; i < 300; i++) {
        clear_row_and_column(&s.a, i);
        s.a.value[find_entry(&s.a, i, i)] = 1;
    }
    mesh_create_solver(&s);
    mesh_check_solves(&s, NULL);
    cgsolve_attempt attempt = CGSOLVE_INIT(cgsolve_attempt);
    CHECK(is_halved(&s) && cgsolve_solver_attempt(s.solver, 0, &attempt) && attempt.restarts == 0);
    mesh_system_free(&s);
}
