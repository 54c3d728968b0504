// The values of a sparse product whose pattern is known. A thread forms one column of one block: it walks the
// left row, as its neighbours do, and looks its block up in each right row. Nothing is shared, so no sum
// needs an atomic.
#include "precond/amg/product_values.h"
#include "runtime/gpu.cuh"

enum { THREADS = 128, MOST_HEIGHT = 6 };

// The place of `column` among `count` ascending ones, or -1.
static __device__ __forceinline__ int find_column(const int32_t *__restrict__ columns, int count,
                                                  int32_t column) {
    if (count == 0)
        return -1;
    int at = 0;
    for (; count > 1; count -= count / 2)
        at += columns[at + count / 2] <= column ? count / 2 : 0;
    return columns[at] == column ? at : -1;
}

// Rows `top` to `top` + HEIGHT of the blocks, or those of them that exist.
template <int HEIGHT>
static __global__ __launch_bounds__(THREADS) void multiply_columns(BlockCsr left, BlockCsr right,
                                                                   BlockCsr product, int top) {
    const int width = right.width, inner = left.width, height = left.height;
    const int64_t block = thread_index() / width;
    if (block >= product.csr.nnz)
        return;
    const int q = (int)(thread_index() - block * width);
    const int32_t row = row_holding(product.csr.row_start, product.csr.rows, block),
                  column = product.csr.column[block];
    const int64_t first = left.csr.row_start[row];
    const int length = (int)length_of_row(&left.csr, row);
    const double *__restrict__ x = left.csr.value + block_row_start(&left, row, top);
    double sum[HEIGHT] = {};
#pragma unroll 2
    for (int k = 0; k < length; k++) {
        const int32_t middle = __ldg(left.csr.column + first + k);
        const int64_t start = __ldg(right.csr.row_start + middle);
        const int count = (int)(__ldg(right.csr.row_start + middle + 1) - start);
        const int at = find_column(right.csr.column + start, count, column);
        if (at < 0)
            continue;
        const double *__restrict__ y = right.csr.value + (start * inner + at) * width + q;
        for (int m = 0; m < inner; m++) {
            const double factor = y[m * count * width];
#pragma unroll
            for (int p = 0; p < HEIGHT; p++)
                if (top + p < height)
                    sum[p] += x[(p * length + k) * inner + m] * factor;
        }
    }
#pragma unroll
    for (int p = 0; p < HEIGHT; p++)
        if (top + p < height)
            product.csr.value[block_row_start(&product, row, top + p) +
                              (block - product.csr.row_start[row]) * width + q] = sum[p];
}

void multiply_values_on_gpu(Device *device, const BlockCsr *left, const BlockCsr *right,
                            const BlockCsr *product) {
    const auto kernel = left->height == 1   ? multiply_columns<1>
                        : left->height <= 3 ? multiply_columns<3>
                                            : multiply_columns<MOST_HEIGHT>;
    for (int top = 0; top < left->height; top += MOST_HEIGHT)
        launch(device, kernel, divide_up(product->csr.nnz * right->width, THREADS), THREADS, 0, *left, *right,
               *product, top);
}
