// The CSR5 format on the GPU. docs/csr5.md describes it.
//
// A tile holds WARP x sigma consecutive nonzeros, sigma to a lane. It is stored transposed in pieces of up to
// 16 bytes, so that a warp's loads lie side by side. The tail is a tile padded with zeros that end no row.
#pragma once

#include "spmv/gpu/csr5_gpu.h"
#include "spmv/gpu/scalars.cuh"

struct __align__(16) TilePtr {
    int first_row;    // the row of the tile's first entry
    int rows;         // that end in the tile
    int empty_offset; // where the tile spans empty rows, first_row's place in Tiles.filled_rows; else -1
    int plain;        // where the tile doesn't fit the coding, its place in Tiles.plain_columns; else -1
};

// A lane's word of tile_desc: bit_flag, the entries that end a row, and y_offset, the rows ended before it.
enum { FLAG_BITS = 20 };

static __device__ __forceinline__ unsigned bit_flag(unsigned desc) {
    return desc & ((1U << FLAG_BITS) - 1);
}

static __device__ __forceinline__ int y_offset(unsigned desc) {
    return (int)(desc >> FLAG_BITS);
}

// Which of the tile's rows entry i of the lane is in.
static __device__ __forceinline__ int segment_of(unsigned desc, int i) {
    return y_offset(desc) + __popc(desc & ((1U << i) - 1));
}

// Everything is on the device.
struct Tiles {
    int count, sigma, columns;
    int64_t nnz;
    TilePtr *tile_ptr;
    unsigned *tile_desc;
    unsigned *on_diagonal; // a lane's entries that lie on the diagonal

    void *values;
    bool narrow_values; // floats
    bool is_complex;

    ColumnCoding coding;
    unsigned *codes;
    int *bases; // base_count() to a tile
    unsigned *plain_columns;
    int hubs; // a code of ~h stands for column hub_columns[h]
    int *hub_columns;

    int empty_count;
    int *empty_rows, *filled_rows;
};

static __device__ __forceinline__ int row_of(const Tiles &a, const TilePtr &tile, int segment) {
    return tile.empty_offset < 0 ? tile.first_row + segment : a.filled_rows[tile.empty_offset + segment];
}

constexpr __host__ __device__ int code_bits(ColumnCoding coding) {
    if (coding == CODING_BANDS || coding == CODING_PATCHES)
        return 8;
    return coding == CODING_DIAGONALS ? 4 : coding == CODING_WINDOWS ? 16 : 32;
}

// A narrow code picks one of the tile's bases with its high bits, and is an offset from it in the low ones.
constexpr __host__ __device__ int offset_bits(ColumnCoding coding) {
    return code_bits(coding) - (coding == CODING_PATCHES ? 5 : 4);
}

constexpr __host__ __device__ int base_count(ColumnCoding coding) {
    return 1 << (code_bits(coding) - offset_bits(coding));
}

// A tile's patches of x lie side by side in shared memory, so a code is a place there.
constexpr __host__ __device__ int patch_room(ColumnCoding coding) {
    return coding == CODING_PATCHES ? 1 << code_bits(coding) : 0;
}

constexpr __host__ __device__ int code_words(int sigma, ColumnCoding coding) {
    return (sigma * code_bits(coding) + 31) / 32;
}

constexpr __host__ __device__ bool is_narrow(ColumnCoding coding) {
    return code_bits(coding) < 32;
}

// Whether codes count from the row, so that they name diagonals and not columns.
constexpr __host__ __device__ bool follows_rows(ColumnCoding coding) {
    return coding == CODING_DIAGONALS || coding == CODING_BANDS;
}

// The size of the piece that holds word w of a lane's `words`.
constexpr __host__ __device__ int piece_words(int words, int w) {
    return w < (words & ~3) ? 4 : w < (words & ~1) ? 2 : 1;
}

// One lane's share of a tile, in 32-bit words.
template <int WORDS>
struct LaneWords {
    unsigned word[(WORDS + 3) & ~3] = {};

    static __device__ __forceinline__ size_t piece_at(int tile, int first_word) {
        return ((size_t)tile * WORDS + first_word) * WARP +
               (size_t)(threadIdx.x % WARP) * piece_words(WORDS, first_word);
    }

    __device__ __forceinline__ void set_piece(int w, uint4 piece) {
        word[w] = piece.x, word[w + 1] = piece.y, word[w + 2] = piece.z, word[w + 3] = piece.w;
    }

    // Streaming: a product reads each tile once, and the caches are better spent on x.
    __device__ __forceinline__ void load(const void *array, int tile, int from = 0, int to = WORDS) {
#pragma unroll
        for (int w = 0; w < WORDS; w++) {
            const int size = piece_words(WORDS, w);
            if (w % size || w < from || w >= to)
                continue;
            const unsigned *at = (const unsigned *)array + piece_at(tile, w);
            if (size == 4) {
                set_piece(w, __ldcs((const uint4 *)at));
            } else if (size == 2) {
                const uint2 piece = __ldcs((const uint2 *)at);
                word[w] = piece.x, word[w + 1] = piece.y;
            } else {
                word[w] = __ldcs(at);
            }
        }
    }

    __device__ __forceinline__ void store(void *array, int tile) const {
#pragma unroll
        for (int w = 0; w < WORDS; w++) {
            const int size = piece_words(WORDS, w);
            if (w % size)
                continue;
            unsigned *at = (unsigned *)array + piece_at(tile, w);
            if (size == 4)
                *(uint4 *)at = make_uint4(word[w], word[w + 1], word[w + 2], word[w + 3]);
            else if (size == 2)
                *(uint2 *)at = make_uint2(word[w], word[w + 1]);
            else
                *at = word[w];
        }
    }
};

template <int SIGMA, ColumnCoding CODING>
using LaneCodes = LaneWords<code_words(SIGMA, CODING)>;

template <typename Value, int SIGMA>
struct LaneValues : LaneWords<SIGMA * sizeof(Value) / 4> {
    __device__ __forceinline__ double double_at(int i) const {
        return __hiloint2double((int)this->word[2 * i + 1], (int)this->word[2 * i]);
    }

    __device__ __forceinline__ Value get(int i) const {
        if constexpr (sizeof(Value) == 4)
            return __uint_as_float(this->word[i]);
        else if constexpr (IS_COMPLEX_TYPE<Value>)
            return {double_at(2 * i), double_at(2 * i + 1)};
        else
            return double_at(i);
    }

    __device__ __forceinline__ void set(int i, Value value) {
        if constexpr (sizeof(Value) == 4) {
            this->word[i] = __float_as_uint(value);
        } else {
            for_parts(value, [&](double part, int index) {
                const int w = 2 * (PART_COUNT<Value> * i + index);
                this->word[w] = (unsigned)__double2loint(part);
                this->word[w + 1] = (unsigned)__double2hiint(part);
            });
        }
    }
};

// The value of nonzero k of a real matrix, in CSR order.
static __device__ __forceinline__ double value_at(const Tiles &a, int64_t k) {
    const int each = a.narrow_values ? 1 : 2, words = a.sigma * each;
    const int64_t lane = k / a.sigma;
    const int w = (int)(k - lane * a.sigma) * each, size = piece_words(words, w);
    const unsigned *at = (const unsigned *)a.values + (lane / WARP * words + (w & -size)) * WARP +
                         lane % WARP * size + (w & (size - 1));
    return a.narrow_values ? (double)*(const float *)at : *(const double *)at;
}

// Copies it from a matrix of either kind to to[i].
static __device__ __forceinline__ void copy_value(const Tiles &a, int64_t k, double *to, int64_t i) {
    const int64_t lane = k / a.sigma;
    if (a.is_complex)
        ((Complex *)to)[i] =
            ((const Complex *)a.values)[(lane / WARP * a.sigma + k % a.sigma) * WARP + lane % WARP];
    else
        to[i] = value_at(a, k);
}

// A lane's columns in a tile that fits its coding. The whole warp uses it together.
template <int SIGMA, ColumnCoding CODING>
struct LaneColumns {
    LaneCodes<SIGMA, CODING> codes;
    int base = 0; // lane b holds base b

    __device__ __forceinline__ void load(const Tiles &a, int t) {
        codes.load(a.codes, t);
        if constexpr (is_narrow(CODING))
            base = __ldcs(a.bases + (size_t)t * base_count(CODING) + threadIdx.x % base_count(CODING));
    }

    __device__ __forceinline__ unsigned code(int i) const {
        constexpr int BITS = code_bits(CODING);
        return codes.word[i * BITS / 32] >> (i * BITS % 32) & ~0U >> (32 - BITS);
    }

    // Or the hub's code.
    __device__ __forceinline__ int column(int i, unsigned desc) const {
        constexpr int BITS = offset_bits(CODING);
        if constexpr (is_narrow(CODING))
            return __shfl_sync(ALL_LANES, base, (int)(code(i) >> BITS)) +
                   (int)(code(i) & ((1U << BITS) - 1)) + (follows_rows(CODING) ? segment_of(desc, i) : 0);
        else
            return (int)code(i);
    }
};

// A lane's columns in any tile. `misfit` is its TilePtr's `plain`.
template <int SIGMA, ColumnCoding CODING>
static __device__ __forceinline__ void decode_columns(const Tiles &a, int t, int misfit, unsigned desc,
                                                      int (&column)[SIGMA]) {
    LaneColumns<SIGMA, CODING> coded;
    LaneWords<SIGMA> plain;
    coded.load(a, t);
    if (misfit >= 0)
        plain.load(a.plain_columns, misfit);
#pragma unroll
    for (int i = 0; i < SIGMA; i++) {
        const int code = misfit >= 0 ? (int)plain.word[i] : coded.column(i, desc);
        column[i] = CODING == CODING_HUBS && code < 0 ? a.hub_columns[~code] : code;
    }
}

// Calls `action` with the tiles' sigma and coding as template arguments, through a Shape.
template <int SIGMA, ColumnCoding CODING>
struct Shape {
    static constexpr int sigma = SIGMA;
    static constexpr ColumnCoding coding = CODING;
};

template <int... SIGMA>
constexpr bool is_among(int sigma) {
    return ((sigma == SIGMA) || ...);
}

// Each pair is a kernel to compile, so there are only those that some matrix would choose.
constexpr bool supports(bool is_complex, int sigma, ColumnCoding coding) {
    if (!(is_complex ? is_among<COMPLEX_SIGMAS>(sigma) : is_among<REAL_SIGMAS>(sigma)))
        return false;
    if (coding == CODING_PLAIN)
        return true;
    if (is_complex)
        return coding == CODING_DIAGONALS ? sigma > 4 : coding == CODING_WINDOWS && sigma == 8;
    if (coding == CODING_HUBS)
        return sigma == 8;
    if (coding == CODING_PATCHES)
        return sigma == 16;
    return coding == CODING_WINDOWS ? sigma == 8 || sigma == 16 : sigma > 4;
}

template <bool IS_COMPLEX, int SIGMA, ColumnCoding CODING, typename Action>
static void if_coding(const Tiles &a, Action action) {
    if constexpr (supports(IS_COMPLEX, SIGMA, CODING))
        if (a.sigma == SIGMA && a.coding == CODING)
            action(Shape<SIGMA, CODING>());
}

template <bool IS_COMPLEX, int... SIGMA, typename Action>
static void among_sigmas(const Tiles &a, Action action) {
    (if_coding<IS_COMPLEX, SIGMA, CODING_PLAIN>(a, action), ...);
    (if_coding<IS_COMPLEX, SIGMA, CODING_WINDOWS>(a, action), ...);
    (if_coding<IS_COMPLEX, SIGMA, CODING_BANDS>(a, action), ...);
    (if_coding<IS_COMPLEX, SIGMA, CODING_DIAGONALS>(a, action), ...);
    (if_coding<IS_COMPLEX, SIGMA, CODING_PATCHES>(a, action), ...);
    (if_coding<IS_COMPLEX, SIGMA, CODING_HUBS>(a, action), ...);
}

template <typename Value, typename Action>
static void with_shape_for(const Tiles &a, Action action) {
    if constexpr (IS_COMPLEX_TYPE<Value>)
        among_sigmas<true, COMPLEX_SIGMAS>(a, action);
    else
        among_sigmas<false, REAL_SIGMAS>(a, action);
}

// For kernels that don't touch the values.
template <typename Action>
static void with_shape(const Tiles &a, Action action) {
    if (a.is_complex)
        with_shape_for<Complex>(a, action);
    else
        with_shape_for<double>(a, action);
}

// Calls `action` with a zero of the type that the values have.
template <typename Action>
static void with_value_type(const Tiles &a, Action action) {
    if (a.is_complex)
        action(Complex());
    else if (a.narrow_values)
        action(0.0F);
    else
        action(0.0);
}

constexpr size_t value_bytes(const Tiles &a) {
    return a.is_complex ? sizeof(Complex) : a.narrow_values ? sizeof(float) : sizeof(double);
}

// The tiles of a CSR5 operator on the GPU, or NULL for any other operator.
const Tiles *csr5_gpu_tiles(const Operator *a);
