#include "solver/driver/value_sample.h"

#include <stdlib.h>

#include "runtime/memory.h"
#include "solver/driver/value_sample_loops.h"

enum { MOST_PAIRS = 1 << 15 };

struct ValueSample {
    Sampling sampling;
    bool nearly_symmetric;
    int32_t unequal_pairs; // at the inspection
};

static SampleFindings check(Device *device, Sampling job, const double *values, double *diagonal) {
    SampleFindings found = {0};
    job.values = values;
    job.diagonal = diagonal;
    device_fill(device, job.findings, 0, sizeof found);
    check_value_sample(device, max64(job.row_count, job.pair_count), job);
    device_download(device, &found, job.findings, sizeof found);
    return found;
}

ValueSample *value_sample_create(Device *device, const Csr *a, const CsrFacts *facts, RowFacts rows) {
    ValueSample *sample = host_zeroed(&device->error, 1, sizeof *sample);
    if (!sample)
        return NULL;
    Sampling *job = &sample->sampling;
    *job =
        (Sampling){.rows = rows, .row_count = a->rows, .pair_count = min64(a->nnz, MOST_PAIRS), .matrix = *a};
    job->magnitude = device_alloc(device, a->rows, sizeof *job->magnitude);
    job->pairs = device_alloc(device, job->pair_count, sizeof *job->pairs);
    job->findings = device_alloc(device, 1, sizeof *job->findings);
    job->diagonal = device_alloc(device, a->rows, sizeof *job->diagonal);
    if (facts->zero_diagonals) {
        job->row_start = device_alloc(device, (int64_t)a->rows + 1, sizeof *job->row_start);
        device_copy(device, job->row_start, a->row_start, ((size_t)a->rows + 1) * sizeof *job->row_start);
    }
    draw_value_sample(device, max64(job->row_count, job->pair_count), *job);
    sample->nearly_symmetric = facts->nearly_symmetric;
    sample->unequal_pairs = check(device, *job, a->value, job->diagonal).unequal_pairs;
    device_free(device, job->diagonal);
    return sample;
}

void value_sample_destroy(Device *device, ValueSample *sample) {
    if (sample)
        device_free_each(device, sample->sampling.magnitude, sample->sampling.row_start,
                         sample->sampling.pairs, sample->sampling.findings);
    free(sample);
}

// A nearly symmetric matrix has unequal pairs at its isolated rows.
bool value_sample_agrees(Device *device, const ValueSample *sample, const double *values, double *diagonal) {
    const SampleFindings found = check(device, sample->sampling, values, diagonal);
    return !found.changed_rows && (sample->nearly_symmetric ? found.unequal_pairs == sample->unequal_pairs
                                                            : !found.unequal_pairs == !sample->unequal_pairs);
}
