// Callers of a renumbered solver meet only their own numbering.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "matrices/search.h"
#include "precond/amg/nodes.h"
#include "solver/driver/solver.h"
#include "tests/unit/solver/driver/mesh_system.h"

// Just large enough to be renumbered on this device.
static MeshSystem make_system(const Device *device, int node_size, bool ragged) {
    const RenumberingFloor least = renumbering_floor(device);
    const int64_t rows = max64(least.rows, least.nnz / 12 / node_size) * 21 / 20;
    return mesh_system(
        device, (MeshShape){(int32_t)divide_up(rows / node_size, 144), 12, 12, node_size, .ragged = ragged});
}

static void create_solver(MeshSystem *s) {
    mesh_create_solver(s);
    CHECK(s->solver->renumbering.old_row);
}

static int note_residual(const cgsolve_progress *progress, void *data) {
    MeshSystem *s = data;
    s->monitored = mesh_residual(s, progress->x);
    return 0;
}

TEST_ON_DEVICES(renumbered_vectors_keep_the_callers_order) {
    cgsolve_error error;
    MeshSystem s = make_system(device, 1, false);
    const size_t size = (size_t)s.a.rows * sizeof(double);
    create_solver(&s);
    mesh_check_solves(&s, NULL);
    memcpy(s.spare, s.x, size);
    CHECK(mesh_check_solves(&s, s.x).iterations == 0 && !memcmp(s.spare, s.x, size));

    create_solver(&s);
    double *b = device_uploaded(device, s.b, s.a.rows, sizeof *b),
           *x = device_zeroed(device, s.a.rows, sizeof *x);
    CHECK(device_wait(device));
    for (int again = 0; again < 2; again++) {
        CHECK_OK(cgsolve_solve(s.solver, b, again ? x : NULL, x, device->is_gpu ? CGSOLVE_GPU : CGSOLVE_HOST,
                               NULL, &error));
        CHECK(device_download(device, s.x, x, size) && !memcmp(s.spare, s.x, size));
    }
    device_free_each(device, b, x);

    s.options.monitor = note_residual;
    s.options.monitor_data = &s;
    s.options.monitor_x = 1;
    CHECK_OK(cgsolve_solver_configure(s.solver, &s.options, &error));
    mesh_check_solves(&s, NULL);
    CHECK(s.monitored > 0 && s.monitored < 2 * s.options.tol);
    mesh_system_free(&s);
}

static void reverse(void *items, int64_t count, size_t size) {
    char held[sizeof(double)];
    for (char *low = items, *high = low + (size_t)(count - 1) * size; low < high; low += size, high -= size) {
        memcpy(held, low, size);
        memcpy(low, high, size);
        memcpy(high, held, size);
    }
}

TEST_ON_DEVICES(renumbered_values_keep_the_callers_order) {
    cgsolve_error error;
    for (int coo = 0; coo < 2; coo++) {
        MeshSystem s = make_system(device, 1, false);
        const int64_t nnz = s.a.nnz;
        int32_t *rows = calloc(2 * (size_t)nnz, sizeof *rows), *columns = rows + nnz;
        if (coo) {
            for (int32_t i = 0; i < s.a.rows; i++)
                for (int64_t k = s.a.row_start[i]; k < s.a.row_start[i + 1]; k++) {
                    rows[nnz - 1 - k] = i;
                    columns[nnz - 1 - k] = s.a.column[k];
                }
            s.input.format = CGSOLVE_COO;
            s.input.row_type = CGSOLVE_INT32;
            s.input.row = rows;
            s.input.column = columns;
        }
        reverse(s.a.value, coo ? nnz : 1, sizeof(double));
        create_solver(&s);
        reverse(s.a.value, coo ? nnz : 1, sizeof(double));
        for (int32_t i = 0; i < s.a.rows; i++)
            s.a.value[find_entry(&s.a, i, i)] *= 2 + i % 5;
        reverse(s.a.value, coo ? nnz : 1, sizeof(double));
        CHECK_OK(cgsolve_solver_set_values(s.solver, s.a.value, CGSOLVE_HOST, &error));
        reverse(s.a.value, coo ? nnz : 1, sizeof(double));
        mesh_check_solves(&s, NULL);
        s.a.value[77] = NAN;
        CHECK_FAILS(cgsolve_solver_set_values(s.solver, s.a.value, CGSOLVE_HOST, &error), CGSOLVE_BAD_INPUT,
                    "values[77]");
        free(rows);
        mesh_system_free(&s);
    }
}

TEST_ON_DEVICES(renumbered_hints_follow_their_nodes) {
    for (int ragged = 0; ragged < 2; ragged++) {
        MeshSystem s = make_system(device, 3, ragged);
        s.options.precond = device->is_gpu ? CGSOLVE_PRECOND_AUTO : CGSOLVE_PRECOND_AMG;
        s.options.coordinates = s.coordinates;
        s.options.nodes = s.nodes;
        s.options.dimensions = 3;
        create_solver(&s);
        mesh_check_solves(&s, NULL);
        CHECK(s.solver->hints.node_size == 3);

        // Coupled rows still lie at neighbouring points.
        Device *own = s.solver->device;
        Csr held, a;
        CHECK(operator_export_csr(s.solver->a, &held) && csr_download(own, &held, &a));
        Nodes nodes = nodes_find(own, &held, 3);
        int32_t *slot = calloc((size_t)a.rows, sizeof *slot);
        for (int32_t i = 0; i < a.rows; i++)
            slot[i] = i;
        CHECK(nodes.count == s.nodes &&
              (!ragged || device_download(own, slot, nodes.slot, (size_t)a.rows * sizeof *slot)));
        CHECK(device_download(own, s.coordinates, s.solver->hints.coordinates,
                              3 * (size_t)s.nodes * sizeof(double)));
        for (const double *axis = s.coordinates; axis < s.coordinates + 3 * (size_t)s.nodes; axis += s.nodes)
            for (int32_t i = 0; i < a.rows; i++)
                for (int64_t k = a.row_start[i]; k < a.row_start[i + 1]; k++)
                    CHECK(fabs(axis[slot[i] / 3] - axis[slot[a.column[k]] / 3]) <= 1);
        free(slot);
        nodes_free(own, &nodes);
        csr_device_free(own, &held);
        csr_free(&a);

        s.options.precond = CGSOLVE_PRECOND_AUTO;
        s.options.near_null = s.b;
        s.options.near_null_count = 1;
        create_solver(&s);
        to_old_order(s.solver->device, &s.solver->renumbering, s.solver->hints.near_null,
                     s.solver->outer.vector[Q]);
        CHECK(device_download(s.solver->device, s.x, s.solver->outer.vector[Q], vector_size(s.solver)));
        CHECK(!memcmp(s.x, s.b, vector_size(s.solver)));
        mesh_system_free(&s);
    }
}

// Many rows are at fault each time, so that the solver's first is not the caller's.
TEST_ON_DEVICES(renumbered_messages_name_the_callers_rows) {
    cgsolve_error error;
    MeshSystem s = make_system(device, 1, false);
    s.options.method = CGSOLVE_METHOD_CG;
    s.options.precond = CGSOLVE_PRECOND_JACOBI;
    for (int32_t i = 500; i < 550; i++)
        clear_row_and_column(&s.a, i);
    create_solver(&s);
    CHECK(strstr(cgsolve_solver_warning(s.solver, 0), "first in row 501;"));
    CHECK_FAILS(cgsolve_solve(s.solver, s.b, NULL, s.x, CGSOLVE_HOST, NULL, &error), CGSOLVE_BAD_INPUT,
                "row 501 of");
    for (int32_t i = 450; i < 550; i++) {
        clear_row_and_column(&s.a, i);
        s.b[i] = 0;
    }
    CHECK_OK(cgsolve_solver_set_values(s.solver, s.a.value, CGSOLVE_HOST, &error));
    CHECK(strstr(cgsolve_solver_warning(s.solver, 0), "first in row 451;"));

    for (int32_t i = 100; i < 150; i++)
        s.spare[i] = i == 100 ? -INFINITY : INFINITY;
    CHECK_FAILS(cgsolve_solve(s.solver, s.spare, NULL, s.x, CGSOLVE_HOST, NULL, &error), CGSOLVE_BAD_INPUT,
                "entry 101 of b is not finite (-inf)");
    CHECK_FAILS(cgsolve_solve(s.solver, s.b, s.spare, s.x, CGSOLVE_HOST, NULL, &error), CGSOLVE_BAD_INPUT,
                "entry 101 of x0");

    for (int32_t i = 0; i < s.a.rows; i++)
        for (int64_t k = s.a.row_start[i]; k < s.a.row_start[i + 1]; k++)
            s.a.value[k] *= s.a.column[k] > i ? 0.5 : 1;
    cgsolve_solver *fresh = NULL;
    cgsolve_error unordered;
    CHECK(cgsolve_solver_create(&s.input, &s.options, &fresh, &unordered) == CGSOLVE_BAD_INPUT);
    CHECK_FAILS(cgsolve_solver_set_values(s.solver, s.a.value, CGSOLVE_HOST, &error), CGSOLVE_BAD_INPUT,
                unordered.message);
    mesh_system_free(&s);
}

TEST_ON_DEVICES(renumbered_boundary_rows_are_settled) {
    MeshSystem s = make_system(device, 1, false);
    for (int32_t i = 0; i < 300; i++) {
        s.a.value[find_entry(&s.a, i, i)] = 1e30;
        s.b[i] = 1e30 * i;
    }
    create_solver(&s);
    CHECK(mesh_check_solves(&s, NULL).settled_rows == 300);
    for (int32_t i = 0; i < 300; i++)
        CHECK(fabs(s.x[i] - i) < 1e-9);
    mesh_system_free(&s);
}
