// Spellings for code that both the C compiler and nvcc compile.
#pragma once

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define BEGIN_C extern "C" {
#define END_C }
#else
#define BEGIN_C
#define END_C
#endif

// A function that is inlined into host code and kernels alike.
#ifdef __CUDACC__
#define PORTABLE static __host__ __device__ __forceinline__
#else
#define PORTABLE static inline __attribute__((always_inline, unused))
#endif

// Before a short loop whose count is a constant once it is inlined.
#ifdef __CUDACC__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 36")
#endif

// Keeps the rare branch out of line, where a short kernel would notice the jump over it.
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

// The type of a vector's entries. As in the BLAS, complex numbers count as a precision: pairs of doubles.
typedef enum { PRECISION_DOUBLE, PRECISION_SINGLE, PRECISION_COMPLEX } Precision;

// The real numbers in one entry.
PORTABLE int precision_parts(Precision precision) {
    return precision == PRECISION_COMPLEX ? 2 : 1;
}

// That in which its sums are taken, and its values are given.
PORTABLE Precision full_precision(Precision precision) {
    return precision == PRECISION_SINGLE ? PRECISION_DOUBLE : precision;
}

PORTABLE size_t precision_bytes(Precision precision) {
    return precision == PRECISION_SINGLE ? sizeof(float)
                                         : sizeof(double) * (size_t)precision_parts(precision);
}

PORTABLE double precision_epsilon(Precision precision) {
    return precision == PRECISION_SINGLE ? FLT_EPSILON : DBL_EPSILON;
}

// The largest power of two.
PORTABLE double precision_largest(Precision precision) {
    return precision == PRECISION_SINGLE ? 0x1p127 : 0x1p1023;
}

PORTABLE int64_t divide_up(int64_t count, int64_t group) {
    return (count + group - 1) / group;
}

PORTABLE int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

PORTABLE int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

// Element i of a vector whose precision is known only at run time. In a complex one, i counts the parts.
PORTABLE double load_real(const void *vector, Precision precision, int64_t i) {
    return precision == PRECISION_SINGLE ? (double)((const float *)vector)[i] : ((const double *)vector)[i];
}

PORTABLE void store_real(void *vector, Precision precision, int64_t i, double value) {
    if (precision == PRECISION_SINGLE)
        ((float *)vector)[i] = (float)value;
    else
        ((double *)vector)[i] = value;
}
