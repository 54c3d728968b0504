#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/hard_systems.h"
#include "tests/unit/precond/precond_probe.h"
#include "tests/unit/test.h"

// Dense blocks with random entries, whose sizes cycle from `least` to `most`. Those above 1 have zero
// diagonals.
static Csr block_diagonal(int count, int least, int most) {
    int n = 0;
    for (int b = 0; b < count; b++)
        n += least + b % (most - least + 1);
    double *entries = calloc((size_t)n * n, sizeof *entries);
    CHECK(entries);
    uint64_t state = 11;
    for (int b = 0, first = 0; b < count; b++) {
        const int size = least + b % (most - least + 1);
        for (int k = 0; k < size * size; k++)
            entries[(first + k / size) * n + first + k % size] = 0.1 + test_uniform(&state);
        first += size;
    }
    Csr a = hard_from_rows(n, entries);
    for (int i = 0; i < n; i++)
        for (int64_t at = a.row_start[i]; at < a.row_start[i + 1]; at++)
            if (a.column[at] == i && a.row_start[i + 1] - a.row_start[i] > 1)
                a.value[at] = 0;
    free(entries);
    return a;
}

static void check_blocks(Device *device, Csr a, ProbeChoice choice, double most_defect, const char *blocks) {
    choice.create = block_jacobi_create;
    Probe probe = probe_open(device, a, choice);
    const double defect = probe_defect(&probe);
    CHECK_THAT(defect <= most_defect, "the defect is %g", defect);
    CHECK_THAT(strstr(probe.m->description, blocks) == probe.m->description, "%s", probe.m->description);
    CHECK(probe.warnings.count == 0);
    probe_close(&probe);
}

TEST_ON_DEVICES(block_jacobi_inverts_natural_blocks_with_pivoting) {
    check_blocks(device, block_diagonal(20, 1, 7), (ProbeChoice){0}, 1e-12, "20 blocks from rows");
    check_blocks(device, block_diagonal(2, 32, 32), (ProbeChoice){0}, 1e-11, "2 blocks from rows");
    check_blocks(device, block_diagonal(20, 1, 7), (ProbeChoice){.precision = PRECISION_SINGLE}, 1e-4, "20 ");
    check_blocks(device, amg_in_mixed_units(block_diagonal(9, 2, 4)), (ProbeChoice){0}, 1e-8, "9 blocks");
    check_blocks(device, amg_times(1e-300, block_diagonal(9, 2, 4)), (ProbeChoice){0}, 1e-12, "9 blocks");
}

TEST_ON_DEVICES(block_jacobi_finds_mesh_nodes_or_joins_neighbours) {
    check_blocks(device, amg_generated("block3d:4"), (ProbeChoice){0}, INFINITY, "64 blocks from rows");
    check_blocks(device, amg_generated("poisson2d:12"), (ProbeChoice){0}, INFINITY, "24 blocks joined");
}

TEST_ON_DEVICES(block_jacobi_takes_a_block_size) {
    check_blocks(device, block_diagonal(7, 3, 3), (ProbeChoice){.block_size = 6}, 1e-12, "4 blocks of");
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_POSITIVE; shape++)
        check_blocks(device, amg_generated("poisson2d:5"), (ProbeChoice){.shape = shape, .block_size = 1000},
                     1e-13, "1 blocks of");
}

TEST_ON_DEVICES(block_jacobi_refuses_huge_blocks) {
    Probe probe = probe_open(device, amg_generated("poisson2d:20"),
                             (ProbeChoice){.create = block_jacobi_create, .block_size = 257});
    CHECK(!probe.m && device->error.status == STATUS_BAD_ARGUMENT && strstr(device->error.message, "256"));
    device->error = (Error){0};
    probe_close(&probe);
}

TEST_ON_DEVICES(block_jacobi_survives_singular_blocks) {
    const double entries[6][6] = {{2, 4, 0, 0, 1, 0}, {4, 8, 0, 0, 0, 0}, {0, 0, 2, 1, 0, 0},
                                  {0, 0, 1, 1, 0, 1}, {1, 0, 0, 0, 0, 0}, {0, 0, 0, 1, 0, 0}};
    const double expected[6] = {0.5, 0.25, -1, 5, 5, 6};
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_POSITIVE; shape++) {
        Probe probe = probe_open(device, hard_from_rows(6, (const double *)entries),
                                 (ProbeChoice){block_jacobi_create, shape, .block_size = 2});
        double z[6] = {1, 2, 3, 4, 5, 6};
        probe_apply(&probe, z, false);
        for (int i = 0; i < 6; i++)
            CHECK_THAT(fabs(z[i] - expected[i]) < 1e-14, "z[%d] is %g", i, z[i]);
        CHECK(probe.warnings.count == 1 && strstr(probe.warnings.text[0], "2 of its 3 blocks"));
        probe_close(&probe);
    }
}

TEST_ON_DEVICES(block_jacobi_is_symmetric_and_definite_for_cg_and_minres) {
    for (Precision precision = PRECISION_DOUBLE; precision <= PRECISION_SINGLE; precision++) {
        const struct {
            Csr a;
            PreconditionerShape shape;
            double sign;
        } cases[] = {
            {amg_in_mixed_units(amg_generated("block3d:2")), SHAPE_DEFINITE, 1},
            {amg_times(-1, amg_generated("poisson2d:6")), SHAPE_DEFINITE, -1},
            {amg_times(-1, amg_generated("poisson2d:6")), SHAPE_POSITIVE, 1},
            {amg_plane((AmgPlane){.size = 2, .copies = 3}), SHAPE_DEFINITE, 1},
            {amg_plane((AmgPlane){.size = 6, .shift = -2.5}), SHAPE_POSITIVE, 1},
            {hard_stokes(3), SHAPE_POSITIVE, 1},
            {hard_whirl(5, 1), SHAPE_DEFINITE, 1},
        };
        for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
            const ProbeChoice choice = {block_jacobi_create, cases[k].shape, .precision = precision};
            Probe probe = probe_open(device, cases[k].a, choice);
            probe_check_definite(&probe, cases[k].sign);
            probe_close(&probe);
        }
    }
}

static Csr repeatable_matrix(void) {
    return amg_generated("convdiff3d:22");
}

TEST_ON_DEVICES(block_jacobi_repeats_to_the_bit) {
    probe_check_repeatable(device, repeatable_matrix, (ProbeChoice){.create = block_jacobi_create});
}
