// Host arrays of values that are real or complex. A complex one is two doubles, its real part first.
#pragma once

#include "runtime/complex_number.h"

// The doubles in one value.
static inline int64_t value_parts(bool is_complex) {
    return is_complex ? 2 : 1;
}

static inline size_t value_bytes(bool is_complex) {
    return (size_t)value_parts(is_complex) * sizeof(double);
}

static inline Complex get_value(const double *values, bool is_complex, int64_t k) {
    return is_complex ? complex_of(values[2 * k], values[2 * k + 1]) : complex_of(values[k], 0);
}

// A real array takes the real part.
static inline void set_value(double *values, bool is_complex, int64_t k, Complex value) {
    values[value_parts(is_complex) * k] = real_part(value);
    if (is_complex)
        values[2 * k + 1] = imaginary_part(value);
}

bool has_imaginary_part(const double *pairs, int64_t count);

// Keeps the real parts of an allocated array, and gives back the rest of its memory.
void drop_imaginary_parts(double **pairs, int64_t count);
