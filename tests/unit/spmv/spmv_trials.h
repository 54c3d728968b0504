// Builds an operator in each of its variants, and checks it against the host matrix it should equal.
#pragma once

#include "spmv/operator.h"
#include "tests/unit/spmv/spmv_samples.h"
#include "tests/unit/test.h"

typedef struct {
    Device *device;
    Operator *op;
    Csr *a;     // on the host
    bool exact; // the values are VALUES_INTEGERS, so a product must have no error at all
    char label[200];
} Trial;

#define CHECK_TRIAL(trial, condition) CHECK_THAT(condition, "%s: %s", (trial)->label, #condition)

// A real sample is tried in both precisions. A kernel is a ColumnCoding on the GPU, an instruction set on the
// CPU.
typedef enum {
    EVERY_VARIANT,         // every sigma with every kernel
    EVERY_SIGMA_OR_KERNEL, // every sigma with the default kernel, and every kernel with the sample's sigma
    EVERY_SIGMA,
    EVERY_KERNEL,
    ONE_VARIANT,
} Coverage;

void try_variants(Device *device, const MatrixSample *sample, Coverage coverage, void (*check)(Trial *trial));

// Builds CSR5 with csr5_adopt(), or anything else with the same signature. End with operator_destroy().
typedef Operator *Adopter(Device *device, Csr *a, const OperatorOptions *options);
Trial begin_trial(Device *device, Csr *a, const OperatorOptions *options, Adopter *adopt);

enum {
    WITH_ALPHA = 1,
    WITH_BETA = 2,
    WITH_SCALE = 4,
    WITH_ADD = 8,
    WITH_SUMS = 16,
    WITH_EVERYTHING = 31,
    Y_IS_Z = 32,
    Y_IS_ADD = 64,
    NOT_SKIPPED = 128, // `skip` points at 0
    SKIPPED = 256,
    MISALIGNED = 512, // the vectors start at odd elements
    CAPTURED = 1024,  // replayed from a graph, on the GPU
    UNCONJUGATED = 2048,
};

// Multiplies by seeded vectors, into a y that is full of NaN unless it is an input, and checks every row, the
// sums, and the memory after y. Returns a hash of the bits of the results.
uint64_t check_product(Trial *trial, int features);

// With a b that cancels all that plain sums would get right. Passes over an operator in single precision.
void check_residual(Trial *trial);

void check_diagonal(Trial *trial, const double *on_device);
void check_export(Trial *trial);

// Release the first with device_free() and the second with free().
void *copy_to_device(Device *device, const void *host, int64_t count, size_t size);
void *copy_to_host(Device *device, const void *on_device, int64_t count, size_t size);
