// The measured figures behind the cost model. ILU has its own, in precond/ilu/cost.c.
//
// Times are in seconds, or in sweeps: the time that an iteration of CG with Jacobi takes to move its bytes.
#pragma once

typedef struct {
    double latency;                     // of an iteration of CG with Jacobi, beside its sweep
    double gmres_latency;               // what orthogonalising adds to that
    double new_attempt;                 // new vectors, a new graph and a true residual
    double review;                      // the stall while the host judges an attempt
    double cycle_latency, cycle_sweeps; // an iteration of CG with multigrid
    double setup_latency, setup_sweeps; // multigrid's set-up
    double exchange;                    // a halo or a sum between ranks; assumed, not measured
} Timings;

// An H100, in a fresh process.
static const Timings GPU_TIMINGS = {.latency = 9e-6,
                                    .gmres_latency = 20e-6,
                                    .new_attempt = 1e-3,
                                    .review = 45e-6,
                                    .cycle_latency = 100e-6,
                                    .cycle_sweeps = 3,
                                    .setup_latency = 12e-3,
                                    .setup_sweeps = 100,
                                    .exchange = 15e-6};
static const double GPU_SHARE_OF_PEAK = 0.9;    // of the bandwidth, which a sweep reaches
static const double GPU_BYTES_PER_ENTRY = 10;   // a value and a coded column
static const double GPU_PEAK_IF_UNKNOWN = 1e12; // bytes a second

// The resident engine's iteration of CG, and about the largest system that it takes.
static const double RESIDENT_LATENCY = 2.5e-6, RESIDENT_PER_ENTRY = 2.5e-12, RESIDENT_MOST_ENTRIES = 1.5e6;

// For several columns: an iteration's latency over that of one, and how much faster than memory the caches
// serve the lines of x.
static const double GROUP_LATENCY = 2.5, CACHE_OVER_MEMORY = 3;

// On a GPU, a team of threads reads its node blocks so many times slower than a warp that reads them
// together.
static const double GROUP_BLOCK_READING = 2.2;

// One core of a server.
static const Timings CPU_TIMINGS = {.latency = 0.3e-6,
                                    .new_attempt = 1e-4,
                                    .cycle_sweeps = 4,
                                    .setup_latency = 2e-3,
                                    .setup_sweeps = 50,
                                    .exchange = 2e-6};
static const double CPU_BANDWIDTH = 16e9, CPU_BYTES_PER_ENTRY = 12;

// Between ranks: in an iteration of CG, in a multigrid cycle, and in its set-up.
static const double EXCHANGES_IN_AN_ITERATION = 3, EXCHANGES_IN_A_CYCLE = 12, EXCHANGES_IN_A_SETUP = 500;

// A Schur preconditioner's set-up and application over multigrid's, and an update over a set-up.
static const double SCHUR_OVER_MULTIGRID = 1.25, UPDATE_OVER_SETUP = 0.4;

// What a preconditioner does to the iterations for eight digits: it divides Jacobi's by `gain`, but needs at
// least `least`.
typedef struct {
    double gain, least;
} Reduction;

static const Reduction MULTIGRID_ON_DIFFUSION = {200, 20};  // symmetric and dominant
static const Reduction MULTIGRID_WITH_NEAR_NULL = {80, 30}; // elasticity with coordinates
static const Reduction MULTIGRID_ON_ELEMENTS = {30, 25};    // any order, and elasticity without coordinates
static const Reduction MULTIGRID_ON_UPWINDING = {20, 25};   // dominant but not symmetric
static const Reduction MULTIGRID_ON_CONVECTION = {12, 70};  // neither
static const Reduction MULTIGRID_AS_SMOOTHER = {2, 100};    // constants aren't smooth, as on edge elements
static const Reduction SCHUR_ON_STOKES = {100, 50};         // the leading block suits multigrid
static const Reduction SCHUR_ON_OTHERS = {20, 200};         // as in optimal control
static const Reduction ILU_ON_DEFINITE = {5, 40};           // at effort 0, where complete factors are dear
static const Reduction ILU_ON_INDEFINITE = {2, 100};        // symmetric, as from Helmholtz's equation
static const Reduction ILU_ON_NONSYMMETRIC = {25, 30};
static const double COMPLETE_FACTORS_ITERATIONS = 3;

// Factors of the ranks' blocks lack the couplings between them, so effort raises their gain by at most this.
static const double MOST_GAIN_ON_BLOCKS = 2;

// Each step of ILU's effort multiplies its gain, its set-up and its application by these.
static const double EFFORT_GAIN = 4, EFFORT_SETUP = 4, EFFORT_APPLY = 2;

// Jacobi's iterations for eight digits on a 3-D grid, over the cube root of (rows / entries in a row). A 2-D
// grid needs more. So do unstructured meshes, by the first factor, and elasticity and indefinite systems.
static const double MESH_ITERATIONS = 13.5, UNSTRUCTURED_FACTOR = 2.5, HARD_MESH_FACTOR = 8;

// Restarted GMRES's iterations over those of a method that keeps its Krylov space, with a diagonal M.
static const double RESTART_PENALTY = 3;
