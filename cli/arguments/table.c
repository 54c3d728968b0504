#include "cli/arguments/table.h"

#include "cli/peers/peers.h"
#include "cli/system/memory.h"

const command_spec command_specs[COMMANDS] = {
    [COMMAND_SOLVE] = {"solve", "A.mtx [b.mtx]", "solve Ax = b", 1, 2},
    [COMMAND_SPMV] = {"spmv", "A.mtx", "time CSR5 SpMV and check it", 1, 1},
    [COMMAND_COMPARE] = {"compare", "A.mtx [b.mtx]", "rank several methods and preconditioners", 1, 2},
    [COMMAND_INFO] = {"info", "A.mtx", "describe a matrix, and say what to try", 1, 1},
    [COMMAND_GEN] = {"gen", "KIND SIZE -o A.mtx", "write a generated matrix", 2, 2},
};

const char *command_word(int index) {
    return index < COMMANDS ? command_specs[index].name : NULL;
}

#define VOCABULARY(choice)                                                                                   \
    static const char *choice##_word(int index) {                                                            \
        return cgsolve_##choice##_name((cgsolve_##choice)index);                                             \
    }

VOCABULARY(method)
VOCABULARY(precond)
VOCABULARY(device)
VOCABULARY(blas)
VOCABULARY(spmv)
VOCABULARY(precision)
VOCABULARY(resident)
VOCABULARY(reorder)
VOCABULARY(storage)
VOCABULARY(transport)
VOCABULARY(file_format)

enum {
    SOLVE = 1U << COMMAND_SOLVE,
    SPMV = 1U << COMMAND_SPMV,
    INFO = 1U << COMMAND_INFO,
    GEN = 1U << COMMAND_GEN,
    SOLVING = SOLVE | 1U << COMMAND_COMPARE,
    ALL = (1U << COMMANDS) - 1
};

#define AT(member) offsetof(request, member)

static const option_spec options[] = {
    {"format", "NAME", ALL & ~GEN, TAKES_CHOICE, AT(format), .choices = file_format_word, .heading = "Input"},

    {"tol", "T", SOLVING, TAKES_TOLERANCE, AT(options.tol), .heading = "Stopping",
     .help = "stop at |b - Ax| <= T |b| (1e-8); 0 runs to --maxiter"},
    {"atol", "T", SOLVING, TAKES_TOLERANCE, AT(options.atol), .help = "or at |b - Ax| <= T (0)"},
    {"maxiter", "N", SOLVING, TAKES_INT64, AT(options.max_iterations), .most = 1e15,
     .help = "the most iterations (20,000 or more for each attempt)"},

    {"method", "NAME", SOLVING, TAKES_CHOICES, AT(methods), .choices = method_word, .heading = "Method"},
    {"precond", "NAME", SOLVING, TAKES_CHOICES, AT(preconds), .choices = precond_word},
    {"x0", "FILE", SOLVING, TAKES_PATH, AT(x0), .help = "the first guess (zero)"},
    {"restart", "N", SOLVING, TAKES_INT32, AT(options.restart), .least = 1, .most = INT32_MAX,
     .help = "GMRES's iterations between restarts"},
    {"block-size", "N", SOLVING, TAKES_INT32, AT(options.block_size), .least = 1, .most = INT32_MAX,
     .help = "unknowns for each node (found from the matrix)"},
    {"ilu-effort", "N", SOLVING, TAKES_INT32, AT(options.ilu_effort), .most = 3,
     .help = "0 to 3: more fill at each step (rises as needed)"},
    {"coordinates", "FILE", SOLVING, TAKES_PATH, AT(coordinates),
     .help = "a row for each node: multigrid keeps rotations"},
    {"near-null", "FILE", SOLVING, TAKES_PATH, AT(near_null),
     .help = "vectors that A nearly annihilates, for multigrid"},
    {"constraints", "FILE", SOLVING, TAKES_PATH, AT(constraints),
     .help = "1 marks schur's constraints (zero diagonals)"},
    {"keep-precond", NULL, SOLVING, TAKES_NOTHING, AT(keep_precond),
     .help = "new values leave the preconditioner as it is"},

    {"device", "NAME", SOLVING | SPMV | INFO, TAKES_DEVICE, 0, .choices = device_word, .heading = "Hardware",
     .help = "auto, gpu, gpu:N, cpu"},
    {"precision", "NAME", SOLVING | SPMV, TAKES_CHOICES, AT(precisions), .choices = precision_word},
    {"blas", "NAME", SOLVING, TAKES_CHOICES, AT(blas), .choices = blas_word},
    {"spmv", "NAME", SOLVING, TAKES_CHOICES, AT(spmv), .choices = spmv_word},
    {"resident", "WHEN", SOLVING, TAKES_CHOICE, AT(resident), .choices = resident_word,
     .help = "auto, off: solve a small system inside one kernel"},
    {"reorder", "WHEN", SOLVING | SPMV | INFO, TAKES_CHOICE, AT(reorder), .choices = reorder_word,
     .help = "auto, off: renumber the unknowns where that pays"},
    {"storage", "NAME", SOLVING | SPMV | INFO, TAKES_CHOICE, AT(storage), .choices = storage_word,
     .help = "auto, full: auto may hold only one triangle"},
    {"sigma", "N", SOLVING | SPMV, TAKES_INT32, AT(options.sigma), .least = 1, .most = INT32_MAX,
     .help = "CSR5's tile height (chosen from the matrix)"},
    {"threads", "N", ALL, TAKES_INT32, AT(options.threads), .most = 1024, .help = "CPU threads (all cores)"},

    {"output", "FILE", SOLVING | GEN, TAKES_PATH, AT(output), .letter = 'o', .heading = "Output",
     .help = "write the result; x also as .npy, .txt, .csv or .tsv"},
    {"rhs", "FILE", GEN, TAKES_PATH, AT(rhs), .help = "write b = A*1 too"},
    {"history", "FILE", SOLVING, TAKES_PATH, AT(history), .help = "write each iteration's residual as CSV"},
    {"true-every", "K", SOLVING, TAKES_INT64, AT(options.true_every), .most = 1e15,
     .help = "record the true residual every K iterations"},
    {"plot", "[FILE.svg]", SOLVING, TAKES_SVG, AT(svg), .help = "draw the convergence, here or as SVG"},
    {"report", "FILE.html", SOLVING, TAKES_PATH, AT(report), .help = "write one self-contained page"},
    {"profile", NULL, SOLVING, TAKES_NOTHING, AT(profile), .help = "measure how the solve time splits"},
    {"json", NULL, ALL, TAKES_NOTHING, AT(json), .help = "print one JSON object instead of text"},
    {"quiet", NULL, ALL, TAKES_NOTHING, AT(quiet), .letter = 'q', .help = "print only what went wrong"},
    {"verbose", NULL, ALL, TAKES_NOTHING, AT(verbose), .letter = 'v', .help = "print more detail"},
    {"help", NULL, ALL, TAKES_NOTHING, AT(help), .letter = 'h', .help = "print this help"},
    {"version", NULL, ALL, TAKES_NOTHING, AT(version), .help = "print the version"},

    {"transport", "NAME", SOLVE, TAKES_CHOICE, AT(transport), .choices = transport_word, .heading = "Ranks",
     .help = "auto, nccl, mpi: auto takes NCCL between GPUs"},
};

const option_spec *option_at(int index) {
    int count = COUNT_OF(options) - !peers_use_mpi(); /* the last is for ranks */
    return index < count ? &options[index] : NULL;
}

const char *option_word(int index) {
    return option_at(index) ? options[index].name : NULL;
}
