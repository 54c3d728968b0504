// Runs a schedule on a set of vectors: as OpenMP loops, as fused kernels or as cuBLAS calls.
#pragma once

#include "precond/preconditioner.h"
#include "solver/engines/profiler.h"
#include "solver/methods/catalog.h"

BEGIN_C

typedef enum { ENGINE_CPU, ENGINE_FUSED, ENGINE_CUBLAS } EngineKind;

typedef struct Basis Basis;

// It owns nothing, so a copy with other vectors is an engine too.
typedef struct {
    Device *device;
    EngineKind kind;
    Precision precision;
    int64_t rows;
    void *vector[MAX_VECTORS]; // padded_rows() long, with zeros past the end
    State *state;              // on the device
    void *scratch;             // from engine_scratch_create()
    Operator *a;
    Preconditioner *m;
    Basis *basis;
    Meter *meter; // NULL unless profiling
} Engine;

// Room for partial sums, which engines of one kind can share. Release it with device_free().
void *engine_scratch_create(Device *device, EngineKind kind, int64_t rows);

// Queues the schedule on the device's stream.
void engine_run(Engine *engine, Schedule schedule);

// For the engines themselves.

void engine_product(Engine *engine, int y, int x, int with, ProductSums sums);
void engine_apply_preconditioner(Engine *engine, Gate gate, int z, int r);

// The flag on the device that closes `gate`, or NULL.
const int *engine_gate_flag(const Engine *engine, Gate gate);

// Books the work just queued, which moves so many whole vectors.
void engine_book(Engine *engine, Part part, Gate gate, int vectors);

// Books a sweep from the masks of the vectors that it reads and writes.
void engine_book_sweep(Engine *engine, Gate gate, unsigned reads, unsigned writes, bool with_diagonal);

enum { CPU_CHUNK_ROWS = 1024 };
void cpu_run_double(Engine *engine, Schedule schedule);
void cpu_run_single(Engine *engine, Schedule schedule);

void *fused_scratch_create(Device *device);
void fused_run_double(Engine *engine, Schedule schedule);
void fused_run_single(Engine *engine, Schedule schedule);

void *cublas_scratch_create(Device *device);
void cublas_run(Engine *engine, Schedule schedule);

END_C
