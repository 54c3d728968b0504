// The values of a sparse product whose pattern is known. On the CPU a thread takes whole rows.
#include "precond/amg/product_values.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/memory.h"
#include "runtime/threads.h"

// Blocks of the left matrix between two chances to cancel, and in one task.
enum { SLICE_BLOCKS = 1 << 19, TASK_BLOCKS = 2048 };

typedef struct {
    const BlockCsr *left, *right, *product;
} ProductOperands;

// `place` has room for every column. The sizes are constants at the common calls.
PORTABLE void multiply_row(ProductOperands job, int32_t row, int32_t *place, int height, int inner,
                           int width) {
    const Csr left = job.left->csr, right = job.right->csr, product = job.product->csr;
    const int64_t length = length_of_row(&product, row), left_length = length_of_row(&left, row);
    double *restrict to = product.value + product.row_start[row] * height * width;
    memset(to, 0, (size_t)length * height * width * sizeof *to);
    for (int64_t k = 0; k < length; k++)
        place[product.column[product.row_start[row] + k]] = (int32_t)k;
    for (int64_t k = 0; k < left_length && length > 0; k++) {
        const double *x = left.value + (left.row_start[row] * height + k) * inner;
        const int32_t middle = left.column[left.row_start[row] + k];
        const int64_t first = right.row_start[middle], right_length = length_of_row(&right, middle);
        for (int64_t j = 0; j < right_length; j++) {
            const double *y = right.value + (first * inner + j) * width;
            double *z = to + (int64_t)place[right.column[first + j]] * width;
#pragma GCC unroll 6
            for (int p = 0; p < height; p++)
#pragma GCC unroll 6
                for (int q = 0; q < width; q++) {
                    double sum = z[p * length * width + q];
#pragma GCC unroll 6
                    for (int m = 0; m < inner; m++)
                        sum += x[p * left_length * inner + m] * y[m * right_length * width + q];
                    z[p * length * width + q] = sum;
                }
        }
    }
}

static void multiply_rows(ProductOperands job, int32_t first, int32_t end, int32_t *place) {
    const int height = job.left->height, inner = job.left->width, width = job.right->width;
    for (int32_t row = first; row < end; row++) {
        if (height == 1 && inner == 1 && width == 1)
            multiply_row(job, row, place, 1, 1, 1);
        else if (height == 3 && inner == 3 && width == 3)
            multiply_row(job, row, place, 3, 3, 3);
        else if (height == 3 && inner == 3 && width == 6)
            multiply_row(job, row, place, 3, 3, 6);
        else if (height == 6 && inner == 3 && width == 6)
            multiply_row(job, row, place, 6, 3, 6);
        else
            multiply_row(job, row, place, height, inner, width);
    }
}

// The first row that begins at `block` or later. The last rows may be empty, and then have no product either.
static int32_t row_from(const Csr *a, int64_t block) {
    return block == 0 ? 0 : block >= a->nnz ? a->rows : row_holding(a->row_start, a->rows, block - 1) + 1;
}

void multiply_values(Device *device, const BlockCsr *left, const BlockCsr *right, const BlockCsr *product) {
#ifdef CGSOLVE_CUDA
    if (device->is_gpu) {
        multiply_values_on_gpu(device, left, right, product);
        return;
    }
#endif
    const Csr *rows = &left->csr;
    const int wanted = (int)min64(device->threads, divide_up(rows->nnz + 1, 4 * TASK_BLOCKS));
    int32_t *places = device_ok(device)
                          ? host_alloc(&device->error, (int64_t)wanted * right->csr.columns, sizeof *places)
                          : NULL;
    for (int64_t slice = 0; slice < rows->nnz && device_goes_on(device); slice += SLICE_BLOCKS) {
        const int64_t end = min64(slice + SLICE_BLOCKS, rows->nnz);
#pragma omp parallel for schedule(dynamic) num_threads(threads_granted(wanted, 16 * (end - slice)))
        for (int64_t block = slice; block < end; block += TASK_BLOCKS)
            multiply_rows((ProductOperands){left, right, product}, row_from(rows, block),
                          row_from(rows, block + TASK_BLOCKS),
                          places + (int64_t)omp_get_thread_num() * right->csr.columns);
    }
    free(places);
}
