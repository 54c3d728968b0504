// Runs a schedule on a set of vectors: as OpenMP loops, as fused kernels or as cuBLAS calls.
#pragma once

#include "solver/engines/profiler.h"
#include "solver/methods/method.h"

BEGIN_C

// The methods and the outer steps, as one engine has compiled them.
typedef struct {
    void *(*create_scratch)(Device *device, int64_t rows); // for partial sums; double and single can share it
    const Method *(*method)(cgsolve_method id);
    Schedule clear_correction, product_sums[DOT_AND_SQUARE + 1];
    Schedule open, form_trial, measure, rescale, reload, minimise_residual;
} Schedules;

typedef struct Basis Basis;

// It owns nothing, so a copy with other vectors is an engine too.
struct Engine {
    Device *device;
    cgsolve_engine kind; // never the resident one, which takes over from the fused
    const Schedules *schedules;
    Precision precision;
    bool unconjugated; // as in the State
    int64_t rows;
    void *vector[MAX_VECTORS]; // padded_rows() long, with zeros past the end
    State *state;              // on the device
    void *scratch;             // from create_scratch(), for device_free()
    Operator *a;
    Preconditioner *m;
    Basis *basis;
    Profiler *profiler;     // NULL unless profiling
    unsigned unshared_sums; // a mask of those that hold only this rank's part
};

const Schedules *engine_schedules(cgsolve_engine kind, Precision precision);

// Queues the schedule, which may be NULL, on the device's stream.
void engine_run(Engine *engine, Schedule schedule);

// For the engines themselves.

// `with` is NO_VECTOR for a product without sums.
void engine_product(Engine *engine, VectorId y, VectorId x, VectorId with, ProductDots dots);
void engine_apply_preconditioner(Engine *engine, Gate gate, VectorId z, VectorId r);

// Completes over all ranks, in one message, the sums that were taken since the last call.
void engine_share_sums(Engine *engine, Gate gate);

// The same for other values on the device.
void engine_sum_over_ranks(Engine *engine, Gate gate, void *values, int count, Precision precision);

// The flag on the device that closes `gate`, or NULL. Several columns have no common one.
const int *engine_gate_flag(const Engine *engine, Gate gate);

// Profiles the work just queued, which moves so many whole vectors.
void engine_profile(Engine *engine, Part part, Gate gate, int vectors);

// Profiles a sweep from the masks of the vectors that it reads and writes.
void engine_profile_sweep(Engine *engine, Gate gate, unsigned reads, unsigned writes, bool with_diagonal);

extern const Schedules cpu_double, cpu_single, cpu_complex;
extern const Schedules fused_double, fused_single, fused_complex, cublas_real, cublas_complex;

END_C
