// What cusparseSpMV needs, for a matrix in any of its formats.
#pragma once

#include "runtime/complex_number.h"
#include "runtime/libraries.cuh"

// Start from zeros, and set the first five members.
struct CusparseCall {
    Device *device;
    const Cusparse *library;
    Precision precision;
    cusparseSpMVAlg_t algorithm;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t x, y;
    void *buffer;

    union CallFactor {
        Complex in_complex;
        double in_double;
        float in_single;

        CallFactor(Precision type, double value) { store_scalar(this, type, 0, value); }
    };

    static constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

    cudaDataType value_type() const {
        return precision == PRECISION_COMPLEX  ? CUDA_C_64F
               : precision == PRECISION_SINGLE ? CUDA_R_32F
                                               : CUDA_R_64F;
    }

    // Products may use other vectors than these.
    void prepare(int32_t rows, int32_t columns, void *some_x, void *some_y) {
        const CallFactor one(precision, 1), zero(precision, 0);
        size_t bytes = 0;
        (void)CUSPARSE_CALL(device, library->cusparseCreateDnVec(&x, columns, some_x, value_type()));
        (void)CUSPARSE_CALL(device, library->cusparseCreateDnVec(&y, rows, some_y, value_type()));
        (void)CUSPARSE_CALL(device,
                            library->cusparseSpMV_bufferSize(library->handle, plain, &one, matrix, x, &zero,
                                                             y, value_type(), algorithm, &bytes));
        buffer = device_zeroed(device, (int64_t)bytes, 1);
        const bool is_csr = algorithm == CUSPARSE_SPMV_CSR_ALG1 || algorithm == CUSPARSE_SPMV_CSR_ALG2;
        if (is_csr && device_ok(device) && library->cusparseSpMV_preprocess)
            (void)CUSPARSE_CALL(device,
                                library->cusparseSpMV_preprocess(library->handle, plain, &one, matrix, x,
                                                                 &zero, y, value_type(), algorithm, buffer));
    }

    // to = alpha A from + beta to
    void multiply(double alpha, const void *from, double beta, void *to) const {
        const CallFactor a(precision, alpha), b(precision, beta);
        (void)CUSPARSE_CALL(device, library->cusparseDnVecSetValues(x, (void *)from));
        (void)CUSPARSE_CALL(device, library->cusparseDnVecSetValues(y, to));
        (void)CUSPARSE_CALL(device, library->cusparseSpMV(library->handle, plain, &a, matrix, x, &b, y,
                                                          value_type(), algorithm, buffer));
    }

    void release() const {
        if (matrix)
            library->cusparseDestroySpMat(matrix);
        if (x)
            library->cusparseDestroyDnVec(x);
        if (y)
            library->cusparseDestroyDnVec(y);
        device_free(device, buffer);
    }
};
