// Each section measures one problem and fills one row of the table with its name. It may add more.
#pragma once

#include "bench/problem.h"
#include "bench/results.h"
#include "spmv/operator.h"

typedef struct {
    Device *device;
    Results *results;
    double bandwidth;    // measured, in bytes a second
    const char *program; // the command, for a fresh process
    bool tiny;           // small matrices and few repeats, to try the benchmark itself
} Bench;

typedef void Section(Bench *bench, Problem *problem, ResultRow *row);

Section bench_spmv, bench_conversion, bench_sweep, bench_placement;
Section bench_cg, bench_bicgstab, bench_overhead;
Section bench_values, bench_profile, bench_fresh;
Section bench_mixed, bench_amg, bench_auto;
Section bench_columns, bench_many_columns;

// Seconds for the product that a solve in double would use, measured once for each problem.
double our_product_seconds(Bench *bench, Problem *problem, ResultRow *row);

// The faster of cuSPARSE's CSR algorithms. NULL on failure.
Operator *fastest_cusparse(Bench *bench, Problem *problem, ResultRow *row);

// Whether Jacobi CG solves the problem, and takes long enough for its iterations to be worth timing.
bool takes_many_iterations(Bench *bench, Problem *problem);

// Adds the rows of the table "target".
void judge_targets(Results *results);

enum { MICRO = 1000000, MILLI = 1000, MOST_REPEATS = 9 };

typedef struct {
    double least, most;
} TimeRange;

// Of a product, with x and y at several places in memory.
TimeRange time_with_vectors_moved(Operator *op, const Problem *problem);

// A matrix's pool starts as one block of this size, in which the matrix and a copy of it fit.
PORTABLE size_t pool_block_bytes(const Bench *bench) {
    return (size_t)min64((int64_t)1 << (bench->tiny ? 18 : 32), (int64_t)bench->device->gpu.memory_bytes / 8);
}

PORTABLE int repeats_for(const Bench *bench, const Problem *problem) {
    if (bench->tiny)
        return 1;
    return problem->host.nnz > 2000000 ? 3 : MOST_REPEATS;
}
