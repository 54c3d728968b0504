// Compressed sparse rows, on the host or on a device.
#pragma once

#include "runtime/complex_number.h"
#include "runtime/device.h"

BEGIN_C

#define MAX_DIMENSION INT64_C(2147483646) // so that rows + 1 fits 32 bits

// Within a row the columns increase strictly.
typedef struct {
    int32_t rows, columns;
    int64_t nnz;
    int64_t *row_start; // rows + 1
    int32_t *column;
    double *value;
    bool is_complex; // each entry then has two values: its real part, and its imaginary part
} Csr;

PORTABLE Precision csr_precision(const Csr *a) {
    return a->is_complex ? PRECISION_COMPLEX : PRECISION_DOUBLE;
}

// The doubles in `value`.
PORTABLE int64_t csr_value_count(const Csr *a) {
    return a->nnz * precision_parts(csr_precision(a));
}

PORTABLE Complex csr_value(const Csr *a, int64_t entry) {
    return load_scalar(a->value, csr_precision(a), entry);
}

// On a device, `column` and `value` have room for this many more entries, so that tiles can be formed in
// place.
enum { CSR_PADDING = 640 };

// Host arrays, uninitialised. On failure `a` is left zeroed, and freeing a zeroed Csr is harmless.
bool csr_alloc(Csr *a, int32_t rows, int32_t columns, int64_t nnz, Error *error);
bool csr_alloc_like(Csr *a, Csr shape, Error *error); // with the sizes and `is_complex` of `shape`
void csr_free(Csr *a);

// The same for device arrays.
bool csr_device_alloc_like(Device *device, Csr *a, Csr shape);
void csr_device_free(Device *device, Csr *a);

// For a pattern whose rows are measured before they are filled. The second call uses up `lengths`. It returns
// false, and leaves the pattern zeroed, on failure or for more than `most_entries`.
int64_t *row_lengths_alloc(Device *device, int32_t rows);
bool pattern_from_row_lengths(Device *device, int64_t *lengths, int32_t rows, int32_t columns,
                              int64_t most_entries, Csr *pattern);

// Each allocates its result.
bool csr_upload(Device *device, const Csr *host, Csr *on_device);
bool csr_download(Device *device, const Csr *on_device, Csr *host);

// The same without the values. `host` is for csr_free(), whatever the outcome.
bool download_pattern(Device *device, const Csr *a, Csr *host);

END_C
