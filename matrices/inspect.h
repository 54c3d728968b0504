// What a solver needs to know about a matrix before it chooses a method.
#pragma once

#include <math.h>

#include "matrices/halo.h"

BEGIN_C

// A boundary row's other entries sum to at most this share of its diagonal.
#define BOUNDARY_COUPLING 1e-3

// Boundary rows are settled first where the right-hand side that they leave to the rest is below this share
// of b.
#define HIDDEN_SHARE 1e-3

// The rows of a penalised boundary lie within PENALTY_SPREAD of the largest entry, and all others below
// PENALTY_GAP of it.
#define PENALTY_SPREAD 0x1p-13
#define PENALTY_GAP 0x1p-20

enum {
    ROW_POSITIVE = 1, // its diagonal
    ROW_NEGATIVE = 2,
    ROW_DOMINANT = 4,
    ROW_EMPTY = 8,
    // It imposes a value as finite-element codes do: by a diagonal that dwarfs the rest of the row, or by a
    // boundary mass matrix that dwarfs the other rows.
    ROW_BOUNDARY = 16,
    ROW_ISOLATED = 32,  // it has no other value than its diagonal
    ROW_BALANCED = 64,  // its sum is small beside its diagonal, as in the interior of a mesh
    ROW_ZERO_SUM = 128, // up to rounding
};

// Arrays on the device, with an entry for each row.
typedef struct {
    uint8_t *traits;
    double *largest; // magnitude
} RowFacts;

// Rows and columns count from 0, and -1 stands for none.
typedef struct {
    int64_t rows, nnz;
    bool is_complex, has_imaginary_parts; // real values are held as complex ones where the vectors are
    bool symmetric;                       // square, and equal to its conjugate transpose up to rounding
    // The same up to the digits that single precision or a print keeps, and but for its isolated rows.
    bool nearly_symmetric;
    bool unconjugated; // those two speak of the plain transpose, which a complex matrix is nearer to
    int64_t unequal_row, unequal_column;        // the first entry that keeps it from being so
    double unequal_value[2], unequal_mirror[2]; // real and imaginary parts
    int64_t plain_row, plain_column; // likewise for the plain transpose, if a complex matrix is near neither
    // An absent entry counts as zero. A complex one has the sign of its first part that isn't zero.
    int64_t positive_diagonals, negative_diagonals, zero_diagonals;
    int64_t first_zero_diagonal;
    int64_t dominant_rows; // |a_ii| is at least the sum of the row's other magnitudes, up to rounding
    int64_t empty_rows;    // no entry but zeros
    int64_t first_empty_row;
    int64_t balanced_rows, zero_sum_rows;   // those with ROW_BALANCED, and with ROW_ZERO_SUM
    int64_t longest_row, longest_column;    // in stored entries
    double largest_magnitude, smallest_row; // the least of the rows' largest magnitudes, but for empty rows
    int64_t boundary_rows;                  // those with ROW_BOUNDARY
    int64_t positive_isolated, negative_isolated;
    bool isolated_rows_are_read; // by other rows, with no mirror image
} CsrFacts;

// Whether mirror entries differ by at most one unit of their sixth digit, or by what single precision loses
// of terms as large as the smaller of their rows.
PORTABLE bool nearly_equal(Complex entry, Complex mirror, double smaller_row) {
    const double larger = fmax(magnitude_of(entry), magnitude_of(mirror));
    return magnitude_of(entry - mirror) <= fmax(1.1e-5 * larger, 1e-6 * smaller_row);
}

// For a real matrix, that is nearly symmetric.
static inline bool is_nearly_hermitian(const CsrFacts *facts) {
    return facts->nearly_symmetric && !facts->unconjugated;
}

// As that of a definite or semidefinite matrix is. Empty rows, such as a graph's lone nodes, don't count.
static inline bool diagonal_is_one_signed(const CsrFacts *facts) {
    return (facts->positive_diagonals == 0 || facts->negative_diagonals == 0) &&
           facts->zero_diagonals == facts->empty_rows;
}

static inline bool diagonal_is_mostly_negative(const CsrFacts *facts) {
    return facts->negative_diagonals > facts->positive_diagonals;
}

// So widely that a norm says little about the small ones.
static inline bool rows_differ_widely(const CsrFacts *facts) {
    return facts->smallest_row < 0x1p-20 * facts->largest_magnitude;
}

// Whether settling the isolated rows, so that no other row reads them, alone makes the matrix fit for CG or
// MINRES.
bool isolated_rows_spoil_symmetry(const CsrFacts *facts);

// As the methods meet the matrix, with or without that settling.
CsrFacts facts_for_methods(const CsrFacts *facts, bool settled);

// The arrays of `a` are on the device. The facts are the same on every device and for any thread count.
bool csr_inspect(Device *device, const Csr *a, CsrFacts *facts);

// The same, but the caller gets the rows' own facts too, and frees them whatever the outcome.
// With a halo, `a` is one rank's rows of a square matrix and the call is collective. The facts are then the
// whole matrix's, in global numbers, and those of the rows go on through the ghosts. `rows` may be NULL.
bool csr_inspect_rows(Device *device, const Csr *a, const Halo *halo, CsrFacts *facts, RowFacts *rows);

END_C
