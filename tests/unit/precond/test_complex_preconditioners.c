// Preconditioners of complex matrices, against dense arithmetic in C's own complex type.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "matrices/search.h"
#include "precond/shapes.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/precond/precond_probe.h"
#include "tests/unit/test.h"

static Csr plane(int32_t size, double shift) {
    return amg_plane((AmgPlane){.size = size, .fixed_boundary = true, .shift = shift});
}

// Symmetric with a dominant diagonal, and wider than a panel.
static Csr full(void) {
    enum { N = 61 };
    static double entries[N][N];
    uint64_t state = 5;
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++)
            entries[i][j] = entries[j][i] = i == j ? N : test_uniform(&state);
    return hard_from_rows(N, (const double *)entries);
}

// The Frobenius norm of M^-1 B - I, where B is A's diagonal blocks of this size.
static double distance_from_inverse(const Probe *probe, int32_t block) {
    const int64_t n = probe->a.rows;
    Complex *m = probe_dense_inverse(probe);
    double sum_of_squares = 0;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++) {
            Complex entry = -(i == j);
            for (int64_t k = j - j % block; k < min64(j - j % block + block, n); k++)
                entry += m[k * n + i] * scalar_at(&probe->a, k, j);
            sum_of_squares += squared_magnitude(entry);
        }
    }
    free(m);
    return sqrt(sum_of_squares);
}

static void check_shape(const Probe *probe, PreconditionerShape shape, double sign) {
    if (shape_is_hermitian(shape))
        probe_check_definite(probe, shape == SHAPE_POSITIVE ? 1 : sign);
    if (shape != SHAPE_SYMMETRIC)
        return;
    const int64_t n = probe->a.rows;
    Complex *m = probe_dense_inverse(probe);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < i; j++)
            CHECK_THAT(magnitude_of(m[i * n + j] - m[j * n + i]) <= 1e-11 * magnitude_of(m[0]),
                       "entry (%d, %d) differs from its mirror", (int)i, (int)j);
    free(m);
}

TEST_ON_DEVICES(complex_jacobi_and_block_jacobi_invert_their_blocks) {
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_SYMMETRIC; shape++) {
        for (int block = 1; block <= 7; block += 6) {
            const ProbeChoice choice = {block == 1 ? jacobi_create : block_jacobi_create, shape,
                                        .block_size = block};
            Probe probe = probe_open(device, hard_with_phases(plane(5, 0), shape, 3), choice);
            const double distance = distance_from_inverse(&probe, block);
            CHECK_THAT(distance < 1e-13, "shape %d, blocks of %d: %g", shape, block, distance);
            CHECK(probe.warnings.count == 0);
            probe_close(&probe);
        }
    }
}

// Even where the matrix has none.
TEST_ON_DEVICES(complex_preconditioners_have_the_shape_asked_for) {
    Preconditioner *(*const creates[])(const PreconditionerSetup *) = {jacobi_create, block_jacobi_create,
                                                                       ilu_create, ilu_create};
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_SYMMETRIC; shape++) {
        for (int k = 0; k < 8; k++) {
            const double sign = k < 4 ? 1 : -1;
            const Csr a = hard_with_phases(amg_times(sign, plane(4, 0.5)), SHAPE_ANY, 0.3);
            Probe probe =
                probe_open(device, a, (ProbeChoice){creates[k % 4], shape, .effort = k % 4 == 3 ? 3 : 0});
            check_shape(&probe, shape, sign);
            probe_close(&probe);
        }
    }
}

TEST_ON_DEVICES(complex_jacobi_and_block_jacobi_survive_zeros) {
    const double entries[] = {2, 0, 0, 0, 0, 0, 0, 0, 4};
    for (int block = 1; block <= 2; block++) {
        const ProbeChoice choice = {block == 1 ? jacobi_create : block_jacobi_create, .block_size = block};
        Probe probe = probe_open(device, hard_with_phases(hard_from_rows(3, entries), SHAPE_ANY, 3), choice);
        Complex z[] = {scalar_at(&probe.a, 0, 0), 1, scalar_at(&probe.a, 2, 2)};
        probe_apply(&probe, (double *)z, false);
        for (int i = 0; i < 3; i++)
            CHECK(magnitude_of(z[i] - 1) < 1e-15);
        probe_close(&probe);
    }
}

static void check_ilu_inverts(Device *device, Csr a, PreconditionerShape shape, int effort,
                              const char *words) {
    Probe probe =
        probe_open(device, hard_with_phases(a, shape, 3), (ProbeChoice){ilu_create, shape, .effort = effort});
    const double distance = distance_from_inverse(&probe, a.rows);
    CHECK_THAT(distance < (effort == 3 ? 1e-10 : 1e-4), "%g from the inverse: %s", distance,
               probe.m->description);
    CHECK_THAT(strstr(probe.m->description, words) == probe.m->description, "%s", probe.m->description);
    probe_close(&probe);
}

TEST_ON_DEVICES(complex_ilu_inverts_in_panels_and_in_triangles) {
    const char *const forms[] = {"incomplete LU", "incomplete LDL^H", "incomplete LDL^H", "incomplete LDL^T"};
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_SYMMETRIC; shape++) {
        for (int effort = 2; effort <= 3; effort++) {
            const char *words = forms[shape] + (effort == 3 ? strlen("in") : 0);
            check_ilu_inverts(device, full(), shape, effort, words);
            check_ilu_inverts(device, plane(6, 0), shape, effort, words);
        }
    }
    check_ilu_inverts(device, hard_stokes(4), SHAPE_SYMMETRIC, 3, "complete");
    check_ilu_inverts(device, hard_random(50, 3, 1), SHAPE_ANY, 2, "incomplete");
    for (int exponent = -300; exponent <= 300; exponent += 600)
        check_ilu_inverts(device, amg_times(pow(10, exponent), plane(3, 0)), SHAPE_SYMMETRIC, 3, "complete");
}

// The phases of the first two rows cancel in the second pivot.
TEST_ON_DEVICES(complex_ilu_exchanges_a_pivot_that_cancels) {
    const double entries[] = {1, 1, 0, 1, 1, 1, 0, 1, 1};
    const Csr a = hard_with_phases(hard_from_rows(3, entries), SHAPE_DEFINITE, 3);
    Probe probe = probe_open(device, a, (ProbeChoice){.create = ilu_create});
    CHECK(distance_from_inverse(&probe, 3) < 1e-14);
    CHECK_THAT(strstr(probe.m->description, "1 columns exchanged"), "%s", probe.m->description);
    probe_close(&probe);
}

// Effort 0 drops enough here for the host to hold the factors in single.
TEST_ON_DEVICES(complex_ilu_improves_with_effort_and_keeps_its_shape) {
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_SYMMETRIC; shape++) {
        double before = 0.1;
        for (int effort = 0; effort < 3; effort++) {
            const Csr a = hard_with_phases(plane(12, 1), shape, 1);
            Probe probe = probe_open(device, a, (ProbeChoice){ilu_create, shape, .effort = effort});
            const double now = probe_defect(&probe);
            CHECK_THAT(now < before / 4, "effort %d takes the defect from %g to %g", effort, before, now);
            before = now;
            if (effort == 0 && !device->is_gpu)
                check_shape(&probe, shape, 1);
            probe_close(&probe);
        }
    }
}

// Effort 0 needs a shift on these waves. Their loss is tiny, so it is the shift that damps a point's
// response.
TEST_ON_CPU(complex_ilu_shifts_a_wave_problem_towards_its_losses) {
    enum { SIDE = 16, CENTRE = SIDE / 2 * (1 + SIDE + SIDE * SIDE) };
    for (int sign = -1; sign <= 1; sign += 2) {
        const PreconditionerShape shape = sign < 0 ? SHAPE_ANY : SHAPE_SYMMETRIC;
        const Csr a = hard_with_phases(amg_generated("poisson3d:16"), shape, 0);
        for (int32_t i = 0; i < a.rows; i++)
            ((Complex *)a.value)[find_entry(&a, i, i)] = complex_of(4, sign * 1e-6);
        Probe probe = probe_open(device, a, (ProbeChoice){ilu_create, shape, .effort = 0});
        Complex z[SIDE * SIDE * SIDE] = {[CENTRE] = 1};
        probe_apply(&probe, (double *)z, false);
        CHECK_THAT(sign * imaginary_part(z[CENTRE]) < -0.1, "%g with %s", imaginary_part(z[CENTRE]),
                   probe.m->description);
        probe_close(&probe);
    }
}

// With M = L |D| L^H, the eigenvalues of M^-1 A are 1 and -1, so its square is the identity.
TEST_ON_DEVICES(complex_ilu_for_minres_keeps_the_negative_pivots) {
    for (int effort = 2; effort <= 3; effort++) {
        const Csr a = hard_with_phases(hard_stokes(4), SHAPE_POSITIVE, 3);
        Probe probe = probe_open(device, a, (ProbeChoice){ilu_create, SHAPE_POSITIVE, .effort = effort});
        Complex x[3][64] = {{1, complex_of(0, 1), -1}};
        CHECK(a.rows <= 64);
        for (int step = 1; step <= 2; step++) {
            for (int32_t i = 0; i < a.rows; i++)
                for (int64_t at = a.row_start[i]; at < a.row_start[i + 1]; at++)
                    x[step][i] += csr_value(&a, at) * x[step - 1][a.column[at]];
            probe_apply(&probe, (double *)x[step], false);
        }
        for (int32_t i = 0; i < a.rows; i++)
            CHECK(magnitude_of(x[2][i] - x[0][i]) < 1e-5);
        probe_close(&probe);
    }
}

// Complex vectors may meet a real indefinite matrix under COCG.
TEST_ON_DEVICES(real_ilu_for_cocg_keeps_the_signs_of_its_pivots) {
    for (int effort = 2; effort <= 3; effort++) {
        Probe probe =
            probe_open(device, plane(6, -1.3), (ProbeChoice){ilu_create, SHAPE_SYMMETRIC, .effort = effort});
        CHECK(distance_from_inverse(&probe, probe.a.rows) < 1e-4);
        probe_close(&probe);
    }
}

TEST_ON_DEVICES(complex_ilu_follows_new_values_in_the_same_order) {
    Probe probe = probe_open(device, hard_with_phases(plane(6, 0), SHAPE_SYMMETRIC, 1),
                             (ProbeChoice){ilu_create, SHAPE_SYMMETRIC, .effort = 0});
    csr_free(&probe.a);
    probe.a = hard_with_phases(plane(6, 1), SHAPE_SYMMETRIC, 2);
    double *values = device_uploaded(device, probe.a.value, probe.a.nnz, sizeof(Complex));
    operator_set_values(probe.op, values, NULL);
    device_free(device, values);
    PreconditionerSetup setup = {.a = probe.op, .facts = &probe.facts, .shape = SHAPE_SYMMETRIC};
    probe.m->update(probe.m, &setup);
    CHECK(probe_defect(&probe) < 0.01);
    setup.effort = 3;
    probe.m->refine(probe.m, &setup);
    CHECK(probe_defect(&probe) < 1e-13 && probe.m->factorisation.orderings == 1);
    probe_close(&probe);
}

static Csr repeatable_matrix(void) {
    return hard_with_phases(hard_whirl(15, 2), SHAPE_ANY, 1);
}

TEST_ON_DEVICES(complex_preconditioners_repeat_to_the_bit) {
    probe_check_repeatable(device, repeatable_matrix, (ProbeChoice){.create = block_jacobi_create});
    probe_check_repeatable(device, repeatable_matrix, (ProbeChoice){.create = ilu_create});
    probe_check_repeatable(device, repeatable_matrix, (ProbeChoice){ilu_create, .effort = 3});
}
