// What the batch engine hands to either device.
//
// A slot is a block of the kernel, or a thread of the CPU. It takes one system after another until none is
// left, so the work space doesn't grow with the batch, and a slow system holds up no other.
#pragma once

#include "solver/engines/batch/batch.h"
#include "solver/methods/state.h"

BEGIN_C

// A slot's vectors: the x that is being corrected, M^-1, and then the method's by their VectorId.
enum { SLOT_X, SLOT_INVERSE, SLOT_METHOD };

// The arrays are on the device.
typedef struct {
    BatchJob job;
    int32_t rows;
    const int32_t *row_start, *column;
    const int32_t *mirror; // each entry's place in the transpose, or -1

    double *work;                       // zeros at first
    int64_t vector_stride, slot_stride; // in it
    LogEntry *logs;                     // log_room for each slot
    BatchStep *steps;                   // log_room for each system
    BatchOutcome *outcomes;
} BatchLaunch;

// The doubles that a thread needs beyond the vectors of every slot, which end with BEST.
int64_t batch_cpu_extra_work(int64_t vector_stride, int64_t nnz);
void batch_run_on_cpu(const BatchLaunch *launch, int slots);

// The pattern as one block's CSR5 tiles.
typedef struct BatchTiles BatchTiles;

// `pattern` is on the host. NULL, with no error, where it doesn't fit.
BatchTiles *batch_tiles_create(Device *device, const Csr *pattern);
void batch_tiles_destroy(Device *device, BatchTiles *tiles);
int batch_gpu_slots(const BatchTiles *tiles); // the blocks that the card runs at once
void batch_run_on_gpu(Device *device, const BatchTiles *tiles, const BatchLaunch *arguments, int slots);

END_C
