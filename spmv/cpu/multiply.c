// Compiles the product for each instruction set and precision, and picks one at run time.
// There is no AVX-512 version: loads bound the product, and wider vectors measured no faster.
#include "runtime/primitives.h"
#include "runtime/threads.h"
#include "spmv/cpu/format.h"
#include "spmv/nodes/format.h"

#define TARGET
#define Real double
#define RealBits uint64_t
#define IS_COMPLEX 0
#define VECTOR_BYTES 16
#define NAMED(name) name##_portable_double
#include "spmv/cpu/kernel.h"

#define Real float
#define RealBits uint32_t
#define IS_COMPLEX 0
#define VECTOR_BYTES 16
#define NAMED(name) name##_portable_single
#include "spmv/cpu/kernel.h"

#define Real double
#define RealBits uint64_t
#define IS_COMPLEX 1
#define VECTOR_BYTES 16
#define NAMED(name) name##_portable_complex
#include "spmv/cpu/kernel.h"

#ifdef __x86_64__
#undef TARGET
#define TARGET __attribute__((target("avx2,bmi,bmi2")))
#define Real double
#define RealBits uint64_t
#define IS_COMPLEX 0
#define VECTOR_BYTES 32
#define NAMED(name) name##_avx2_double
#include "spmv/cpu/kernel.h"

#define Real float
#define RealBits uint32_t
#define IS_COMPLEX 0
#define VECTOR_BYTES 32
#define NAMED(name) name##_avx2_single
#include "spmv/cpu/kernel.h"

#define Real double
#define RealBits uint64_t
#define IS_COMPLEX 1
#define VECTOR_BYTES 32
#define NAMED(name) name##_avx2_complex
#include "spmv/cpu/kernel.h"

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}
#endif

bool csr5_cpu_use_simd(Operator *a, Simd simd) {
    CpuCsr5 *m = (CpuCsr5 *)a;
    const bool single = a->precision == PRECISION_SINGLE, is_complex = a->precision == PRECISION_COMPLEX;
    if (simd == SIMD_PORTABLE)
        m->multiply = is_complex ? multiply_portable_complex
                      : single   ? multiply_portable_single
                                 : multiply_portable_double;
#ifdef __x86_64__
    else if (simd == SIMD_AVX2 && has_avx2())
        m->multiply = is_complex ? multiply_avx2_complex
                      : single   ? multiply_avx2_single
                                 : multiply_avx2_double;
#endif
    else
        return false;
    return true;
}

void csr5_cpu_choose_simd(Operator *a) {
    if (!csr5_cpu_use_simd(a, SIMD_AVX2))
        csr5_cpu_use_simd(a, SIMD_PORTABLE);
}

void csr5_cpu_multiply(Operator *a, const Product *product) {
    const CpuCsr5 *m = (CpuCsr5 *)a;
    if (!product->skip || !*product->skip)
        m->multiply(m, product);
}

// A tile has about as many values as a chunk of scalar tiles.
static void shape_node_tiles(NodeTiles *a) {
    a->sigma_bits = key_bits_for(CHUNK_ENTRIES) - key_bits_for(a->size * a->size);
}

static void *create_tile_sums(const NodeOperator *m) {
    return device_alloc(m->base.device, m->tiles.count, sizeof(ProductSums));
}

static void multiply_node_tiles(Operator *base, const Product *product) {
    const bool single = base->precision == PRECISION_SINGLE;
    void (*multiply)(const NodeOperator *, const Product *) =
        single ? multiply_nodes_portable_single : multiply_nodes_portable_double;
#ifdef __x86_64__
    if (has_avx2())
        multiply = single ? multiply_nodes_avx2_single : multiply_nodes_avx2_double;
#endif
    if (!product->skip || !*product->skip)
        multiply((NodeOperator *)base, product);
}

const NodeKernel node_kernel_cpu = {shape_node_tiles, create_tile_sums, multiply_node_tiles};
