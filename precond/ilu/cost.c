#include "precond/ilu/cost.h"

#include <math.h>

#include "precond/ilu/elimination.h"

// Seconds on one core of a server.
static const double MULTIPLICATION = 1.5e-9;        // in an incomplete elimination
static const double PANEL_MULTIPLICATION = 0.12e-9; // in a complete one
static const double PANEL_ENTRY_STORED = 10e-9;
static const double ANALYSIS_PER_ENTRY = 130e-9, ORDERING_VISIT = 20e-9;
static const double HOST_ENTRY = 0.8e-9, HOST_PANEL_ENTRY = 0.6e-9, HOST_ROW = 12e-9; // in a substitution

// A vector's way from a GPU to pinned memory and back.
static const double ROUND_TRIP = 30e-6, TRANSFER_PER_ROW = 2 * 8 / 20e9;

// cuSPARSE's SpSV. On an H100, af23560's factors have 2 million entries in 6,191 levels, and take 8 ms.
static const double CUSPARSE_LEVEL = 1.28e-6, CUSPARSE_LAUNCHES = 40e-6;
static const double CUSPARSE_SHARE_OF_BANDWIDTH = 0.15;
static const double CUSPARSE_START = 0.15, CUSPARSE_ANALYSIS_PER_ENTRY = 3e-9; // the latter with the upload

// Effort 0 on a typical matrix, for each of its entries.
static const double TYPICAL_FILL = 3, TYPICAL_WORK = 150, TYPICAL_VISITS = 4;

static const double BUDGET_PER_ENTRY = 3000, BUDGET_FOR_FREE = 5e8;

// A complex value has twice the bytes, which bound a substitution. Only dense panels feel that its product is
// four real ones.
static double parts_of(bool is_complex) {
    return is_complex ? 2 : 1;
}

static double typical_work(double size, bool is_complex) {
    return (double)elimination_cost((int64_t)(TYPICAL_WORK * size), 0, 0, is_complex);
}

static double typical_iterations(double rows) {
    return 30 + sqrt(rows) / 8;
}

double host_apply_seconds(const Device *device, FactorCounts counts) {
    const double parts = parts_of(counts.is_complex), entries = parts * counts.entries,
                 rows = parts * counts.rows;
    const double transfers = device->is_gpu ? ROUND_TRIP + TRANSFER_PER_ROW * rows : 0;
    return (counts.dense_panels ? HOST_PANEL_ENTRY : HOST_ENTRY) * entries + HOST_ROW * rows + transfers;
}

double cusparse_apply_seconds(const Device *device, FactorCounts counts) {
    const double bandwidth = CUSPARSE_SHARE_OF_BANDWIDTH * fmax(device->gpu.peak_bandwidth, 1e11);
    return CUSPARSE_LAUNCHES + CUSPARSE_LEVEL * counts.levels +
           (4 + 8 * parts_of(counts.is_complex)) * counts.entries / bandwidth;
}

bool cusparse_pays(const Device *device, FactorCounts counts) {
    const double saved = host_apply_seconds(device, counts) - cusparse_apply_seconds(device, counts);
    return device->is_gpu && saved * typical_iterations(counts.rows) >
                                 CUSPARSE_START + CUSPARSE_ANALYSIS_PER_ENTRY * counts.entries;
}

double complete_work(double multiplications, double entries, bool is_complex) {
    const double parts = parts_of(is_complex);
    return parts * (PANEL_MULTIPLICATION * parts * multiplications + PANEL_ENTRY_STORED * entries) /
           MULTIPLICATION;
}

double analysis_seconds(double size, double visits) {
    return ANALYSIS_PER_ENTRY * size + ORDERING_VISIT * visits;
}

double factorisation_work_seconds(double work) {
    return MULTIPLICATION * work;
}

FactorisationCost factorisation_guess(const Device *device, int64_t rows, int64_t nnz, bool is_complex) {
    const double size = (double)(nnz + rows);
    const FactorCounts counts = {(double)rows, TYPICAL_FILL * size, 10 * sqrt((double)rows), false,
                                 is_complex};
    return (FactorisationCost){analysis_seconds(size, TYPICAL_VISITS * size) +
                                   factorisation_work_seconds(typical_work(size, is_complex)),
                               cusparse_pays(device, counts) ? cusparse_apply_seconds(device, counts)
                                                             : host_apply_seconds(device, counts)};
}

double least_effort_work(const Device *device, int64_t rows, int64_t nnz, bool is_complex) {
    // On the CPU, the product and the method's own vectors about double an iteration.
    const double iteration =
        (device->is_gpu ? 1 : 2) * factorisation_guess(device, rows, nnz, is_complex).apply_seconds;
    return typical_work((double)(nnz + rows), is_complex) +
           typical_iterations((double)rows) * iteration / MULTIPLICATION;
}

int64_t factorisation_budget(int64_t rows, int64_t nnz) {
    return (int64_t)(BUDGET_PER_ENTRY * (double)(nnz + rows) + BUDGET_FOR_FREE);
}

double factorisation_counting_seconds(int64_t rows, int64_t nnz) {
    return analysis_seconds((double)(nnz + rows), TYPICAL_VISITS * (double)(nnz + rows));
}
