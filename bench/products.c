// The sections on SpMV and on conversion.
#include <math.h>

#include "bench/peers.h"
#include "bench/sections.h"
#include "solver/api/conversion.h"
#include "spmv/timing.h"

// NaN where there is no operator.
static double checked_seconds(Operator *op, const Csr *a, const char *who, ResultRow *row) {
    if (!op)
        return NAN;
    const TimedProduct timed = time_product(op, a);
    if (timed.verdict.wrong_rows > 0)
        fail_row(row, "%s has %lld wrong rows; row %d is off by %.3g times its bound", who,
                 (long long)timed.verdict.wrong_rows, timed.verdict.worst_row, timed.verdict.worst_error);
    return timed.seconds;
}

typedef struct {
    double seconds, bytes;
    cgsolve_layout layout;
} OurProduct;

static OurProduct measure_product(Operator *op, const Csr *as_held, const Renumbering *renumbering,
                                  ResultRow *row) {
    if (!op)
        return (OurProduct){.seconds = NAN, .bytes = NAN};
    return (OurProduct){checked_seconds(op, as_held, "CSR5", row), operator_product_bytes(op, 1),
                        layout_of(op, renumbering)};
}

// The product that a solve with these choices would use.
static OurProduct our_product(Bench *bench, const Problem *problem, cgsolve_reorder reorder,
                              cgsolve_storage storage, ResultRow *row) {
    cgsolve_options options;
    cgsolve_options_init(&options);
    options.reorder = reorder;
    options.storage = storage;
    Csr copy = copy_of_matrix(bench->device, problem), renumbered = {0};
    HeldMatrix held =
        hold_matrix(bench->device, &copy, (HoldingRequest){&problem->facts, &options, false, &renumbered});
    const OurProduct product =
        measure_product(held.op, renumbered.row_start ? &renumbered : &problem->host, &held.renumbering, row);
    held_matrix_free(bench->device, &held);
    csr_free(&renumbered);
    return product;
}

static Operator *cusparse_operator(Bench *bench, const Problem *problem, bool alg1) {
    Csr copy = copy_of_matrix(bench->device, problem);
    return cusparse_adopt(bench->device, &copy, &(OperatorOptions){.cusparse_alg1 = alg1});
}

static double seconds_then_destroy(Operator *op, const Problem *problem, const char *who, ResultRow *row) {
    const double seconds = checked_seconds(op, &problem->host, who, row);
    operator_destroy(op);
    return seconds;
}

double our_product_seconds(Bench *bench, Problem *problem, ResultRow *row) {
    if (!(problem->product_seconds > 0))
        problem->product_seconds =
            our_product(bench, problem, CGSOLVE_REORDER_AUTO, CGSOLVE_STORAGE_AUTO, row).seconds;
    return problem->product_seconds;
}

// Its time depends on where x lies, so it gets the best of several places.
static void time_cusparse(Bench *bench, Problem *problem, ResultRow *row) {
    for (int alg1 = 0; alg1 < 2; alg1++) {
        if (problem->cusparse_seconds[alg1] > 0)
            continue;
        Operator *op = cusparse_operator(bench, problem, alg1);
        const double moved = op ? time_with_vectors_moved(op, problem).least : NAN;
        problem->cusparse_seconds[alg1] =
            fmin(moved, seconds_then_destroy(op, problem, alg1 ? "cuSPARSE ALG1" : "cuSPARSE ALG2", row));
    }
}

Operator *fastest_cusparse(Bench *bench, Problem *problem, ResultRow *row) {
    time_cusparse(bench, problem, row);
    return cusparse_operator(bench, problem, problem->cusparse_seconds[1] < problem->cusparse_seconds[0]);
}

static double best_sell_seconds(Bench *bench, const Problem *problem, ResultRow *row) {
    double best = NAN;
    for (int slice_rows = 32; slice_rows <= 128 && !problem->host.is_complex; slice_rows *= 2)
        best = fmin(best, seconds_then_destroy(sell_create(bench->device, problem, slice_rows), problem,
                                               "cuSPARSE SELL", row));
    return best;
}

static void report_product(const Bench *bench, OurProduct product, ResultRow *row) {
    put_number(row, "sigma", product.layout.sigma);
    put_text(row, "layout", product.layout.description);
    put_number(row, "mb", product.bytes / 1e6);
    put_number(row, "us", product.seconds * MICRO);
    put_number(row, "over_floor", product.seconds * bench->bandwidth / product.bytes);
}

// cuSPARSE goes first, while the pool is whole.
void bench_spmv(Bench *bench, Problem *problem, ResultRow *row) {
    time_cusparse(bench, problem, row);
    const double *csr = problem->cusparse_seconds, sell = best_sell_seconds(bench, problem, row);
    const OurProduct ours = our_product(bench, problem, CGSOLVE_REORDER_AUTO, CGSOLVE_STORAGE_AUTO, row);
    const OurProduct full = ours.layout.one_triangle
                                ? our_product(bench, problem, CGSOLVE_REORDER_AUTO, CGSOLVE_STORAGE_FULL, row)
                                : ours;
    const OurProduct plain = full.layout.renumbered
                                 ? our_product(bench, problem, CGSOLVE_REORDER_OFF, CGSOLVE_STORAGE_FULL, row)
                                 : full;
    problem->product_seconds = ours.seconds;
    report_product(bench, ours, row);
    put_number(row, "full_us", full.seconds * MICRO);
    put_number(row, "plain_us", plain.seconds * MICRO);
    put_number(row, "alg1_us", csr[1] * MICRO);
    put_number(row, "alg2_us", csr[0] * MICRO);
    put_number(row, "sell_us", sell * MICRO);
    put_number(row, "vs_csr", fmin(csr[0], csr[1]) / ours.seconds);
    put_number(row, "full_vs_csr", fmin(csr[0], csr[1]) / full.seconds);
    put_number(row, "vs_sell", sell / ours.seconds);
}

void bench_sweep(Bench *bench, Problem *problem, ResultRow *row) {
    static const char *const codings[] = {"auto",      "plain",   "windows", "bands",
                                          "diagonals", "patches", "hubs"};
    const bool is_complex = problem->host.is_complex;
    bool first = true;
    for (Precision precision = PRECISION_DOUBLE;
         precision <= (is_complex ? PRECISION_DOUBLE : PRECISION_SINGLE); precision++) {
        for (const int *sigma = csr5_sigmas(bench->device, is_complex); *sigma && device_ok(bench->device);
             sigma++) {
            // Single precision is swept over sigma alone.
            const ColumnCoding last = precision == PRECISION_DOUBLE ? CODING_HUBS : CODING_AUTO;
            for (ColumnCoding coding = CODING_AUTO; coding <= last; coding++, first = false) {
                if (!first)
                    row = add_row(bench->results, row->table, problem->name, problem->groups);
                const OperatorOptions options = {
                    .precision = precision, .sigma = *sigma, .coding = coding, .node_size = 1};
                put_text(row, "precision", precision == PRECISION_DOUBLE ? "double" : "single");
                put_text(row, "coding", codings[coding]);
                Csr copy = copy_of_matrix(bench->device, problem);
                Operator *op = csr5_adopt(bench->device, &copy, &options);
                report_product(bench, measure_product(op, &problem->host, &(Renumbering){0}, row), row);
                operator_destroy(op);
            }
        }
    }
}

typedef struct {
    double renumber;
    ConversionSeconds tiling;
} Stages;

// A cold conversion finds the memory pool empty, and a warm one finds what the one before gave back.
static double conversion_seconds(Bench *bench, const Problem *problem, bool cold, Stages *stages) {
    cgsolve_options options;
    cgsolve_options_init(&options);
    Csr copy = copy_of_matrix(bench->device, problem);
    if (!device_ok(bench->device))
        return NAN;
    if (cold)
        device_trim(bench->device);
    HeldMatrix held =
        hold_matrix(bench->device, &copy, (HoldingRequest){&problem->facts, &options, stages != NULL, NULL});
    const double seconds = held.op ? held.seconds : NAN;
    if (held.op && stages)
        *stages = (Stages){held.renumber_seconds, held.op->csr5->conversion};
    held_matrix_free(bench->device, &held);
    return seconds;
}

static double median_conversion_seconds(Bench *bench, const Problem *problem, bool cold) {
    double seconds[MOST_REPEATS];
    const int repeats = repeats_for(bench, problem);
    for (int i = 0; i < repeats; i++)
        seconds[i] = conversion_seconds(bench, problem, cold, NULL);
    return median_of(seconds, repeats);
}

void bench_conversion(Bench *bench, Problem *problem, ResultRow *row) {
    const double product = our_product_seconds(bench, problem, row); // which also loads the kernels
    const double cold = median_conversion_seconds(bench, problem, true);
    const double warm = median_conversion_seconds(bench, problem, false);
    Stages stages = {NAN, {NAN, NAN, NAN, NAN}};
    conversion_seconds(bench, problem, false, &stages);
    put_number(row, "cold_us", cold * MICRO);
    put_number(row, "warm_us", warm * MICRO);
    put_number(row, "cold_products", cold / product);
    put_number(row, "warm_products", warm / product);
    put_number(row, "renumber", stages.renumber / product);
    put_number(row, "allocation", stages.tiling.allocation / product);
    put_number(row, "tile_ptr", stages.tiling.tile_ptr / product);
    put_number(row, "tile_desc", stages.tiling.tile_desc / product);
    put_number(row, "transpose", stages.tiling.transpose / product);
}
