// The cycle as a linear operator, with nodes, coordinates and a single-precision hierarchy, and after an
// update.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "precond/amg/hierarchy.h"
#include "tests/unit/precond/amg/amg_systems.h"
#include "tests/unit/precond/amg/cantilever.h"
#include "tests/unit/precond/precond_probe.h"

typedef struct {
    Probe probe;
    PreconditionerSetup setup;
} Rig;

static const CantileverShape THREE_LEVELS = {2, 60, 15, .jitter = 0.3, .rollers = 4};
static const CantileverShape SINGLE_PRECISION = {3, 38, 10, .jitter = 0.3, .rollers = 7};

// Leaves M to be made by rig_build().
static void rig_open(Rig *rig, Device *device, CantileverShape shape, PreconditionerShape m_shape,
                     bool hinted) {
    Cantilever bar = cantilever_make(shape);
    Probe *probe = &rig->probe;
    *probe = probe_open(device, bar.a, (ProbeChoice){.create = identity_create});
    bar.a = (Csr){0};
    rig->setup = (PreconditionerSetup){
        .a = probe->op, .facts = &probe->facts, .shape = m_shape, .warnings = &probe->warnings};
    if (hinted)
        rig->setup.hints =
            (ProblemHints){.coordinates = device_uploaded(device, bar.coordinates, bar.nodes * bar.dimensions,
                                                          sizeof(double)),
                           .nodes = bar.nodes,
                           .dimensions = bar.dimensions};
    cantilever_free(&bar);
}

static const Hierarchy *rig_build(Rig *rig) {
    preconditioner_destroy(rig->probe.m);
    rig->probe.m = amg_create(&rig->setup);
    CHECK_THAT(rig->probe.m && rig->probe.m->apply, "%s", rig->probe.device->error.message);
    const Hierarchy *hierarchy = (const Hierarchy *)rig->probe.m;
    CHECK_THAT(hierarchy->count > 1 && hierarchy->nodes.size > 1 &&
                   hierarchy->base.lacks_rotations == !rig->setup.hints.coordinates,
               "%s", hierarchy->base.description);
    return hierarchy;
}

static void rig_close(Rig *rig) {
    device_free(rig->probe.device, (void *)rig->setup.hints.coordinates);
    probe_close(&rig->probe);
}

static void rig_update(Rig *rig, double factor) {
    Probe *probe = &rig->probe;
    Csr uploaded = {0};
    amg_times(factor, probe->a);
    CHECK(csr_upload(probe->device, &probe->a, &uploaded) &&
          csr_inspect(probe->device, &uploaded, &probe->facts));
    operator_set_values(probe->op, uploaded.value, NULL);
    csr_device_free(probe->device, &uploaded);
    probe->m->update(probe->m, &rig->setup);
}

static double *random_vector(const Rig *rig, uint64_t seed) {
    double *x = calloc((size_t)rig->probe.a.rows, sizeof *x);
    CHECK(x);
    for (int32_t i = 0; i < rig->probe.a.rows; i++)
        x[i] = test_uniform(&seed) - 0.5;
    return x;
}

static double *image_of_random(const Rig *rig, uint64_t seed) {
    double *z = random_vector(rig, seed);
    probe_apply(&rig->probe, z, false);
    return z;
}

// Whether M^-1 gives `factor` times an earlier image, to the bit.
static bool gives_image(const Rig *rig, double factor, const double *image) {
    double *z = image_of_random(rig, 1);
    bool same = true;
    for (int32_t i = 0; i < rig->probe.a.rows; i++)
        same &= z[i] == factor * image[i];
    free(z);
    return same;
}

static void check_symmetric(const Rig *rig, double rounding) {
    double *x[2], *z[2], dot[2][2] = {{0}};
    for (int k = 0; k < 2; k++) {
        x[k] = random_vector(rig, 1 + k);
        z[k] = image_of_random(rig, 1 + k);
    }
    for (int k = 0; k < 4; k++)
        for (int32_t i = 0; i < rig->probe.a.rows; i++)
            dot[k / 2][k % 2] += x[k / 2][i] * z[k % 2][i];
    for (int k = 0; k < 2; k++) {
        free(x[k]);
        free(z[k]);
    }
    const double asymmetry = fabs(dot[0][1] - dot[1][0]) / sqrt(dot[0][0] * dot[1][1]);
    CHECK_THAT(dot[0][0] > 0 && dot[1][1] > 0 && asymmetry < rounding, "%g\n%s", asymmetry,
               rig->probe.m->description);
}

TEST_ON_DEVICES(amg_with_nodes_is_symmetric_and_definite) {
    const CantileverShape shapes[] = {{2, 14, 5, .jitter = 0.3},
                                      {2, 14, 5, .jitter = 0.3, .rollers = 3},
                                      {3, 4, 3, .jitter = 0.3, .contrast = 100},
                                      THREE_LEVELS};
    for (size_t k = 0; k < 2 * sizeof shapes / sizeof *shapes; k++) {
        Rig rig;
        rig_open(&rig, device, shapes[k / 2], SHAPE_DEFINITE, k % 2);
        rig_build(&rig);
        check_symmetric(&rig, 1e-11);
        if (!device->is_gpu && rig.probe.a.rows < 500)
            probe_check_definite(&rig.probe, 1);
        rig_close(&rig);
    }
}

TEST_ON_DEVICES(amg_leaves_out_only_nodes_that_are_held_in_every_direction) {
    enum { PROPPED = 30, CLAMPED = 50 };
    Rig rig;
    rig_open(&rig, device, (CantileverShape){2, 14, 5, .jitter = 0.3}, SHAPE_DEFINITE, true);
    Csr *a = &rig.probe.a;
    const int32_t sprung_rows[] = {2 * PROPPED, 2 * CLAMPED, 2 * CLAMPED + 1};
    for (int k = 0; k < 3; k++)
        a->value[find_entry(a, sprung_rows[k], sprung_rows[k])] *= 100;
    double *values = device_uploaded(device, a->value, a->nnz, sizeof *values);
    operator_set_values(rig.probe.op, values, NULL);
    int32_t aggregate[CLAMPED + 1];
    CHECK(device_download(device, aggregate, rig_build(&rig)->levels[0].coarsening.aggregates.of_row,
                          sizeof aggregate));
    CHECK(aggregate[PROPPED] != NO_AGGREGATE && aggregate[CLAMPED] == NO_AGGREGATE);
    device_free(device, values);
    rig_close(&rig);
}

static void check_on_one_thread(const double *image) {
    Error error = {0};
    Device *cpu = device_open_cpu(1, &error);
    CHECK(cpu);
    Rig rig;
    rig_open(&rig, cpu, SINGLE_PRECISION, SHAPE_DEFINITE, true);
    rig_build(&rig);
    CHECK(gives_image(&rig, 1, image));
    rig_close(&rig);
    device_close(cpu);
}

TEST_ON_DEVICES(amg_in_single_precision_is_symmetric_and_the_same_for_any_scale_or_thread_count) {
    skip_if_emulated(device);
    Rig rig;
    rig_open(&rig, device, SINGLE_PRECISION, SHAPE_DEFINITE, true);
    CHECK(rig_build(&rig)->precision == PRECISION_SINGLE);
    check_symmetric(&rig, 2e-5);
    double *image = image_of_random(&rig, 1);
    const int revision = rig.probe.m->revision;
    rig_update(&rig, 0x1p200); // beyond a float
    CHECK(gives_image(&rig, 0x1p-200, image) && rig.probe.m->revision > revision);
    if (!device->is_gpu)
        check_on_one_thread(image);
    free(image);
    rig_close(&rig);
}

TEST_ON_DEVICES(amg_updates_to_the_bit_for_the_same_scaled_or_negated_values) {
    for (int hinted = 0; hinted < 2; hinted++) {
        Rig rig;
        rig_open(&rig, device, THREE_LEVELS, SHAPE_DEFINITE, hinted);
        CHECK(rig_build(&rig)->count >= 2 + hinted);
        double *image = image_of_random(&rig, 1);
        const int revision = rig.probe.m->revision;
        rig_update(&rig, 1);
        CHECK(gives_image(&rig, 1, image) && rig.probe.m->revision == revision);
        rig_update(&rig, -16);
        CHECK(gives_image(&rig, -1.0 / 16, image));
        free(image);
        rig_close(&rig);
    }
}

// A captured cycle has the sign among its kernels' arguments.
TEST_ON_DEVICES(amg_that_must_stay_positive_revises_its_cycle_for_a_new_sign) {
    Rig rig;
    rig_open(&rig, device, (CantileverShape){2, 14, 5, .jitter = 0.3}, SHAPE_POSITIVE, true);
    rig_build(&rig);
    double *image = image_of_random(&rig, 1);
    const int revision = rig.probe.m->revision;
    rig_update(&rig, -1);
    CHECK(gives_image(&rig, 1, image));
    CHECK(rig.probe.m->revision > revision);
    free(image);
    rig_close(&rig);
}

static int cancel_at_zero(const char *step, double done, void *calls_left) {
    (void)step;
    (void)done;
    return (*(int *)calls_left)-- <= 0;
}

// The harness finds what is left on the device.
TEST_ON_DEVICES(amg_may_be_cancelled_throughout_a_set_up_or_an_update) {
    Rig rig;
    rig_open(&rig, device, (CantileverShape){2, 14, 5, .jitter = 0.3, .rollers = 3}, SHAPE_DEFINITE, true);
    for (int updates = 0; updates < 2; updates++) {
        int step = 0;
        for (int calls_left = -1; calls_left < 0; step += 1 + step / 32) {
            calls_left = step;
            Progress progress = {.report = cancel_at_zero, .data = &calls_left, .due = -1};
            PreconditionerSetup setup = rig.setup;
            setup.progress = &progress;
            Preconditioner *m = amg_create(updates ? &rig.setup : &setup);
            if (updates)
                m->update(m, &setup);
            CHECK(device->error.status == (calls_left < 0 ? STATUS_CANCELLED : STATUS_OK) &&
                  !device->progress);
            preconditioner_destroy(m);
            device->error.status = STATUS_OK;
        }
        CHECK_THAT(step > 8, "only %d steps", step);
    }
    rig_close(&rig);
}
