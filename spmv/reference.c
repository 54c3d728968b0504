#include "spmv/reference.h"
#include "runtime/threads.h"

#include <float.h>
#include <math.h>

ReferenceRow reference_row(const Csr *a, int32_t row, Precision precision, const void *x) {
    ReferenceRow reference = {.terms = a->row_start[row + 1] - a->row_start[row]};
    for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
        const long double term = (long double)a->value[k] * load_real(x, precision, a->column[k]);
        reference.sum += term;
        reference.magnitude += fabsl(term);
    }
    return reference;
}

double error_over_bound(ReferenceRow reference, Precision precision, double value) {
    if (!isfinite(value))
        return INFINITY;
    const long double error = fabsl(value - reference.sum);
    if (error == 0)
        return 0;
    // A term is rounded when it is stored, when it is multiplied and at most once for each other term.
    const bool single = precision == PRECISION_SINGLE;
    const long double roundoff = precision_epsilon(precision) / 2;
    const long double underflow = single ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    const long double terms = (long double)reference.terms;
    return (double)(error / ((terms + 2) * roundoff * reference.magnitude + 2 * terms * underflow +
                             reference.allowance));
}

static void merge_verdict(ProductVerdict *into, ProductVerdict part) {
    into->wrong_rows += part.wrong_rows;
    if (part.worst_error > into->worst_error ||
        (part.worst_error == into->worst_error && part.worst_row < into->worst_row)) {
        into->worst_error = part.worst_error;
        into->worst_row = part.worst_row;
    }
}

ProductVerdict judge_product(const Csr *a, Precision precision, const void *x, const void *y,
                             double allowance, int threads) {
    ProductVerdict verdict = {0};
#pragma omp parallel num_threads(threads_granted(threads, 4 * a->nnz))
    {
        ProductVerdict own = {0};
#pragma omp for schedule(dynamic, 4096) nowait
        for (int32_t row = 0; row < a->rows; row++) {
            ReferenceRow reference = reference_row(a, row, precision, x);
            reference.allowance = allowance;
            const double error = error_over_bound(reference, precision, load_real(y, precision, row));
            merge_verdict(&own, (ProductVerdict){!(error <= 1), row, error});
        }
#pragma omp critical(judge_product)
        merge_verdict(&verdict, own);
    }
    return verdict;
}
