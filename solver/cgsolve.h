/* cgsolve: sparse linear systems on NVIDIA GPUs and on the CPU.
 *
 * Calls that can fail return a status and, if `error` is not NULL, a message. A failure leaves every handle
 * usable. The library never prints or exits, and separate handles work from separate threads.
 *
 * Structs begin with `size`, so that they can grow without breaking old binaries. Start each from
 * CGSOLVE_INIT, which sets the size and zeroes the rest; start options from cgsolve_options_init().
 */
#ifndef CGSOLVE_H
#define CGSOLVE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CGSOLVE_VERSION "0.1.0"
#define CGSOLVE_API __attribute__((visibility("default")))

/* For example: cgsolve_result result = CGSOLVE_INIT(cgsolve_result); */
/* clang-format off */
#ifdef __cplusplus
#define CGSOLVE_INIT(type) ([] { type value = {}; value.size = sizeof value; return value; }())
#else
#define CGSOLVE_INIT(type) {.size = sizeof(type)}
#endif
/* clang-format on */

CGSOLVE_API const char *cgsolve_version(void);

/* Errors */

typedef enum {
    CGSOLVE_OK = 0,
    CGSOLVE_BAD_ARGUMENT = 1,
    CGSOLVE_BAD_INPUT = 2, /* a file, matrix or vector that can't be used */
    CGSOLVE_NO_MEMORY = 3,
    CGSOLVE_DEVICE_FAILED = 4,
    CGSOLVE_OUTPUT_FAILED = 5,
    CGSOLVE_CALLBACK_FAILED = 6 /* a cgsolve_apply returned nonzero */
} cgsolve_status;

typedef struct {
    cgsolve_status status;
    char message[1024];
} cgsolve_error;

/* Choices */

typedef enum {
    CGSOLVE_METHOD_AUTO = 0,
    CGSOLVE_METHOD_CG = 1,
    CGSOLVE_METHOD_BICGSTAB = 2,
    CGSOLVE_METHOD_GMRES = 3,
    CGSOLVE_METHOD_MINRES = 4,
    CGSOLVE_METHOD_FGMRES = 5, /* flexible GMRES */
    CGSOLVE_METHOD_COCG = 6 /* CG for a complex symmetric matrix. Either name takes the form that suits A. */
} cgsolve_method;

typedef enum {
    CGSOLVE_PRECOND_AUTO = 0,
    CGSOLVE_PRECOND_JACOBI = 1,
    CGSOLVE_PRECOND_NONE = 2,
    CGSOLVE_PRECOND_BLOCK_JACOBI = 3,
    CGSOLVE_PRECOND_ILU = 4,
    CGSOLVE_PRECOND_AMG = 5,
    CGSOLVE_PRECOND_SCHUR = 6,
    CGSOLVE_PRECOND_CALLBACK = 15 /* stands for options.preconditioner, and is outside the list of choices */
} cgsolve_precond;

typedef enum { CGSOLVE_DEVICE_AUTO = 0, CGSOLVE_DEVICE_GPU = 1, CGSOLVE_DEVICE_CPU = 2 } cgsolve_device;
typedef enum { CGSOLVE_BLAS_FUSED = 0, CGSOLVE_BLAS_CUBLAS = 1 } cgsolve_blas;
typedef enum { CGSOLVE_SPMV_CSR5 = 0, CGSOLVE_SPMV_CUSPARSE = 1 } cgsolve_spmv;

typedef enum {
    CGSOLVE_PRECISION_DOUBLE = 0,
    CGSOLVE_PRECISION_SINGLE = 1,
    CGSOLVE_PRECISION_MIXED = 2 /* single inside, refined in double */
} cgsolve_precision;

/* Whether a system that fits on the chip is solved inside one kernel. */
typedef enum { CGSOLVE_RESIDENT_AUTO = 0, CGSOLVE_RESIDENT_OFF = 1 } cgsolve_resident;

/* Whether the unknowns may be renumbered inside the solver, where that makes products faster. */
typedef enum { CGSOLVE_REORDER_AUTO = 0, CGSOLVE_REORDER_OFF = 1 } cgsolve_reorder;

/* Whether a solver may hold only one triangle of an exactly symmetric matrix. */
typedef enum { CGSOLVE_STORAGE_AUTO = 0, CGSOLVE_STORAGE_FULL = 1 } cgsolve_storage;

/* What carries data between ranks. AUTO takes NCCL where each rank has a GPU of its own. */
typedef enum {
    CGSOLVE_TRANSPORT_AUTO = 0,
    CGSOLVE_TRANSPORT_NCCL = 1,
    CGSOLVE_TRANSPORT_MPI = 2
} cgsolve_transport;

typedef enum {
    CGSOLVE_ENGINE_CPU = 0,
    CGSOLVE_ENGINE_FUSED = 1,
    CGSOLVE_ENGINE_CUBLAS = 2,
    CGSOLVE_ENGINE_RESIDENT = 3
} cgsolve_engine;

typedef enum {
    CGSOLVE_CONVERGED = 0,
    CGSOLVE_MAX_ITERATIONS = 1,
    CGSOLVE_STAGNATED = 2,
    CGSOLVE_DIVERGED = 3,
    CGSOLVE_BREAKDOWN = 4,
    CGSOLVE_INDEFINITE = 5,
    CGSOLVE_NOT_FINITE = 6,
    CGSOLVE_INTERRUPTED = 7
} cgsolve_reason;

/* Where a caller's arrays are. Device arrays must be on the handle's GPU. */
typedef enum { CGSOLVE_HOST = 0, CGSOLVE_GPU = 1 } cgsolve_memory;

/* The command line's word for each value, or NULL past the last. */
CGSOLVE_API const char *cgsolve_method_name(cgsolve_method method);
CGSOLVE_API const char *cgsolve_precond_name(cgsolve_precond precond);
CGSOLVE_API const char *cgsolve_device_name(cgsolve_device device);
CGSOLVE_API const char *cgsolve_blas_name(cgsolve_blas blas);
CGSOLVE_API const char *cgsolve_spmv_name(cgsolve_spmv spmv);
CGSOLVE_API const char *cgsolve_precision_name(cgsolve_precision precision);
CGSOLVE_API const char *cgsolve_resident_name(cgsolve_resident resident);
CGSOLVE_API const char *cgsolve_reorder_name(cgsolve_reorder reorder);
CGSOLVE_API const char *cgsolve_storage_name(cgsolve_storage storage);
CGSOLVE_API const char *cgsolve_transport_name(cgsolve_transport transport);
CGSOLVE_API const char *cgsolve_engine_name(cgsolve_engine engine);
CGSOLVE_API const char *cgsolve_reason_name(cgsolve_reason reason);

/* Options */

typedef struct cgsolve_context cgsolve_context;

/* The processes of an MPI job, from cgsolve_mpi.h. Where options name them, each holds a run of the rows, in
 * the order of the ranks, and all make the same calls. They then return the same status, message and results,
 * but for their own times and memory.
 */
typedef struct cgsolve_ranks cgsolve_ranks;

/* A solver holds its ranks until it is destroyed, so this may come first. Call it before MPI_Finalize. */
CGSOLVE_API void cgsolve_ranks_destroy(cgsolve_ranks *ranks);

/* For a program's own failures. Each rank passes its status and message, and all get those of the lowest that
 * failed. A rank that has failed may call this in place of any other collective call, which then fails on the
 * others. */
CGSOLVE_API cgsolve_status cgsolve_ranks_agree(cgsolve_ranks *ranks, cgsolve_error *error);

typedef struct {
    size_t size;
    int64_t iteration; /* over all attempts */
    double relative_residual;
    double relative_goal;
    int32_t attempt; /* from 1 */
    const double *x; /* the iterate, on the host; NULL unless `monitor_x` is set */
    int64_t column;  /* of b, from 0. Of those that advance together, it is the furthest from its goal. */
} cgsolve_progress;

/* Called on the solving thread every few milliseconds, or every iteration where those are longer.
 * Returning nonzero ends the solve with CGSOLVE_INTERRUPTED and the best x so far. */
typedef int (*cgsolve_monitor)(const cgsolve_progress *progress, void *data);

/* Called likewise while a preconditioner is built, with a phrase such as "factoring" and the share of that
 * step that is done. Returning nonzero abandons the preconditioner. A solve then ends with
 * CGSOLVE_INTERRUPTED and the best x so far. Other calls succeed, and leave the building to the next solve.
 */
typedef int (*cgsolve_setup_monitor)(const char *step, double done, void *data);

/* Writes all of y = A x, or of y = M^-1 x, and keeps neither pointer. With GPU arrays, `stream` is the
 * cudaStream_t on which x is produced and y will be read, so work queued there needs no wait. Otherwise it is
 * NULL. It runs on the solving thread, only within a solve, and may use other handles, but none with the same
 * context. Returning nonzero ends the solve with CGSOLVE_CALLBACK_FAILED. */
typedef int (*cgsolve_apply)(const double *x, double *y, void *stream, void *data);

/* The caller's own operator or preconditioner. A solver copies this struct. */
typedef struct {
    size_t size;
    int64_t rows;
    cgsolve_apply apply;
    void *data;
    int64_t memory;    /* the cgsolve_memory of x and y */
    int64_t symmetric; /* nonzero: Hermitian, so AUTO may take CG and MINRES. M must be definite too. */
    int64_t varies;    /* nonzero: a preconditioner that is no fixed linear map, such as an inner solve */
} cgsolve_callback;

typedef struct {
    size_t size;

    /* Fixed when a handle is created. */
    cgsolve_device device;
    int32_t gpu_index;
    int32_t threads; /* 0: all cores */
    cgsolve_method method;
    cgsolve_precond precond;
    cgsolve_blas blas;
    cgsolve_spmv spmv;
    cgsolve_precision precision;
    cgsolve_resident resident;
    int32_t restart;    /* GMRES; 0 chooses */
    int32_t block_size; /* unknowns for each node; 0 finds them */
    int32_t ilu_effort; /* 0 to 3: each step drops less and fills more; -1 (the default) rises as needed */
    int32_t sigma;      /* CSR5's tile height; 0 chooses */
    int32_t profile;    /* nonzero: measure how the solve time splits */

    /* These can change between solves. */
    double tol, atol;       /* stop at |b - Ax| <= max(tol |b|, atol); 1e-8 and 0 */
    int64_t max_iterations; /* in all; negative (the default) gives each attempt max(20,000, 2 n) */
    int64_t true_every;     /* also record the true residual every so many iterations; 0: never */
    cgsolve_monitor monitor;
    void *monitor_data;
    int64_t monitor_x; /* nonzero: call the monitor after every iteration, with x. Slow. */
    void *stream;      /* the cudaStream_t on which device arrays are produced and consumed */
    cgsolve_setup_monitor setup_monitor; /* gets monitor_data too */
    int64_t keep_precond;                /* nonzero: new values leave the preconditioner as it is */

    /* Hints for the preconditioner, copied when a solver is created. Each array may be NULL. */
    const double *coordinates;  /* all x, then all y, then any z; a node's unknowns follow each other in A */
    int64_t nodes, dimensions;  /* dimensions: 2 or 3 */
    const double *near_null;    /* vectors that A nearly annihilates, one after the other */
    int64_t near_null_count;    /* at most 12 */
    const uint8_t *constraints; /* for each row, 1 or 0; NULL takes the rows with a zero diagonal */
    int64_t hint_memory;        /* the cgsolve_memory of these arrays */

    /* Fixed when a solver is created. */
    cgsolve_reorder reorder;
    cgsolve_storage storage;
    cgsolve_context *context; /* may be NULL; lends its GPU, if that is the one asked for */
    cgsolve_ranks
        *ranks;        /* may be NULL. A rank then takes GPU gpu_index + its place on its machine, in turn. */
    int64_t transport; /* a cgsolve_transport */
    const cgsolve_callback *preconditioner; /* may be NULL; in place of `precond` */
    int64_t complex_vectors;                /* nonzero: the system is complex, even if A's values are real */
} cgsolve_options;

CGSOLVE_API void cgsolve_options_init_sized(cgsolve_options *options, size_t size);
#define cgsolve_options_init(options) cgsolve_options_init_sized(options, sizeof(cgsolve_options))

/* Devices */

typedef struct {
    size_t size;
    cgsolve_device device; /* never AUTO */
    int32_t threads;
    char name[256];
    char why_not_gpu[512]; /* where AUTO took the CPU */
    int64_t memory_bytes;  /* 0 if unknown */
    double peak_bandwidth; /* bytes a second; 0 if unknown */
} cgsolve_device_info;

/* Finds the device that `options` would use and starts its CUDA context. That takes a while, so a program
 * may call this on another thread while it reads its input. */
CGSOLVE_API cgsolve_status cgsolve_device_probe(const cgsolve_options *options, cgsolve_device_info *info,
                                                cgsolve_error *error);

/* The same, but the GPU stays open, for solvers whose options name the context. They must be destroyed before
 * it, and with it they serve one thread at a time. `info` may be NULL. */
CGSOLVE_API cgsolve_status cgsolve_context_create(const cgsolve_options *options, cgsolve_device_info *info,
                                                  cgsolve_context **context, cgsolve_error *error);
CGSOLVE_API void cgsolve_context_destroy(cgsolve_context *context);

/* Makes the GPU load the kernels that a solver with the context's options needs, by solving tiny systems on
 * the calling thread. After the first, it goes on to what large matrices need until `stop`, which may be
 * NULL, returns nonzero. It does nothing on the CPU, and ignores failures. */
CGSOLVE_API void cgsolve_context_warm_up(cgsolve_context *context, int (*stop)(void *data), void *data);

/* A caller's matrix */

typedef enum { CGSOLVE_CSR = 0, CGSOLVE_COO = 1 } cgsolve_format;
typedef enum { CGSOLVE_INT32 = 0, CGSOLVE_INT64 = 1 } cgsolve_index_type;

/* A complex value is a pair: its real part, and then its imaginary part. With such values, every vector of a
 * solver or an operator is complex too, and each entry of b, x and y is two doubles. */
typedef enum {
    CGSOLVE_FLOAT64 = 0,
    CGSOLVE_FLOAT32 = 1,
    CGSOLVE_COMPLEX128 = 2,
    CGSOLVE_COMPLEX64 = 3
} cgsolve_value_type;

/* Handles copy what they need. Entries may come in any order, and duplicates are summed. */
typedef struct {
    size_t size;
    int64_t rows, columns, nnz;
    const void *row;    /* CSR: rows + 1 offsets. COO: nnz indices. */
    const void *column; /* nnz indices */
    const void *values;
    cgsolve_format format;
    cgsolve_index_type row_type, column_type;
    cgsolve_value_type value_type;
    int32_t index_base; /* 0 or 1 */
    cgsolve_memory memory;
} cgsolve_sparse;

/* Solving */

typedef struct cgsolve_solver cgsolve_solver;

typedef struct {
    size_t size;
    cgsolve_reason reason;
    int32_t attempts;
    int64_t iterations;       /* over all attempts */
    double residual;          /* |b - Ax|, recomputed in double for the x returned */
    double relative_residual; /* over |b|; 0 where both are 0 */
    double b_norm;
    double convert_seconds;   /* checking, uploading and tiling the matrix, when the solver was created */
    double setup_seconds;     /* the preconditioners that this solve used, whenever they were built */
    double solve_seconds;     /* from the first residual to the verified x on the device */
    int64_t device_bytes;     /* held during the solve */
    char advice[512];         /* what to try next, or what would be faster; may be empty */
    double new_setup_seconds; /* spent on preconditioners since the solve before this one */

    /* Rows that impose boundary values may be settled first. The rest then meet the tolerance on their own
     * too, and attempts and the history describe those. Otherwise these are 0, b_norm and relative_residual.
     */
    int64_t settled_rows;
    double rest_b_norm, rest_relative_residual;

    double startup_seconds; /* the rest of creating the solver: its device, vectors and kernels */
} cgsolve_result;

/* `options` may be NULL. Builds the first attempt's preconditioner too. */
CGSOLVE_API cgsolve_status cgsolve_solver_create(const cgsolve_sparse *a, const cgsolve_options *options,
                                                 cgsolve_solver **solver, cgsolve_error *error);

/* The same for a matrix that is known only by its products, which may change between solves. Success rests on
 * b - Ax with the callback's own Ax, whose rounding can't be bounded. */
CGSOLVE_API cgsolve_status cgsolve_solver_create_matrix_free(const cgsolve_callback *a,
                                                             const cgsolve_options *options,
                                                             cgsolve_solver **solver, cgsolve_error *error);
CGSOLVE_API void cgsolve_solver_destroy(cgsolve_solver *solver);

/* Takes the options that can change between solves, and ignores the rest. */
CGSOLVE_API cgsolve_status cgsolve_solver_configure(cgsolve_solver *solver, const cgsolve_options *options,
                                                    cgsolve_error *error);

/* Replaces the values, given in the type and order of the first ones, checks them as those were, and
 * updates the preconditioner. If they are refused, solves are refused too until good values are set. */
CGSOLVE_API cgsolve_status cgsolve_solver_set_values(cgsolve_solver *solver, const void *values,
                                                     cgsolve_memory memory, cgsolve_error *error);

/* Solves Ax = b from x0, which may be NULL (zero) or x itself. CGSOLVE_OK means that the call worked and x
 * is the best finite one found: result->reason says whether it converged. x is complete on return. */
CGSOLVE_API cgsolve_status cgsolve_solve(cgsolve_solver *solver, const double *b, const double *x0, double *x,
                                         cgsolve_memory memory, cgsolve_result *result, cgsolve_error *error);

/* Several right-hand sides. Each array holds the first column, then the second, and so on. */
typedef struct {
    size_t size;
    int64_t count;
    const double *b;
    const double *x0; /* may be NULL (zero) or x itself */
    double *x;
    int64_t memory; /* the cgsolve_memory of those three */

    /* Either may be NULL. `results` has `count` entries, of which the first is from CGSOLVE_INIT. `solved` is
     * called once for each column, in any order. Meanwhile that column is "the last solve" of the calls
     * below, and no other call may use the solver. */
    cgsolve_result *results;
    void (*solved)(int64_t column, const cgsolve_result *result, void *data);
    void *data;

    int64_t width; /* the most that advance together on one reading of the matrix: 1, 4, 8 or 16; 0 chooses */
} cgsolve_columns;

/* As cgsolve_solve for each column, but they advance together where that is faster, and then share the time
 * evenly. Once a monitor has cancelled, the columns still to come get their first guess and its residual. */
CGSOLVE_API cgsolve_status cgsolve_solve_columns(cgsolve_solver *solver, const cgsolve_columns *columns,
                                                 cgsolve_error *error);

/* What the last solve did. Pointers stay valid until the next call that changes the solver. */

typedef struct {
    size_t size;
    cgsolve_method method;
    cgsolve_precond precond;
    cgsolve_precision precision;
    cgsolve_engine engine;
    cgsolve_reason reason;
    int32_t restart, ilu_effort; /* 0 where they don't apply */
    int32_t restarts;
    int64_t iterations;
    double relative_residual; /* the true one, of the best x when the attempt ended */
    double setup_seconds, solve_seconds;
    const char *precond_description; /* lines on levels, fill or blocks; may be empty */
    int64_t overtaken; /* 1: no failure, though the reason is STAGNATED; another plan promised to be faster */
    int64_t width;     /* how many columns could advance at once, this one among them; otherwise 1 */
} cgsolve_attempt;

/* Entry i is iteration i, counted over all attempts. */
typedef struct {
    size_t size;
    int64_t count;               /* iterations + 1 */
    const double *residual;      /* the method's own 2-norm */
    const double *true_residual; /* NaN where it wasn't computed */
    const double *seconds;       /* since the solve began, interpolated between the host's polls */
    const uint8_t *attempt;      /* from 1 */
    const uint8_t *restarted;    /* 1 where the residual was replaced after this iteration */
} cgsolve_history;

typedef enum {
    CGSOLVE_PART_SPMV = 0,
    CGSOLVE_PART_DOT = 1,
    CGSOLVE_PART_UPDATE = 2,
    CGSOLVE_PART_PRECOND = 3,
    CGSOLVE_PART_WAIT = 4,
    CGSOLVE_PART_HALO = 5, /* these two only between ranks */
    CGSOLVE_PART_ALLREDUCE = 6
} cgsolve_part;

/* Arrays are indexed by cgsolve_part. */
typedef struct {
    size_t size;
    double seconds[8];
    int64_t calls[8];
    double bytes[8];         /* the least that the calls must move */
    double overhead_seconds; /* what measuring added; it is included in `seconds` */
    char fusion[256];        /* which parts share a kernel, and where their time is counted */

    /* Over several ranks, `seconds` is their mean, `bytes` their sum, and these are the spread. */
    double least_seconds[8], most_seconds[8];
} cgsolve_profile;

/* The extreme eigenvalues of the preconditioned matrix, by magnitude, from CG's Lanczos coefficients. */
typedef struct {
    size_t size;
    double smallest, largest, condition;
} cgsolve_spectrum;

/* How a matrix is held for products. */
typedef struct {
    size_t size;
    int32_t omega, sigma; /* of the CSR5 tiles; 0 for cuSPARSE */
    int32_t node_size;    /* a tile's entry is a block of so many rows and columns */
    int32_t one_triangle, renumbered;
    char description[164]; /* in words */

    /* How the rows are shared out. With one rank the transport is AUTO. The members above are this rank's. */
    int64_t ranks, transport;       /* a cgsolve_transport */
    int64_t repartitioned;          /* 1 where rows moved: for smaller halos, even work or whole nodes */
    int64_t fewest_rows, most_rows; /* of a rank */
    int64_t halo_rows, most_halo_rows,
        most_neighbours; /* received for one product: by all ranks, and by one */
} cgsolve_layout;

/* Each returns 1, or 0 where there is no such thing. `index` counts from 0. */
CGSOLVE_API int cgsolve_solver_attempt(const cgsolve_solver *solver, int index, cgsolve_attempt *attempt);
CGSOLVE_API int cgsolve_solver_history(const cgsolve_solver *solver, cgsolve_history *history);
CGSOLVE_API int cgsolve_solver_profile(const cgsolve_solver *solver, cgsolve_profile *profile);
CGSOLVE_API int cgsolve_solver_spectrum(const cgsolve_solver *solver, cgsolve_spectrum *spectrum);
CGSOLVE_API int cgsolve_solver_device(const cgsolve_solver *solver, cgsolve_device_info *info);
CGSOLVE_API int cgsolve_solver_layout(const cgsolve_solver *solver, cgsolve_layout *layout);

/* How a solver with these options would hold `a`. It converts the matrix to find out. */
CGSOLVE_API cgsolve_status cgsolve_find_layout(const cgsolve_sparse *a, const cgsolve_options *options,
                                               cgsolve_layout *layout, cgsolve_error *error);

/* NULL past the last. */
CGSOLVE_API const char *cgsolve_solver_warning(const cgsolve_solver *solver, int index);

/* Batches: many small systems with one pattern */

typedef struct cgsolve_batch cgsolve_batch;

/* Each array holds the first system's entries, then the second's, and so on. */
typedef struct {
    size_t size;
    int64_t count;
    const void *values; /* in the pattern's type and order */
    const double *b;
    const double *x0; /* may be NULL (zero) or x itself */
    double *x;
    int64_t memory; /* the cgsolve_memory of those four */

    /* How each system ended, as in cgsolve_result. These are on the host, and all but `reason` may be NULL.
     */
    cgsolve_reason *reason;
    cgsolve_method *method; /* the last one used */
    int64_t *iterations;
    double *residual, *b_norm;
} cgsolve_systems;

/* The values of `pattern` are not read, and may be NULL. `options` may be NULL. */
CGSOLVE_API cgsolve_status cgsolve_batch_create(const cgsolve_sparse *pattern, const cgsolve_options *options,
                                                cgsolve_batch **batch, cgsolve_error *error);
CGSOLVE_API void cgsolve_batch_destroy(cgsolve_batch *batch);

/* Takes the options that can change between solves, and ignores the rest. */
CGSOLVE_API cgsolve_status cgsolve_batch_configure(cgsolve_batch *batch, const cgsolve_options *options,
                                                   cgsolve_error *error);

/* CGSOLVE_OK means that the call worked and every x is finite: `reason` says which systems converged. One
 * whose values or b aren't finite ends with CGSOLVE_NOT_FINITE, and the others are solved all the same. */
CGSOLVE_API cgsolve_status cgsolve_batch_solve(cgsolve_batch *batch, const cgsolve_systems *systems,
                                               cgsolve_error *error);

/* CSR5 products by themselves */

typedef struct cgsolve_operator cgsolve_operator;

/* Any shape. Uses the options' device, threads, spmv, sigma, stream, complex_vectors and precision (double,
 * or with real values single). */
CGSOLVE_API cgsolve_status cgsolve_operator_create(const cgsolve_sparse *a, const cgsolve_options *options,
                                                   cgsolve_operator **op, cgsolve_error *error);
CGSOLVE_API void cgsolve_operator_destroy(cgsolve_operator *op);
CGSOLVE_API cgsolve_status cgsolve_operator_set_values(cgsolve_operator *op, const void *values,
                                                       cgsolve_memory memory, cgsolve_error *error);

/* Replaces the options' stream. */
CGSOLVE_API cgsolve_status cgsolve_operator_set_stream(cgsolve_operator *op, void *stream,
                                                       cgsolve_error *error);

/* y = alpha A x + beta y, on doubles or floats as the operator's precision says. y is not read when beta is
 * 0. With device arrays the product is ordered on the options' stream, and the call doesn't wait. */
CGSOLVE_API cgsolve_status cgsolve_operator_multiply(cgsolve_operator *op, double alpha, const void *x,
                                                     double beta, void *y, cgsolve_memory memory,
                                                     cgsolve_error *error);

/* The same with the transpose of A, which is not conjugated. The first call makes a transposed copy, which
 * follows new values. */
CGSOLVE_API cgsolve_status cgsolve_operator_multiply_transposed(cgsolve_operator *op, double alpha,
                                                                const void *x, double beta, void *y,
                                                                cgsolve_memory memory, cgsolve_error *error);

/* Times are for one product, or one conversion. The stages share out `convert_seconds`, and add up to it. */
typedef struct {
    size_t size;
    int32_t omega, sigma;
    char layout[96];
    double csr_bytes;   /* plain CSR with x and y: the classic basis for GB/s */
    double csr5_bytes;  /* what our product must move */
    double cpu_seconds; /* sequential CSR */
    double convert_seconds, allocation_seconds, tile_ptr_seconds, tile_desc_seconds, transpose_seconds;
    double csr5_seconds;
    double cusparse_seconds;                     /* its best CSR algorithm; NaN where it isn't available */
    int64_t wrong_rows;                          /* against a higher-precision product, relative to |A||x| */
    int64_t worst_row;                           /* from 0 */
    double worst_error;                          /* over that row's bound: above 1 is wrong */
    int64_t node_size, one_triangle, renumbered; /* as in cgsolve_layout */
    double renumber_seconds;                     /* a stage of the conversion, as the four above are */
} cgsolve_spmv_timing;

/* Times and checks CSR5 on `a`, which is on the host, as a solver with these options would hold it. */
CGSOLVE_API cgsolve_status cgsolve_time_spmv(const cgsolve_sparse *a, const cgsolve_options *options,
                                             cgsolve_spmv_timing *timing, cgsolve_error *error);

/* Files and generators */

typedef struct cgsolve_matrix cgsolve_matrix;   /* sparse, on the host */
typedef struct cgsolve_vectors cgsolve_vectors; /* one or more dense columns, on the host */

typedef enum {
    CGSOLVE_FILE_AUTO = 0, /* told from the content */
    CGSOLVE_FILE_MATRIX_MARKET = 1,
    CGSOLVE_FILE_HARWELL_BOEING = 2,
    CGSOLVE_FILE_TRIPLETS = 3,
    CGSOLVE_FILE_DENSE = 4,
    CGSOLVE_FILE_NUMPY = 5,
    CGSOLVE_FILE_MATLAB = 6,
    CGSOLVE_FILE_PETSC = 7,
    CGSOLVE_FILE_HYPRE_IJ = 8,
    CGSOLVE_FILE_HYPRE_CSR = 9
} cgsolve_file_format;

/* The command line's word for each value, or NULL past the last. */
CGSOLVE_API const char *cgsolve_file_format_name(cgsolve_file_format format);

typedef struct {
    size_t size;
    int64_t threads; /* 0: all cores */
    /* May be NULL. `total` is 0 where unknown. Returning nonzero ends the read with CGSOLVE_BAD_INPUT. */
    int (*progress)(int64_t bytes, int64_t total, void *data);
    void *progress_data;
    int64_t format; /* a cgsolve_file_format */
    /* May be NULL. Each rank then gets a run of the rows, and `rows` below counts its own. A matrix holds the
     * ranks until it is destroyed, and writing or inspecting it is collective too. */
    cgsolve_ranks *ranks;
    /* Nonzero takes complex values, which are otherwise refused. Those with no imaginary part come as real.
     */
    int64_t allow_complex;
} cgsolve_read_options;

/* For the writers whose names end in _with. */
typedef struct {
    size_t size;
    int64_t threads; /* 0: all cores */
    /* May be NULL. It counts values, or printed bytes of a `total` of 0, and is also called while a pipe is
     * blocked. Returning nonzero ends the write with CGSOLVE_OUTPUT_FAILED, and the old file stays. */
    int (*progress)(int64_t done, int64_t total, void *data);
    void *progress_data;
    cgsolve_ranks *ranks; /* may be NULL. Each rank then gives its own rows, and only rank 0 prints. */
    int64_t is_complex;   /* nonzero: each of the vectors' entries is a pair */
} cgsolve_write_options;

/* `path` is a file in any supported format, "-" for standard input, or "gen:KIND:SIZE". */
CGSOLVE_API cgsolve_status cgsolve_matrix_read(const char *path, const cgsolve_read_options *options,
                                               cgsolve_matrix **matrix, cgsolve_error *error);
CGSOLVE_API void cgsolve_matrix_destroy(cgsolve_matrix *matrix);

/* Sorted CSR with 64-bit offsets and 32-bit columns, from 0. The arrays stay the matrix's. On ranks it is as
 * a solver takes it: the rank's own rows, and the whole matrix's columns, with 64 bits if they need them. */
CGSOLVE_API void cgsolve_matrix_view(const cgsolve_matrix *matrix, cgsolve_sparse *view);

/* The right-hand sides stored with the matrix, or NULL. They stay the matrix's. */
CGSOLVE_API const cgsolve_vectors *cgsolve_matrix_rhs(const cgsolve_matrix *matrix);
CGSOLVE_API const char *cgsolve_matrix_warning(const cgsolve_matrix *matrix, int index);
CGSOLVE_API const char *cgsolve_matrix_format(const cgsolve_matrix *matrix); /* in words */

/* 1 where the file could have been read another way. A warning then says how it was, and should be shown. */
CGSOLVE_API int cgsolve_matrix_ambiguous(const cgsolve_matrix *matrix);
CGSOLVE_API int cgsolve_vectors_ambiguous(const cgsolve_vectors *vectors);

/* Writes Matrix Market. Like every writer here, it replaces `path` only once the new file is complete,
 * takes "-" for standard output, and refuses a suffix that names something else than it writes. */
CGSOLVE_API cgsolve_status cgsolve_matrix_write(const cgsolve_matrix *matrix, const char *path, int threads,
                                                cgsolve_error *error);
CGSOLVE_API cgsolve_status cgsolve_matrix_write_with(const cgsolve_matrix *matrix, const char *path,
                                                     const cgsolve_write_options *options,
                                                     cgsolve_error *error);

/* The KINDs of "gen:KIND:SIZE", and a line on each; NULL past the last. */
CGSOLVE_API const char *cgsolve_generator_name(int index);
CGSOLVE_API const char *cgsolve_generator_description(int index);

typedef struct {
    size_t size;
    int32_t symmetric;    /* equal to its plain transpose, up to rounding */
    int32_t one_triangle; /* square, with off-diagonal entries on one side only */
    int64_t positive_diagonals, negative_diagonals, zero_diagonals;
    int64_t dominant_rows, empty_rows;
    int64_t shortest_row, median_row, longest_row;
    int64_t bandwidth; /* the largest |row - column| */
    double frobenius_norm, largest_magnitude;
    int64_t solve_bytes;           /* about what a Jacobi solve in double holds on the device */
    int64_t is_complex, hermitian; /* a real matrix is Hermitian if it is symmetric */
} cgsolve_matrix_info;

CGSOLVE_API cgsolve_status cgsolve_matrix_inspect(const cgsolve_matrix *matrix, int threads,
                                                  cgsolve_matrix_info *info, cgsolve_error *error);

/* What the automatic choice makes of a square matrix, before any solve. */
typedef struct {
    size_t size;
    cgsolve_method method; /* these two are likely to be fastest */
    cgsolve_precond precond;
    cgsolve_method first_method; /* which a solve with no choices starts with */
    int32_t symmetric;           /* nearly enough for CG and MINRES */
    char why[256];
} cgsolve_suggestion;

/* `device` is from cgsolve_device_probe(), or NULL for the CPU. */
CGSOLVE_API cgsolve_status cgsolve_matrix_suggest(const cgsolve_matrix *matrix,
                                                  const cgsolve_device_info *device,
                                                  cgsolve_suggestion *suggestion, cgsolve_error *error);

/* Reads columns of length `rows`. `path` is a file, "-", "ones", or "random" (seeded, uniform in [0, 1)). */
CGSOLVE_API cgsolve_status cgsolve_vectors_read(const char *path, int64_t rows,
                                                const cgsolve_read_options *options,
                                                cgsolve_vectors **vectors, cgsolve_error *error);

/* Reads columns of any length, such as coordinates. `rows` is the matrix's, and only widens the limits. Ranks
 * get the table's rows in proportion to their own. */
CGSOLVE_API cgsolve_status cgsolve_table_read(const char *path, int64_t rows,
                                              const cgsolve_read_options *options, cgsolve_vectors **vectors,
                                              cgsolve_error *error);
CGSOLVE_API void cgsolve_vectors_destroy(cgsolve_vectors *vectors);
CGSOLVE_API int64_t cgsolve_vectors_rows(const cgsolve_vectors *vectors);
CGSOLVE_API int64_t cgsolve_vectors_columns(const cgsolve_vectors *vectors);
CGSOLVE_API const double *cgsolve_vectors_values(const cgsolve_vectors *vectors); /* column after column */
CGSOLVE_API int
cgsolve_vectors_are_complex(const cgsolve_vectors *vectors); /* 1 where each entry is a pair */
CGSOLVE_API const char *cgsolve_vectors_warning(const cgsolve_vectors *vectors, int index);

/* Writes a Matrix Market array, or .npy, .txt, .csv or .tsv by the suffix, so that the bits read back. */
CGSOLVE_API cgsolve_status cgsolve_vectors_write(const char *path, const double *values, int64_t rows,
                                                 int64_t columns, int threads, cgsolve_error *error);
CGSOLVE_API cgsolve_status cgsolve_vectors_write_with(const char *path, const double *values, int64_t rows,
                                                      int64_t columns, const cgsolve_write_options *options,
                                                      cgsolve_error *error);

/* Writes what print(stream, data) prints; it must leave the stream open. A path in .gz is compressed. */
CGSOLVE_API cgsolve_status cgsolve_file_write(const char *path, void (*print)(FILE *, const void *),
                                              const void *data, cgsolve_error *error);
CGSOLVE_API cgsolve_status cgsolve_file_write_with(const char *path, void (*print)(FILE *, const void *),
                                                   const void *data, const cgsolve_write_options *options,
                                                   cgsolve_error *error);

typedef enum {
    CGSOLVE_CONTENT_ANY = 0,
    CGSOLVE_CONTENT_VECTORS = 1,
    CGSOLVE_CONTENT_MATRIX = 2,
    CGSOLVE_CONTENT_CSV = 3,
    CGSOLVE_CONTENT_SVG = 4,
    CGSOLVE_CONTENT_HTML = 5
} cgsolve_content;

/* Refuses a suffix that names another format or compression than such content gets. An unknown one passes. */
CGSOLVE_API cgsolve_status cgsolve_file_check_suffix(const char *path, cgsolve_content content,
                                                     cgsolve_error *error);

/* Tries whether the writers could write `path`, and changes nothing. `replaced` gets the file that they would
 * replace, with links followed: empty for "-", a pipe, a device or a descriptor. `room` may be 0. */
CGSOLVE_API cgsolve_status cgsolve_file_check(const char *path, char *replaced, size_t room,
                                              cgsolve_error *error);

#ifdef __cplusplus
}
#endif

#endif
