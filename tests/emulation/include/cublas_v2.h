#pragma once

#include <complex>
#include <cuda_runtime.h>

#define CUBLAS_VER_MAJOR 13

enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS,
    CUBLAS_STATUS_ALLOC_FAILED,
    CUBLAS_STATUS_INVALID_VALUE,
    CUBLAS_STATUS_EXECUTION_FAILED
};
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
typedef std::complex<double> cuDoubleComplex;
typedef struct EmulatedCublas *cublasHandle_t;

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle);
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle);
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t bytes);
cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode);
const char *cublasGetStatusString(cublasStatus_t status);

template <typename Real>
struct EmulatedBlas {
    static cublasStatus_t nrm2(cublasHandle_t handle, int n, const Real *x, int step, double *result);
    static cublasStatus_t dotu(cublasHandle_t handle, int n, const Real *x, int x_step, const Real *y,
                               int y_step, Real *result);
    static cublasStatus_t dot(cublasHandle_t handle, int n, const Real *x, int x_step, const Real *y,
                              int y_step, Real *result);
    static cublasStatus_t axpy(cublasHandle_t handle, int n, const Real *alpha, const Real *x, int x_step,
                               Real *y, int y_step);
    static cublasStatus_t scal(cublasHandle_t handle, int n, const Real *alpha, Real *x, int x_step);
    static cublasStatus_t gemv(cublasHandle_t handle, cublasOperation_t operation, int rows, int columns,
                               const Real *alpha, const Real *a, int leading, const Real *x, int x_step,
                               const Real *beta, Real *y, int y_step);
};

inline constexpr auto &cublasDnrm2_v2 = EmulatedBlas<double>::nrm2;
inline constexpr auto &cublasDznrm2_v2 = EmulatedBlas<cuDoubleComplex>::nrm2;
inline constexpr auto &cublasZdotc_v2 = EmulatedBlas<cuDoubleComplex>::dot;
inline constexpr auto &cublasZdotu_v2 = EmulatedBlas<cuDoubleComplex>::dotu;
inline constexpr auto &cublasZaxpy_v2 = EmulatedBlas<cuDoubleComplex>::axpy;
inline constexpr auto &cublasZscal_v2 = EmulatedBlas<cuDoubleComplex>::scal;
inline constexpr auto &cublasZgemv_v2 = EmulatedBlas<cuDoubleComplex>::gemv;
inline constexpr auto &cublasDdot_v2 = EmulatedBlas<double>::dot;
inline constexpr auto &cublasSdot_v2 = EmulatedBlas<float>::dot;
inline constexpr auto &cublasDaxpy_v2 = EmulatedBlas<double>::axpy;
inline constexpr auto &cublasSaxpy_v2 = EmulatedBlas<float>::axpy;
inline constexpr auto &cublasDscal_v2 = EmulatedBlas<double>::scal;
inline constexpr auto &cublasSscal_v2 = EmulatedBlas<float>::scal;
inline constexpr auto &cublasDgemv_v2 = EmulatedBlas<double>::gemv;
inline constexpr auto &cublasSgemv_v2 = EmulatedBlas<float>::gemv;
