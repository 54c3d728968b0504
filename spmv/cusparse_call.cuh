// What cusparseSpMV needs, for a matrix in any of its formats.
#pragma once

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

    union Scalar {
        double in_double;
        float in_single;

        Scalar(Precision type, double value) { store_real(this, type, 0, value); }
    };

    static constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

    cudaDataType real_type() const { return precision == PRECISION_SINGLE ? CUDA_R_32F : CUDA_R_64F; }

    // Products may use other vectors than these.
    void prepare(int32_t rows, int32_t columns, void *some_x, void *some_y) {
        const Scalar one(precision, 1), zero(precision, 0);
        size_t bytes = 0;
        (void)CUSPARSE_CALL(device, library->cusparseCreateDnVec(&x, columns, some_x, real_type()));
        (void)CUSPARSE_CALL(device, library->cusparseCreateDnVec(&y, rows, some_y, real_type()));
        (void)CUSPARSE_CALL(device,
                            library->cusparseSpMV_bufferSize(library->handle, plain, &one, matrix, x, &zero,
                                                             y, real_type(), algorithm, &bytes));
        buffer = device_zeroed(device, (int64_t)bytes, 1);
        const bool is_csr = algorithm == CUSPARSE_SPMV_CSR_ALG1 || algorithm == CUSPARSE_SPMV_CSR_ALG2;
        if (is_csr && device_ok(device) && library->cusparseSpMV_preprocess)
            (void)CUSPARSE_CALL(device,
                                library->cusparseSpMV_preprocess(library->handle, plain, &one, matrix, x,
                                                                 &zero, y, real_type(), algorithm, buffer));
    }

    // to = alpha A from + beta to
    void multiply(double alpha, const void *from, double beta, void *to) const {
        const Scalar a(precision, alpha), b(precision, beta);
        (void)CUSPARSE_CALL(device, library->cusparseDnVecSetValues(x, (void *)from));
        (void)CUSPARSE_CALL(device, library->cusparseDnVecSetValues(y, to));
        (void)CUSPARSE_CALL(device, library->cusparseSpMV(library->handle, plain, &a, matrix, x, &b, y,
                                                          real_type(), algorithm, buffer));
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
