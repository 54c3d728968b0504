// A row in one GPU thread's registers.
#pragma once

#include "runtime/ordered_sums.cuh"
#include "solver/methods/scalars.h"

// Rounding is spelt out, so that a row gets the same bits wherever the compiler has placed its step.
#ifdef COMPLEX_ENGINE
static __host__ __device__ __forceinline__ Complex multiply_add(Complex a, Complex x, Complex y) {
    return Complex(fma(a.re, x.re, fma(-a.im, x.im, y.re)), fma(a.re, x.im, fma(a.im, x.re, y.im)));
}

typedef Complex Pack, Coefficient;
#define PACK_FMA(a, x, y) multiply_add(a, x, y)
#define PACK_MULTIPLY(a, x) multiply_add(a, x, 0)
#define PACK_DOT(x, y, sign) multiply_add(Complex((x).re, (sign) * (x).im), y, 0)
#else
static __host__ __device__ __forceinline__ Real rounded_product(Real a, Real x) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Real) == sizeof(float))
        return __fmul_rn(a, x);
    else
        return __dmul_rn(a, x);
#else
    return fma(a, x, Real(-0.0));
#endif
}

typedef Real Pack, Coefficient;
#define PACK_FMA(a, x, y) fma(a, x, y)
#define PACK_MULTIPLY(a, x) rounded_product(a, x)
#endif
typedef Scalar PackSum;
#define PACK_WIDEN(x) (Scalar)(x)
#define ROW_FUNCTION PORTABLE
namespace { // a Row differs with Real
#include "solver/engines/row.h"
}

#define STEP(name) PORTABLE void name(Row *row)

typedef void Step(Row *);
typedef void ScalarFunction(State *);

template <ScalarFunction FUNCTION>
constexpr bool DOES_NOTHING = false;
template <>
[[maybe_unused]] constexpr bool DOES_NOTHING<no_scalars> = true;

// A step, then z = M^-1 r for a diagonal M unless Z is NO_VECTOR, then another step.
template <Step FIRST, VectorId Z, VectorId FROM, Step THEN>
struct Pass {
    static constexpr bool DIAGONAL = Z != NO_VECTOR;

    static __host__ __device__ __forceinline__ void run(Row *row, Pack inverse) {
        FIRST(row);
        if constexpr (DIAGONAL)
            apply_diagonal(row, Z, FROM, &inverse);
        THEN(row);
    }

    // Its masks, which fold to constants.
    static __host__ __device__ __forceinline__ Row touched() {
        Row blank = {};
        run(&blank, 0);
        return blank;
    }
};

template <ScalarFunction AFTER, bool IS_TAKEN = true>
struct Sum {
    static constexpr bool TAKEN = IS_TAKEN;
    static __device__ __forceinline__ void after(State *s) { AFTER(s); }
};

typedef Sum<no_scalars, false> NO_SUM;
#define SUM(after) Sum<after>

static __device__ __forceinline__ Row row_with_scalars(const State &s) {
    Row row = {};
#pragma unroll
    for (int c = 0; c < MAX_SCALARS; c++)
        row.scalar[c] = (Coefficient)get(&s, (ScalarId)c);
    row.unconjugated = !forms_are_real(&s);
    return row;
}
