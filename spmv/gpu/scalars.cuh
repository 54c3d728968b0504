// What the kernels need of an entry of a vector, which is a float, a double or a Complex.
#pragma once

#include "runtime/complex_number.h"
#include "runtime/relay.cuh"

template <typename Scalar>
constexpr bool IS_COMPLEX_TYPE = std::is_same_v<Scalar, Complex>;

// The real numbers in one.
template <typename Scalar>
constexpr int PART_COUNT = IS_COMPLEX_TYPE<Scalar> ? 2 : 1;

template <typename Scalar>
using PartOf = std::conditional_t<IS_COMPLEX_TYPE<Scalar>, double, Scalar>;

// The type of its sums, and of the values that it is made from.
template <typename Scalar>
using Widened = std::conditional_t<IS_COMPLEX_TYPE<Scalar>, Complex, double>;

// Calls `each(part, index)` for each real number in `value`.
template <typename Scalar, typename Action>
static __device__ __forceinline__ void for_parts(Scalar &value, Action each) {
    if constexpr (IS_COMPLEX_TYPE<Scalar>) {
        each(value.re, 0);
        each(value.im, 1);
    } else {
        each(value, 0);
    }
}

static __device__ __forceinline__ Complex complex_from_words(int4 words) {
    return {__hiloint2double(words.y, words.x), __hiloint2double(words.w, words.z)};
}

template <typename Scalar>
static __device__ __forceinline__ Scalar load_read_only(const Scalar *from) {
    if constexpr (IS_COMPLEX_TYPE<Scalar>)
        return complex_from_words(__ldg((const int4 *)from));
    else
        return __ldg(from);
}

template <typename Scalar>
static __device__ __forceinline__ Scalar load_streaming(const Scalar *from) {
    if constexpr (IS_COMPLEX_TYPE<Scalar>)
        return complex_from_words(__ldcs((const int4 *)from));
    else
        return __ldcs(from);
}

// In this order, every multiplication fuses with an addition.
template <typename Scalar>
static __device__ __forceinline__ void add_product(Scalar &sum, Scalar a, Scalar b) {
    if constexpr (IS_COMPLEX_TYPE<Scalar>)
        sum = {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
    else
        sum += a * b;
}
