// Complex numbers in double, for code that both the C compiler and nvcc compile.
//
// The operators +, - and == work on them, and so does * with a real number. The words below take a double or
// a Complex, so one text serves both, and on doubles each is the plain operation. Their rounding is spelt
// out, where C's own * and / would leave it to the compiler.
#pragma once

#include <math.h>

#include "runtime/portable.h"

#ifdef __cplusplus
#include <type_traits>

#ifdef __CUDACC__
#define COMPLEX_MEMBER __host__ __device__ __forceinline__
#else
#define COMPLEX_MEMBER inline
#endif

struct alignas(16) Complex {
    double re, im;

    Complex() = default;
    COMPLEX_MEMBER constexpr Complex(double real, double imaginary = 0) : re(real), im(imaginary) {}
    COMPLEX_MEMBER Complex &operator+=(Complex z) { return *this = Complex(re + z.re, im + z.im); }
    COMPLEX_MEMBER Complex &operator-=(Complex z) { return *this = Complex(re - z.re, im - z.im); }
    COMPLEX_MEMBER Complex &operator*=(double a) { return *this = Complex(re * a, im * a); }
    COMPLEX_MEMBER Complex operator-() const { return Complex(-re, -im); }
    friend COMPLEX_MEMBER Complex operator+(Complex a, Complex b) { return a += b; }
    friend COMPLEX_MEMBER Complex operator-(Complex a, Complex b) { return a -= b; }
    friend COMPLEX_MEMBER Complex operator*(double a, Complex z) { return z *= a; }
    friend COMPLEX_MEMBER Complex operator*(Complex z, double a) { return z *= a; }
    friend COMPLEX_MEMBER Complex operator/(Complex z, double a) { return Complex(z.re / a, z.im / a); }
    friend COMPLEX_MEMBER bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
    friend COMPLEX_MEMBER bool operator!=(Complex a, Complex b) { return !(a == b); }
};

PORTABLE Complex complex_of(double re, double im) {
    return Complex(re, im);
}

PORTABLE double real_part(Complex z) {
    return z.re;
}

PORTABLE double imaginary_part(Complex z) {
    return z.im;
}

#else

typedef double _Complex Complex;

PORTABLE Complex complex_of(double re, double im) {
    return __builtin_complex(re, im);
}

PORTABLE double real_part(Complex z) {
    return __real__ z;
}

PORTABLE double imaginary_part(Complex z) {
    return __imag__ z;
}

#endif

// Part 0 is the real one.
PORTABLE double part_of(Complex z, int part) {
    return part ? imaginary_part(z) : real_part(z);
}

PORTABLE Complex complex_conjugate(Complex z) {
    return complex_of(real_part(z), -imaginary_part(z));
}

PORTABLE Complex complex_product(Complex a, Complex b) {
    return complex_of(real_part(a) * real_part(b) - imaginary_part(a) * imaginary_part(b),
                      real_part(a) * imaginary_part(b) + imaginary_part(a) * real_part(b));
}

// Smith's division, which squares nothing and so keeps the range.
PORTABLE Complex complex_ratio(Complex a, Complex b) {
    const bool turned = fabs(real_part(b)) < fabs(imaginary_part(b)); // then both are multiplied by -i
    const double p = turned ? imaginary_part(a) : real_part(a),
                 q = turned ? -real_part(a) : imaginary_part(a);
    const double c = turned ? imaginary_part(b) : real_part(b),
                 d = turned ? -real_part(b) : imaginary_part(b);
    const double slope = d == 0 ? 0 : d / c, length = c + d * slope;
    return complex_of((p + q * slope) / length, (q - p * slope) / length);
}

PORTABLE double complex_square(Complex z) {
    return real_part(z) * real_part(z) + imaginary_part(z) * imaginary_part(z);
}

// Unlike hypot(), it has the same bits on every device. NaN in either part gives NaN.
PORTABLE double complex_magnitude(Complex z) {
    const double a = fabs(real_part(z)), b = fabs(imaginary_part(z));
    if (b == 0)
        return a;
    const double larger = a < b ? b : a, smaller = a < b ? a : b;
    if (smaller == 0 || !(larger <= DBL_MAX))
        return larger + smaller;
    const double slope = smaller / larger;
    return larger * sqrt(fma(slope, slope, 1.0));
}

// conj(a), a b, a / b, |a|^2 and |a|, for either type.
#ifdef __cplusplus

#define FOR_BOTH_TYPES(Result, word, in_real, in_complex, ...)                                               \
    template <typename Scalar>                                                                               \
    PORTABLE Result word(__VA_ARGS__) {                                                                      \
        if constexpr (std::is_same_v<Scalar, Complex>)                                                       \
            return in_complex;                                                                               \
        else                                                                                                 \
            return in_real;                                                                                  \
    }
FOR_BOTH_TYPES(Scalar, conjugate, a, complex_conjugate(a), Scalar a)
FOR_BOTH_TYPES(Scalar, product_of, (a * b), complex_product(a, b), Scalar a, Scalar b)
FOR_BOTH_TYPES(Scalar, ratio_of, a / b, complex_ratio(a, b), Scalar a, Scalar b)
FOR_BOTH_TYPES(double, squared_magnitude, (a * a), complex_square(a), Scalar a)
FOR_BOTH_TYPES(double, magnitude_of, fabs(a), complex_magnitude(a), Scalar a)

#else

PORTABLE double real_conjugate(double a) {
    return a;
}

PORTABLE double real_product(double a, double b) {
    return a * b;
}

PORTABLE double real_ratio(double a, double b) {
    return a / b;
}

PORTABLE double real_square(double a) {
    return a * a;
}

#define conjugate(a) _Generic((a), Complex : complex_conjugate, default : real_conjugate)(a)
#define product_of(a, b) _Generic((a) + (b), Complex : complex_product, default : real_product)(a, b)
#define ratio_of(a, b) _Generic((a) + (b), Complex : complex_ratio, default : real_ratio)(a, b)
#define squared_magnitude(a) _Generic((a), Complex : complex_square, default : real_square)(a)
#define magnitude_of(a) _Generic((a), Complex : complex_magnitude, default : fabs)(a)

#endif

// Element i of a vector in any precision. A real vector keeps the real part.
PORTABLE Complex load_scalar(const void *vector, Precision precision, int64_t i) {
    return precision == PRECISION_COMPLEX ? ((const Complex *)vector)[i]
                                          : complex_of(load_real(vector, precision, i), 0);
}

PORTABLE void store_scalar(void *vector, Precision precision, int64_t i, Complex value) {
    if (precision == PRECISION_COMPLEX)
        ((Complex *)vector)[i] = value;
    else
        store_real(vector, precision, i, real_part(value));
}
