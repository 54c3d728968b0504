#include "solver/engines/profiler.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/clock.h"
#include "runtime/memory.h"
#include "runtime/ranks/ranks.h"

enum { CALIBRATION_SAMPLES = 128 };

static void record_many(void *profiler) {
    for (int i = 0; i < CALIBRATION_SAMPLES; i++)
        profiler_idle(profiler);
}

// Times samples with nothing between them, issued as a solve issues them.
static void calibrate(Profiler *profiler) {
    Device *device = profiler->device;
    Graph *graph = device->is_gpu ? graph_capture(device, record_many, profiler) : NULL;
    if (graph) {
        graph_launch(device, graph);
        device_fill(device, profiler->totals, 0, sizeof(PartTotals));
        graph_launch(device, graph);
        device_wait(device);
        graph_destroy(device, graph);
    } else {
        record_many(profiler);
    }
    PartTotals totals;
    if (device_download(device, &totals, profiler->totals, sizeof totals))
        profiler->sample_seconds = 1e-9 * (double)totals.nanoseconds[PART_WAIT] / (CALIBRATION_SAMPLES - 1);
}

Profiler *profiler_create(Device *device) {
    Profiler *profiler = host_zeroed(&device->error, 1, sizeof *profiler);
    if (!profiler)
        return NULL;
    profiler->device = device;
    profiler->totals = device_zeroed(device, 1, sizeof(PartTotals));
    calibrate(profiler);
    return profiler;
}

void profiler_destroy(Profiler *profiler) {
    if (profiler)
        device_free(profiler->device, profiler->totals);
    free(profiler);
}

void profiler_start(Profiler *profiler, bool afresh) {
    if (profiler)
        device_fill(profiler->device, profiler->totals, 0,
                    afresh ? sizeof(PartTotals) : sizeof profiler->totals->last);
    profiler_idle(profiler);
}

static void spread_over_ranks(Device *device, cgsolve_profile *profile) {
    Ranks *ranks = device->ranks;
    Error *error = &device->error;
    memcpy(profile->least_seconds, profile->seconds, sizeof profile->seconds);
    memcpy(profile->most_seconds, profile->seconds, sizeof profile->seconds);
    ranks_reduce(ranks, error, profile->least_seconds, PARTS, ITEM_DOUBLE, REDUCE_MIN);
    ranks_reduce(ranks, error, profile->most_seconds, PARTS, ITEM_DOUBLE, REDUCE_MAX);
    ranks_reduce(ranks, error, profile->seconds, PARTS, ITEM_DOUBLE, REDUCE_SUM);
    ranks_reduce(ranks, error, profile->bytes, PARTS, ITEM_DOUBLE, REDUCE_SUM);
    ranks_reduce(ranks, error, profile->calls, PARTS, ITEM_INT64, REDUCE_MAX);
    for (int part = 0; part < PARTS; part++)
        profile->seconds[part] /= rank_count(ranks);
    profile->overhead_seconds = ranks_total(ranks, error, profile->overhead_seconds) / rank_count(ranks);
}

void profiler_finish(Profiler *profiler, cgsolve_profile *profile) {
    PartTotals totals;
    profiler_idle(profiler);
    if (!profiler || !device_download(profiler->device, &totals, profiler->totals, sizeof totals))
        return;
    for (int part = 0; part < PARTS; part++) {
        profile->seconds[part] = 1e-9 * (double)totals.nanoseconds[part];
        profile->calls[part] = totals.calls[part];
        profile->bytes[part] = totals.bytes[part];
    }
    profile->overhead_seconds = (double)totals.samples * profiler->sample_seconds + totals.inner_overhead;
    spread_over_ranks(profiler->device, profile);
}

void profiler_add(Profiler *profiler, const Sample *sample) {
    if (!profiler || !device_ok(profiler->device))
        return;
    if (!profiler->device->is_gpu)
        totals_add(profiler->totals, (uint64_t)(clock_seconds() * 1e9), sample);
#ifdef CGSOLVE_CUDA
    else
        profiler_add_on_gpu(profiler, sample);
#endif
}
