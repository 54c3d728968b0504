#include "spmv/reference.h"
#include "runtime/threads.h"

#include <float.h>
#include <math.h>

void add_reference_term(ReferenceRow *row, long double term) {
    row->sum += term;
    row->magnitude += fabsl(term);
    row->terms++;
}

ReferenceRow reference_row(const Csr *a, int64_t i, Precision precision, const void *x) {
    const int64_t row = a->is_complex ? i / 2 : i;
    ReferenceRow reference = {0};
    for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
        const Complex value = csr_value(a, k), factor = load_scalar(x, precision, a->column[k]);
        const bool imaginary = a->is_complex && i % 2;
        add_reference_term(&reference, (long double)real_part(value) *
                                           (imaginary ? imaginary_part(factor) : real_part(factor)));
        if (a->is_complex)
            add_reference_term(&reference, (long double)imaginary_part(value) *
                                               (imaginary ? real_part(factor) : -imaginary_part(factor)));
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
    const int parts = precision_parts(precision);
    ProductVerdict verdict = {0};
#pragma omp parallel num_threads(threads_granted(threads, 4 * a->nnz))
    {
        ProductVerdict own = {0};
#pragma omp for schedule(dynamic, 4096) nowait
        for (int32_t row = 0; row < a->rows; row++) {
            double error = 0;
            for (int64_t i = (int64_t)row * parts; i < (row + INT64_C(1)) * parts; i++) {
                ReferenceRow reference = reference_row(a, i, precision, x);
                reference.allowance = allowance;
                const double of_part = error_over_bound(reference, precision, load_real(y, precision, i));
                error = isnan(error) || of_part < error ? error : of_part;
            }
            merge_verdict(&own, (ProductVerdict){!(error <= 1), row, error});
        }
#pragma omp critical(judge_product)
        merge_verdict(&verdict, own);
    }
    return verdict;
}
