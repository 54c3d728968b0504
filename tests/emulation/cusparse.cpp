// Reference versions of the cuSPARSE calls that cgsolve makes, in host pointer mode.
#include <complex>
#include <cusparse.h>

#include "tests/emulation/emulator.h"

using namespace emulator;

constexpr size_t BUFFER_BYTES = 64;

using AnyValue = std::complex<double>; // real types leave the imaginary part 0

struct EmulatedCusparse {
    cudaStream_t stream = nullptr;
};

struct EmulatedVector {
    int64_t length;
    void *values;
    cudaDataType type;

    void require() const {
        require_allocated(values,
                          length * (type == CUDA_R_32F   ? 4
                                    : type == CUDA_R_64F ? 8
                                                         : 16),
                          "cuSPARSE");
    }
    AnyValue get(int64_t i) const {
        if (type == CUDA_C_64F)
            return ((AnyValue *)values)[i];
        return type == CUDA_R_32F ? ((float *)values)[i] : ((double *)values)[i];
    }
    void set(int64_t i, AnyValue value) const {
        if (type == CUDA_C_64F)
            ((AnyValue *)values)[i] = value;
        else if (type == CUDA_R_32F)
            ((float *)values)[i] = (float)value.real();
        else
            ((double *)values)[i] = value.real();
    }
};

struct EmulatedMatrix {
    int64_t rows, columns;
    int64_t slice_rows; // 1 for CSR, which is sliced ELL with slices of one row
    bool is_csr, wide;
    void *offsets, *indices;
    EmulatedVector entries;
    cusparseFillMode_t side = CUSPARSE_FILL_MODE_LOWER;
    cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;

    int64_t index(const void *array, int64_t i) const {
        return wide ? ((const int64_t *)array)[i] : ((const int32_t *)array)[i];
    }

    void require() const {
        require_allocated(offsets, ((rows + slice_rows - 1) / slice_rows + 1) * (wide ? 8 : 4), "cuSPARSE");
        require_allocated(indices, entries.length * (wide ? 8 : 4), "cuSPARSE");
        entries.require();
    }

    template <typename Visit>
    void for_entries(int64_t row, Visit visit) const {
        const int64_t start = index(offsets, row / slice_rows), end = index(offsets, row / slice_rows + 1);
        if (start < 0 || start > end || end > entries.length)
            fault("cuSPARSE got bad offsets for row %ld", (long)row);
        for (int64_t k = start + row % slice_rows; k < end; k += slice_rows) {
            const int64_t column = index(indices, k);
            if (column >= columns || column < (is_csr ? 0 : -1))
                fault("cuSPARSE got column %ld in row %ld", (long)column, (long)row);
            if (column >= 0)
                visit(column, entries.get(k));
        }
    }
};

struct EmulatedAnalysis {
    void *buffer = nullptr;
};

template <typename Object>
static cusparseStatus_t create(Object **handle, const Object &object) {
    *handle = new Object(object);
    return CUSPARSE_STATUS_SUCCESS;
}

template <typename Object>
static cusparseStatus_t destroy(const Object *object) {
    delete object;
    return object ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INVALID_VALUE;
}

static cusparseStatus_t valid_if(bool holds) {
    return holds ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INVALID_VALUE;
}

static AnyValue host_scalar(const void *at, cudaDataType type) {
    return EmulatedVector{1, (void *)at, type}.get(0);
}

cusparseStatus_t cusparseCreate(cusparseHandle_t *handle) {
    return breaks_capture() ? CUSPARSE_STATUS_EXECUTION_FAILED : create(handle, {});
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
    return destroy(handle);
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return CUSPARSE_STATUS_SUCCESS;
}

const char *cusparseGetErrorString(cusparseStatus_t status) {
    if (status == CUSPARSE_STATUS_EXECUTION_FAILED)
        return "not permitted during a capture";
    return status == CUSPARSE_STATUS_NOT_SUPPORTED ? "not supported" : "invalid value";
}

cusparseStatus_t cusparseCreateSlicedEll(cusparseSpMatDescr_t *matrix, int64_t rows, int64_t columns,
                                         int64_t nnz, int64_t stored, int64_t slice_rows, void *offsets,
                                         void *indices, void *values, cusparseIndexType_t offset_type,
                                         cusparseIndexType_t index_type, cusparseIndexBase_t,
                                         cudaDataType type) {
    if (offset_type != index_type)
        return CUSPARSE_STATUS_NOT_SUPPORTED;
    if (rows < 0 || columns < 0 || nnz < 0 || nnz > stored || nnz > rows * columns || slice_rows <= 0)
        return CUSPARSE_STATUS_INVALID_VALUE;
    return create(matrix, {rows,
                           columns,
                           slice_rows,
                           false,
                           index_type == CUSPARSE_INDEX_64I,
                           offsets,
                           indices,
                           {stored, values, type}});
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t *matrix, int64_t rows, int64_t columns, int64_t nnz,
                                   void *offsets, void *indices, void *values,
                                   cusparseIndexType_t offset_type, cusparseIndexType_t index_type,
                                   cusparseIndexBase_t base, cudaDataType type) {
    const cusparseStatus_t status = cusparseCreateSlicedEll(
        matrix, rows, columns, nnz, nnz, 1, offsets, indices, values, offset_type, index_type, base, type);
    if (status == CUSPARSE_STATUS_SUCCESS)
        (*matrix)->is_csr = true;
    return status;
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) {
    return destroy(matrix);
}

cusparseStatus_t cusparseSpMatSetAttribute(cusparseSpMatDescr_t matrix, cusparseSpMatAttribute_t attribute,
                                           void *value, size_t bytes) {
    if (attribute == CUSPARSE_SPMAT_FILL_MODE)
        matrix->side = *(cusparseFillMode_t *)value;
    else
        matrix->diagonal = *(cusparseDiagType_t *)value;
    return valid_if(bytes == sizeof(int));
}

cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t *vector, int64_t length, void *values,
                                     cudaDataType type) {
    return length < 0 || (length && !values) ? CUSPARSE_STATUS_INVALID_VALUE
                                             : create(vector, {length, values, type});
}

cusparseStatus_t cusparseDestroyDnVec(cusparseConstDnVecDescr_t vector) {
    return destroy(vector);
}

cusparseStatus_t cusparseDnVecSetValues(cusparseDnVecDescr_t vector, void *values) {
    vector->values = values;
    return valid_if(values != nullptr);
}

static bool fit_together(cusparseHandle_t handle, const void *alpha, const EmulatedMatrix *a,
                         const EmulatedVector *x, const EmulatedVector *y, cudaDataType type) {
    return handle && alpha && a && x && y && x->length == a->columns && y->length == a->rows &&
           a->entries.type == type && x->type == type && y->type == type;
}

static cusparseStatus_t check_product(SPMV_PARAMETERS) {
    if (!beta || !fit_together(handle, alpha, a, x, y, type))
        return CUSPARSE_STATUS_INVALID_VALUE;
    const bool suits =
        algorithm == CUSPARSE_SPMV_ALG_DEFAULT || (algorithm == CUSPARSE_SPMV_SELL_ALG1) != a->is_csr;
    return suits ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_NOT_SUPPORTED;
}

#define CHECK_PRODUCT                                                                                        \
    check_product(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, alpha, a, x, beta, y, type, algorithm)

cusparseStatus_t cusparseSpMV_bufferSize(SPMV_PARAMETERS, size_t *bytes) {
    *bytes = BUFFER_BYTES;
    return CHECK_PRODUCT;
}

cusparseStatus_t cusparseSpMV_preprocess(SPMV_PARAMETERS, void *buffer) {
    return buffer ? CHECK_PRODUCT : CUSPARSE_STATUS_INVALID_VALUE;
}

static cusparseStatus_t queue(cusparseHandle_t handle, const Work &work) {
    return enqueue(handle->stream, work) == cudaSuccess ? CUSPARSE_STATUS_SUCCESS
                                                        : CUSPARSE_STATUS_EXECUTION_FAILED;
}

cusparseStatus_t cusparseSpMV(SPMV_PARAMETERS, void *buffer) {
    if (const cusparseStatus_t status = CHECK_PRODUCT)
        return status;
    const AnyValue of_sum = host_scalar(alpha, type), of_y = host_scalar(beta, type);
    return queue(handle, [=, matrix = *a, in = *x, out = *y] {
        require_allocated(buffer, BUFFER_BYTES, "cuSPARSE");
        matrix.require(), in.require(), out.require();
        for (int64_t row = 0; row < matrix.rows; row++) {
            AnyValue sum = 0;
            matrix.for_entries(row, [&](int64_t column, AnyValue value) { sum += value * in.get(column); });
            out.set(row, of_sum * sum + (of_y == 0.0 ? 0.0 : of_y * out.get(row)));
        }
    });
}

cusparseStatus_t cusparseSpSV_createDescr(cusparseSpSVDescr_t *analysis) {
    return create(analysis, {});
}

cusparseStatus_t cusparseSpSV_destroyDescr(cusparseSpSVDescr_t analysis) {
    return destroy(analysis);
}

cusparseStatus_t cusparseSpSV_bufferSize(SPSV_PARAMETERS, size_t *bytes) {
    *bytes = BUFFER_BYTES;
    return valid_if(analysis && fit_together(handle, alpha, a, x, y, type));
}

cusparseStatus_t cusparseSpSV_analysis(SPSV_PARAMETERS, void *buffer) {
    if (breaks_capture())
        return CUSPARSE_STATUS_EXECUTION_FAILED;
    analysis->buffer = buffer;
    return valid_if(buffer && fit_together(handle, alpha, a, x, y, type));
}

cusparseStatus_t cusparseSpSV_solve(SPSV_PARAMETERS) {
    if (!analysis->buffer || !fit_together(handle, alpha, a, x, y, type))
        return CUSPARSE_STATUS_INVALID_VALUE;
    return queue(handle, [factor = host_scalar(alpha, type), buffer = analysis->buffer, matrix = *a, in = *x,
                          out = *y] {
        require_allocated(buffer, BUFFER_BYTES, "cuSPARSE");
        matrix.require(), in.require(), out.require();
        const bool lower = matrix.side == CUSPARSE_FILL_MODE_LOWER;
        for (int64_t step = 0; step < matrix.rows; step++) {
            const int64_t row = lower ? step : matrix.rows - 1 - step;
            AnyValue sum = factor * in.get(row), pivot = 0;
            matrix.for_entries(row, [&](int64_t column, AnyValue value) {
                if (column == row)
                    pivot = value;
                else if ((column < row) == lower)
                    sum -= value * out.get(column);
            });
            out.set(row, matrix.diagonal == CUSPARSE_DIAG_TYPE_UNIT ? sum : sum / pivot);
        }
    });
}
