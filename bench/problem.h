// The benchmark's matrices, each with a right-hand side.
#pragma once

#include "matrices/inspect.h"
#include "solver/cgsolve.h"

BEGIN_C

// What a matrix is measured for.
enum {
    LARGE = 1, // the large five
    LARGE_GRID = 2,
    LARGEST_GRID = 4,
    POWER_LAW = 8,
    MESH = 16,
    SMALL_GRID = 32,
    POISSON = 64,
    FROM_FILE = 128,
    BUS = 256,            // 1138_bus
    FEW_NEIGHBOURS = 512, // the large grids with 5 and 7 points
    BOX = 1024,
    EXTRA = 2048,            // generated on request, and in no target
    FEM = 4096,              // the FEM four
    WITH_COORDINATES = 8192, // not a matrix, but a second row for each of the four that is elasticity
    ELASTICITY = 16384,
    FEM_FILE = 32768,     // given in place of a generated member of the four
    ONE_TRIANGLE = 65536, // not a matrix, but a row whose solver held it so
    LINEAR_POISSON = 131072,
    LINEAR_ELASTICITY = 262144,
    COMPLEX_GRID = 524288,
};

typedef struct {
    char name[64];
    const char *source;
    int groups;
    Csr host, on_device;
    CsrFacts facts;
    double *host_b, *host_x;
    double *b, *x;       // on the device
    int32_t nodes;       // 0 unless it is a finite-element system
    double *coordinates; // on the host
    // Products, 0 until they are measured: ours, and cuSPARSE with ALG2 and ALG1.
    double product_seconds, cusparse_seconds[2];
    cgsolve_result jacobi;                  // our solve to 1e-8, once it has run
    double jacobi_update_seconds;           // for new values, measured with `jacobi`
    double graph_iterations, graph_seconds; // the library graph's CG to 1e-8, once it has run
} Problem;

// `source` is "KIND:SIZE", with its load or else a random b, or the path of a file, with the b that it holds
// or else A 1. A file FROM_FILE is passed over, with no error, unless its matrix is symmetric with a positive
// diagonal.
bool load_problem(Device *device, const char *source, int groups, Problem *problem);
void free_problem(Device *device, Problem *problem);

// What a problem from `source` is called.
void name_problem(const char *source, int groups, char *name, size_t size);

// Of b or x.
PORTABLE size_t vector_bytes(const Problem *problem) {
    return (size_t)problem->host.rows * precision_bytes(csr_precision(&problem->host));
}

// A copy of the device's CSR, for an operator to adopt.
Csr copy_of_matrix(Device *device, const Problem *problem);

// Whether |b - Ax|, recomputed on the host from the problem's host_x, is `claimed`. `drift` is the number of
// roundings of |A||x| by which the claim may be off. The recomputed norm goes to `found`.
bool residual_is(const Problem *problem, double claimed, double drift, int threads, double *found);

END_C
