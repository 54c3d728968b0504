// cuBLAS and cuSPARSE, loaded on first use: linking them would slow every start.
#pragma once

#include <cublas_v2.h>
#include <cusparse.h>

#include "runtime/gpu.cuh"

// A copy that lacks one of these is passed over. All are in CUDA 12.0.
// clang-format off
#define CUBLAS_FUNCTIONS(X)                                                                                  \
    X(cublasCreate_v2) X(cublasDestroy_v2) X(cublasSetStream_v2) X(cublasSetWorkspace_v2)                    \
    X(cublasSetPointerMode_v2) X(cublasGetStatusString)                                                      \
    X(cublasDnrm2_v2) X(cublasDdot_v2) X(cublasDaxpy_v2) X(cublasDscal_v2) X(cublasDgemv_v2)                 \
    X(cublasSdot_v2) X(cublasSaxpy_v2) X(cublasSscal_v2) X(cublasSgemv_v2)                                   \
    X(cublasDznrm2_v2) X(cublasZdotc_v2) X(cublasZdotu_v2) X(cublasZaxpy_v2) X(cublasZscal_v2)               \
    X(cublasZgemv_v2)

#define CUSPARSE_FUNCTIONS(X)                                                                                \
    X(cusparseCreate) X(cusparseDestroy) X(cusparseSetStream) X(cusparseGetErrorString)                      \
    X(cusparseCreateCsr) X(cusparseDestroySpMat) X(cusparseSpMatSetAttribute)                                \
    X(cusparseCreateDnVec) X(cusparseDestroyDnVec) X(cusparseDnVecSetValues)                                 \
    X(cusparseSpMV_bufferSize) X(cusparseSpMV)                                                               \
    X(cusparseSpSV_createDescr) X(cusparseSpSV_destroyDescr) X(cusparseSpSV_bufferSize)                      \
    X(cusparseSpSV_analysis) X(cusparseSpSV_solve)
// clang-format on

#define LIBRARY_MEMBER(name) decltype(&::name) name;

// On the device's stream, in device pointer mode, with a workspace of its own so that calls can be captured.
struct Cublas {
    cublasHandle_t handle;
    CUBLAS_FUNCTIONS(LIBRARY_MEMBER)
};

// On the device's stream, in host pointer mode.
struct Cusparse {
    cusparseHandle_t handle;
    CUSPARSE_FUNCTIONS(LIBRARY_MEMBER)
    decltype(&::cusparseSpMV) cusparseSpMV_preprocess; // NULL before CUDA 12.4
    void *library;                                     // for dlsym
};

// The device owns these. They return NULL on failure. The first call allocates, so it can't be captured.
const Cublas *device_cublas(Device *device);
const Cusparse *device_cusparse(Device *device);

bool cublas_succeeded(Device *device, cublasStatus_t status, const char *call);
bool cusparse_succeeded(Device *device, cusparseStatus_t status, const char *call);

// For example CUBLAS_CALL(device, blas->cublasDdot_v2(blas->handle, ...)).
#define CUBLAS_CALL(device, call) (device_ok(device) && cublas_succeeded(device, call, #call))
#define CUSPARSE_CALL(device, call) (device_ok(device) && cusparse_succeeded(device, call, #call))
