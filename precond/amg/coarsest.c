// Elimination with complete pivoting gives E A F = D, and the inverse is F D^-1 E. Pivot k is the energy of
// row k of E against column k of F, so their lengths tell how much rounding it holds, and whether it is
// really 0.
#include "precond/amg/coarsest.h"

#include <math.h>
#include <stdlib.h>

#include "runtime/memory.h"

// Square arrays are stored by rows. E and F' are unit lower triangular in the pivots' order.
typedef struct {
    int64_t n;
    double *a, *e, *f_transposed;
    double scale[LARGEST_INVERTED_ON_RANKS]; // gives each row a mass of 1
    double pivot[LARGEST_INVERTED_ON_RANKS];
    int64_t row[LARGEST_INVERTED_ON_RANKS], column[LARGEST_INVERTED_ON_RANKS]; // of each pivot, in the matrix
} DenseFactors;

static void swap_strided(double *x, double *y, int64_t count, int64_t stride) {
    for (int64_t k = 0; k < count * stride; k += stride) {
        const double kept = x[k];
        x[k] = y[k];
        y[k] = kept;
    }
}

static void swap_indices(int64_t *indices, int64_t i, int64_t j) {
    const int64_t kept = indices[i];
    indices[i] = indices[j];
    indices[j] = kept;
}

static void add_multiple(double *restrict y, double factor, const double *restrict x, int64_t count) {
#pragma omp simd
    for (int64_t k = 0; k < count; k++)
        y[k] += factor * x[k];
}

static double length_of(const double *x, int64_t count) {
    double sum = 0;
    for (int64_t k = 0; k < count; k++)
        sum += x[k] * x[k];
    return sqrt(sum);
}

static void load_matrix(DenseFactors *s, const Csr *a) {
    const int64_t n = s->n;
    for (int64_t i = 0; i < n; i++)
        s->scale[i] = s->scale[i] > 0 ? 1 / sqrt(s->scale[i]) : 1;
    for (int64_t i = 0; i < n; i++) {
        s->row[i] = s->column[i] = i;
        s->e[i * n + i] = s->f_transposed[i * n + i] = 1;
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++)
            s->a[i * n + a->column[k]] = a->value[k] * s->scale[i] * s->scale[a->column[k]];
    }
}

static void bring_pivot_forward(DenseFactors *s, int64_t k, bool on_diagonal) {
    const int64_t n = s->n;
    int64_t best = k * n + k;
    double largest = 0;
    for (int64_t i = k; i < n; i++) {
        const int64_t end = i * n + (on_diagonal ? i + 1 : n);
        for (int64_t at = i * n + (on_diagonal ? i : k); at < end; at++) {
            if (fabs(s->a[at]) > largest) {
                largest = fabs(s->a[at]);
                best = at;
            }
        }
    }
    const int64_t row = best / n;
    const int64_t column = best % n;
    swap_strided(&s->a[k * n], &s->a[row * n], n, 1);
    swap_strided(&s->e[k * n], &s->e[row * n], k, 1);
    swap_indices(s->row, k, row);
    swap_strided(&s->a[k], &s->a[column], n, n);
    swap_strided(&s->f_transposed[k * n], &s->f_transposed[column * n], k, 1);
    swap_indices(s->column, k, column);
}

static void eliminate(DenseFactors *s, const LevelMatrix *matrix) {
    const int64_t n = s->n;
    for (int64_t k = 0; k < n; k++) {
        bring_pivot_forward(s, k, matrix->definite);
        const double mass = length_of(&s->e[k * n], k + 1) * length_of(&s->f_transposed[k * n], k + 1);
        // A null vector gets the weight of a smoothing step. Dividing by noise would swamp the correction.
        const double pivot =
            fabs(s->a[k * n + k]) > matrix->rounding * mass ? s->a[k * n + k] : matrix->sign * mass;
        s->pivot[k] = matrix->definite ? copysign(pivot, matrix->sign) : pivot;
        for (int64_t i = k + 1; i < n; i++) {
            const double factor = -s->a[i * n + k] / pivot;
            add_multiple(&s->a[i * n + k + 1], factor, &s->a[k * n + k + 1], n - k - 1);
            add_multiple(&s->e[i * n], factor, &s->e[k * n], k + 1);
            add_multiple(&s->f_transposed[i * n], matrix->definite ? factor : -s->a[k * n + i] / pivot,
                         &s->f_transposed[k * n], k + 1);
        }
    }
}

static void store_inverse(const DenseFactors *s, double *inverse) {
    const int64_t n = s->n;
    for (int64_t i = 0; i < n; i++) {
        double sum[LARGEST_INVERTED_ON_RANKS] = {0};
        for (int64_t k = i; k < n; k++)
            add_multiple(sum, s->f_transposed[k * n + i] / s->pivot[k], &s->e[k * n], k + 1);
        for (int64_t j = 0; j < n; j++)
            inverse[s->row[j] * n + s->column[i]] = sum[j] * s->scale[s->column[i]] * s->scale[s->row[j]];
    }
}

void coarsest_inverse(Device *device, const LevelMatrix *a, double *inverse) {
    const int32_t rows = a->csr.rows;
    const int64_t entries = (int64_t)rows * rows;
    DenseFactors s = {.n = rows};
    Csr matrix = {0};
    double *squares = host_zeroed(&device->error, 3 * entries, sizeof *squares);
    if (squares && csr_download(device, &a->csr, &matrix) &&
        device_download(device, s.scale, a->mass, (size_t)rows * sizeof(double))) {
        s.a = squares;
        s.e = squares + entries;
        s.f_transposed = squares + 2 * entries;
        load_matrix(&s, &matrix);
        eliminate(&s, a);
        store_inverse(&s, s.a);
        device_upload(device, inverse, s.a, (size_t)entries * sizeof *inverse);
    }
    csr_free(&matrix);
    free(squares);
}
