// Measures how a solve's time splits. Each sample reads the clock of the device that does the work, and
// gives the time since the last sample to one part.
#pragma once

#include "runtime/device.h"
#include "solver/cgsolve.h"

BEGIN_C

// The values match cgsolve_part.
typedef enum {
    PART_SPMV,
    PART_DOT,
    PART_UPDATE,
    PART_PRECOND,
    PART_WAIT,
    PART_HALO,
    PART_ALLREDUCE,
    PARTS
} Part;

// On the device.
typedef struct {
    uint64_t last, nanoseconds[PARTS];
    int64_t calls[PARTS], samples;
    double bytes[PARTS];
    double inner_overhead; // seconds spent on reading clocks inside a kernel
} PartTotals;

typedef struct {
    Device *device;
    PartTotals *totals;
    double sample_seconds; // what one sample costs
} Profiler;

// A NULL profiler is valid everywhere, and does nothing.
Profiler *profiler_create(Device *device);
void profiler_destroy(Profiler *profiler);
void profiler_finish(Profiler *profiler, cgsolve_profile *profile); // waits, and is collective

// Starts from zero, or else goes on without the time since the last sample.
void profiler_start(Profiler *profiler, bool afresh);

// The pointers are to the device, and may be NULL.
typedef struct {
    Part part;
    double bytes;
    const int *skipped; // where it is set, the time counts as waiting
    double bytes_each;  // added *count times
    const int *count;
    bool goes_on; // a later sample counts the call
} Sample;

// Queued on the stream.
void profiler_add(Profiler *profiler, const Sample *sample);
void profiler_add_on_gpu(Profiler *profiler, const Sample *sample);

static inline void profiler_record(Profiler *profiler, Part part, double bytes, const int *skipped) {
    const Sample sample = {part, bytes, skipped, 0, NULL, false};
    if (profiler)
        profiler_add(profiler, &sample);
}

static inline void profiler_idle(Profiler *profiler) {
    profiler_record(profiler, PART_WAIT, 0, NULL);
}

PORTABLE void totals_add(PartTotals *totals, uint64_t now, const Sample *sample) {
    const bool skipped = sample->skipped && *sample->skipped;
    const Part part = skipped ? PART_WAIT : sample->part;
    totals->nanoseconds[part] += totals->last ? now - totals->last : 0;
    totals->last = now;
    totals->calls[part] += !sample->goes_on;
    totals->samples++;
    if (!skipped)
        totals->bytes[part] += sample->bytes + (sample->count ? *sample->count * sample->bytes_each : 0);
}

END_C
