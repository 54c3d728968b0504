#pragma once

#include <cuda_runtime.h>

#define CUSPARSE_VER_MAJOR 12
#define CUSPARSE_VERSION 12603

enum cusparseStatus_t {
    CUSPARSE_STATUS_SUCCESS,
    CUSPARSE_STATUS_ALLOC_FAILED,
    CUSPARSE_STATUS_INVALID_VALUE,
    CUSPARSE_STATUS_NOT_SUPPORTED,
    CUSPARSE_STATUS_EXECUTION_FAILED
};
enum cusparseIndexType_t { CUSPARSE_INDEX_32I, CUSPARSE_INDEX_64I };
enum cusparseIndexBase_t { CUSPARSE_INDEX_BASE_ZERO };
enum cusparseOperation_t { CUSPARSE_OPERATION_NON_TRANSPOSE };
enum cusparseFillMode_t { CUSPARSE_FILL_MODE_LOWER, CUSPARSE_FILL_MODE_UPPER };
enum cusparseDiagType_t { CUSPARSE_DIAG_TYPE_NON_UNIT, CUSPARSE_DIAG_TYPE_UNIT };
enum cusparseSpMatAttribute_t { CUSPARSE_SPMAT_FILL_MODE, CUSPARSE_SPMAT_DIAG_TYPE };
enum cusparseSpSVAlg_t { CUSPARSE_SPSV_ALG_DEFAULT };
enum cusparseSpMVAlg_t {
    CUSPARSE_SPMV_ALG_DEFAULT,
    CUSPARSE_SPMV_CSR_ALG1,
    CUSPARSE_SPMV_CSR_ALG2,
    CUSPARSE_SPMV_SELL_ALG1
};

typedef struct EmulatedCusparse *cusparseHandle_t;
typedef struct EmulatedMatrix *cusparseSpMatDescr_t;
typedef struct EmulatedVector *cusparseDnVecDescr_t;
typedef struct EmulatedAnalysis *cusparseSpSVDescr_t;
typedef const EmulatedMatrix *cusparseConstSpMatDescr_t;
typedef const EmulatedVector *cusparseConstDnVecDescr_t;

cusparseStatus_t cusparseCreate(cusparseHandle_t *handle);
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle);
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream);
const char *cusparseGetErrorString(cusparseStatus_t status);

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t *matrix, int64_t rows, int64_t columns, int64_t nnz,
                                   void *offsets, void *indices, void *values,
                                   cusparseIndexType_t offset_type, cusparseIndexType_t index_type,
                                   cusparseIndexBase_t base, cudaDataType type);
cusparseStatus_t cusparseCreateSlicedEll(cusparseSpMatDescr_t *matrix, int64_t rows, int64_t columns,
                                         int64_t nnz, int64_t stored, int64_t slice_rows, void *offsets,
                                         void *indices, void *values, cusparseIndexType_t offset_type,
                                         cusparseIndexType_t index_type, cusparseIndexBase_t base,
                                         cudaDataType type);
cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix);
cusparseStatus_t cusparseSpMatSetAttribute(cusparseSpMatDescr_t matrix, cusparseSpMatAttribute_t attribute,
                                           void *value, size_t bytes);
cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t *vector, int64_t length, void *values,
                                     cudaDataType type);
cusparseStatus_t cusparseDestroyDnVec(cusparseConstDnVecDescr_t vector);
cusparseStatus_t cusparseDnVecSetValues(cusparseDnVecDescr_t vector, void *values);

#define SPMV_PARAMETERS                                                                                      \
    cusparseHandle_t handle, cusparseOperation_t, const void *alpha, cusparseConstSpMatDescr_t a,            \
        cusparseConstDnVecDescr_t x, const void *beta, cusparseDnVecDescr_t y, cudaDataType type,            \
        cusparseSpMVAlg_t algorithm
cusparseStatus_t cusparseSpMV_bufferSize(SPMV_PARAMETERS, size_t *bytes);
cusparseStatus_t cusparseSpMV_preprocess(SPMV_PARAMETERS, void *buffer);
cusparseStatus_t cusparseSpMV(SPMV_PARAMETERS, void *buffer);

#define SPSV_PARAMETERS                                                                                      \
    cusparseHandle_t handle, cusparseOperation_t, const void *alpha, cusparseConstSpMatDescr_t a,            \
        cusparseConstDnVecDescr_t x, cusparseDnVecDescr_t y, cudaDataType type, cusparseSpSVAlg_t,           \
        cusparseSpSVDescr_t analysis
cusparseStatus_t cusparseSpSV_createDescr(cusparseSpSVDescr_t *analysis);
cusparseStatus_t cusparseSpSV_destroyDescr(cusparseSpSVDescr_t analysis);
cusparseStatus_t cusparseSpSV_bufferSize(SPSV_PARAMETERS, size_t *bytes);
cusparseStatus_t cusparseSpSV_analysis(SPSV_PARAMETERS, void *buffer);
cusparseStatus_t cusparseSpSV_solve(SPSV_PARAMETERS);
