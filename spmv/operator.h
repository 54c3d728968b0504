// A matrix that is ready for products on a device: CSR5, cuSPARSE's CSR for comparison, one rank's rows as
// either, or a caller's function (matrix_free.h).
#pragma once

#include "matrices/csr.h"
#include "spmv/compensated.h"

BEGIN_C

// Learns where the parts of a product between ranks end: before the last, which the caller times itself.
typedef struct ProductClock {
    void (*end_part)(struct ProductClock *clock, bool of_halo);
} ProductClock;

// y = add + scale .* (alpha A x + beta z), with the sums that a Krylov method wants from it.
// Vectors are on the device, in the operator's precision. y is never read; it may be z or add, but not x.
typedef struct {
    double alpha, beta;
    const void *x;
    const void *z; // not read when beta is 0
    void *y;
    // The rest is optional.
    const void *scale, *add;
    const void *dot_with; // with `sums`: sums[0] = dot_with . y and sums[1] = y . y, both summed in double
    double *sums;         // on the device. Complex sums are two pairs, and conjugate their first vector.
    const int *skip;      // on the device: where it is not 0, y need not be formed
    bool dot_only;        // y . y may be left wrong
    bool unconjugated;    // sums[0] doesn't conjugate dot_with
    ProductClock *clock;
} Product;

// How a CSR5 tile stores its columns on the GPU.
typedef enum {
    CODING_AUTO,
    CODING_PLAIN,     // 32 bits
    CODING_WINDOWS,   // 16 bits: one of 16 windows of 4096 columns, and a place in it
    CODING_BANDS,     // 8 bits: one of 16 bands of 16 diagonals, and a place in it
    CODING_DIAGONALS, // 4 bits: one of 16 diagonals
    CODING_PATCHES,   // 8 bits: one of 32 patches of 8 columns, whose x is copied to shared memory
    CODING_HUBS,      // 32 bits, with the busiest columns' x held in shared memory
} ColumnCoding;

// When an exactly symmetric matrix in double is held as one triangle, on a GPU.
typedef enum { TRIANGLE_NEVER, TRIANGLE_WHERE_IT_PAYS, TRIANGLE_WHERE_POSSIBLE } TriangleChoice;

// All zeros gives the defaults.
typedef struct {
    Precision precision; // of a real matrix; a complex one is always held as PRECISION_COMPLEX
    int node_size;       // 0 takes node tiles where they pay, and 1 never does
    TriangleChoice triangle;
    int scale_exponent;         // the operator is 2^scale_exponent A, which keeps single precision in range
    int sigma;                  // 0 chooses it from the matrix
    ColumnCoding coding;        // tiles that don't fit it stay plain
    int width_bits;             // for operator_for_columns()
    bool timed;                 // measure the stages of the conversion
    bool cusparse;              // for operator_adopt()
    bool cusparse_alg1;         // instead of ALG2. It may be faster, but its bits can change from run to run.
    bool cusparse_wide_indices; // 64 bits even where 32 would do
    struct Halo *halo;          // of the columns, where these are one rank's rows; it outlives the operator
} OperatorOptions;

typedef struct {
    double allocation, tile_ptr, tile_desc, transpose; // `transpose` includes coding the columns
} ConversionSeconds;

// How a CSR5 operator is laid out, and what that took.
typedef struct {
    int omega, sigma;
    int node_size; // a tile's entry is a block of so many rows and columns
    bool one_triangle;
    char layout[96]; // in words, such as "8-bit columns, 64-bit values"
    ConversionSeconds conversion;
} Csr5Statistics;

typedef struct Operator Operator;

// What an operator that holds its entries can do besides. The functions below describe each.
typedef struct {
    void (*residual)(Operator *a, Residual residual);
    double (*set_values)(Operator *a, const double *values, double *diagonal);
    void (*diagonal)(Operator *a, double *diagonal);
    void (*export_csr)(Operator *a, Csr *csr); // into arrays that exist
} EntryAccess;

// The first member of each implementation's own struct.
struct Operator {
    Device *device;
    int32_t rows, columns;
    Precision precision;
    int scale_exponent;
    int width_bits; // its vectors have 2 to this power columns; see columns/columns.h
    void (*apply)(Operator *a, const Product *product);
    void (*destroy)(Operator *a);
    // An `apply` that knows only y = alpha A x + beta z gives room for a y, and the rest is done for it.
    void *unfinished_y;

    // Optional.
    const EntryAccess *entries;
    const Csr5Statistics *csr5;
    int64_t nnz;
    double bytes_read;        // of the matrix, by one product
    double fixed_point_error; // over x's largest magnitude: what a row of a product may lose besides rounding
    int revision;             // grows whenever a captured product becomes invalid
    bool calls_back; // a product runs the caller's code, so it heeds `skip`, may wait, and can't be captured

    // Of one rank's rows, and otherwise NULL. Products and residuals are then collective, and x has only the
    // rank's own entries, though `columns` counts the ghosts too.
    struct Halo *halo;
    Operator *local; // without the ghosts' columns
};

// The arrays of `a` are on the device and stay the caller's. NULL on failure.
Operator *csr5_create(Device *device, const Csr *a, const OperatorOptions *options);

// The same, but `a` comes from csr_device_alloc_like() and is used up, even on failure: less memory and time.
Operator *csr5_adopt(Device *device, Csr *a, const OperatorOptions *options);

// GPU only. Uses up `a` as csr5_adopt() does.
Operator *cusparse_adopt(Device *device, Csr *a, const OperatorOptions *options);

// csr5_adopt() or cusparse_adopt(), as the options say.
Operator *operator_adopt(Device *device, Csr *a, const OperatorOptions *options);

// The size of the dense blocks that `a`, which is on the device, is best cut into: 2, 3, 4 or 6, or else 1.
int csr5_node_size(Device *device, const Csr *a);

// The values of sigma that this device's CSR5 supports, ending in 0.
const int *csr5_sigmas(const Device *device, bool is_complex);

// Queued on the stream. It allocates nothing, can be captured, and gives the same bits every time. Products
// with one operator share scratch space, so they must not overlap. Returns whether it took the sums too.
bool operator_multiply(Operator *a, const Product *product);

// What a product moves: the matrix, x, and so many other vectors.
static inline double operator_product_bytes(const Operator *a, int row_vectors) {
    return a->bytes_read + (double)(precision_bytes(a->precision) << a->width_bits) *
                               (a->columns + (double)row_vectors * a->rows);
}

// The next four fail where the operator has no entries. A complex one takes and gives pairs of doubles.

// r = b - Ax with compensated sums, unless the operator is in single. It is queued as a product is, and
// allocates nothing. r is an array of its own.
void operator_residual(Operator *a, Residual residual);

// Replaces the values by `values` (on the device, in CSR order), and fills `diagonal` on the way unless it is
// NULL. Waits, and returns the largest magnitude among those doubles: infinity if one isn't finite.
double operator_set_values(Operator *a, const double *values, double *diagonal);

// Writes the operator's `rows` diagonal entries to the device, with 0 for an absent one.
void operator_diagonal(Operator *a, double *diagonal);

// Rebuilds the operator as CSR on the device, for csr_device_free(). The values are scaled and rounded as
// the operator holds them.
bool operator_export_csr(Operator *a, Csr *csr);

void operator_destroy(Operator *a);

// For implementations: times the stages of a conversion, if the options ask for it.
typedef struct {
    Device *device;
    bool timed;
    double lap_start;
} StageClock;

StageClock start_stage_clock(Device *device, const OperatorOptions *options);
void end_stage_in(StageClock *clock, double *stage); // adds to `stage`

// For implementations: the members that follow from the matrix and the options.
Operator operator_base(Device *device, const Csr *a, const OperatorOptions *options);

END_C
