// Reference versions of the cuBLAS calls that cgsolve makes.
#include <cublas_v2.h>

#include "tests/emulation/emulator.h"

using namespace emulator;

struct EmulatedCublas {
    cudaStream_t stream = nullptr;
    cublasPointerMode_t mode = CUBLAS_POINTER_MODE_HOST;
};

// A scalar argument: read at the call in host pointer mode, and when the work runs in device mode.
template <typename Real>
struct Scalar {
    const Real *on_device;
    Real value;

    Scalar(cublasHandle_t handle, const Real *at)
        : on_device(handle->mode == CUBLAS_POINTER_MODE_DEVICE ? at : nullptr),
          value(handle->mode == CUBLAS_POINTER_MODE_DEVICE ? 0 : *at) {}

    Real get() const {
        if (!on_device)
            return value;
        require_allocated(on_device, sizeof value, "cuBLAS, for a scalar in device pointer mode,");
        return *on_device;
    }
};

template <typename Real>
static void require_vector(const Real *x, int64_t n, int64_t step) {
    if (n > 0)
        require_allocated(x, ((n - 1) * step + 1) * sizeof(Real), "cuBLAS");
}

template <typename Real>
static Real conjugated(Real value, bool conjugates) {
    if constexpr (std::is_same_v<Real, cuDoubleComplex>)
        return conjugates ? conj(value) : value;
    else
        return value;
}

// Pairwise, so that single precision loses no more than it does in a GPU's tree of sums.
template <typename Real>
static Real sum_products(int64_t n, const Real *x, int64_t x_step, const Real *y, int64_t y_step,
                         bool conjugates) {
    const int64_t half = n / 2;
    if (n > 16)
        return sum_products(half, x, x_step, y, y_step, conjugates) +
               sum_products(n - half, x + half * x_step, x_step, y + half * y_step, y_step, conjugates);
    Real sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += conjugated(x[i * x_step], conjugates) * y[i * y_step];
    return sum;
}

static cublasStatus_t status_of(cudaError_t status) {
    return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

template <typename Real>
static cublasStatus_t take_dot(cublasHandle_t handle, int n, const Real *x, int x_step, const Real *y,
                               int y_step, Real *result, bool conjugates) {
    const bool to_host = handle->mode == CUBLAS_POINTER_MODE_HOST;
    if (to_host && breaks_capture())
        return CUBLAS_STATUS_EXECUTION_FAILED;
    const cudaError_t status = enqueue(handle->stream, [=] {
        require_vector(x, n, x_step);
        require_vector(y, n, y_step);
        require_vector(result, !to_host, 1);
        if (to_host && is_device_address(result))
            fault("cuBLAS got a device pointer for a result in host pointer mode");
        *result = sum_products(n, x, x_step, y, y_step, conjugates);
    });
    return status_of(to_host ? cudaStreamSynchronize(handle->stream) : status);
}

template <typename Real>
cublasStatus_t EmulatedBlas<Real>::dot(cublasHandle_t handle, int n, const Real *x, int x_step, const Real *y,
                                       int y_step, Real *result) {
    return take_dot(handle, n, x, x_step, y, y_step, result, true);
}

template <typename Real>
cublasStatus_t EmulatedBlas<Real>::dotu(cublasHandle_t handle, int n, const Real *x, int x_step,
                                        const Real *y, int y_step, Real *result) {
    return take_dot(handle, n, x, x_step, y, y_step, result, false);
}

template <typename Real>
cublasStatus_t EmulatedBlas<Real>::nrm2(cublasHandle_t handle, int n, const Real *x, int step,
                                        double *result) {
    if (handle->mode != CUBLAS_POINTER_MODE_DEVICE)
        fault("the emulated nrm2 has only the device pointer mode");
    return status_of(enqueue(handle->stream, [=] {
        require_vector(x, n, step);
        require_vector(result, 1, 1);
        *result = 0;
        for (int i = 0; i < n; i++)
            *result = hypot(*result, (double)std::abs(x[(ptrdiff_t)i * step]));
    }));
}

// cuBLAS doesn't promise that a factor of 0 keeps a NaN in x out of y, so here it doesn't.
template <typename Real>
cublasStatus_t EmulatedBlas<Real>::axpy(cublasHandle_t handle, int n, const Real *alpha, const Real *x,
                                        int x_step, Real *y, int y_step) {
    return status_of(enqueue(handle->stream, [=, scalar = Scalar(handle, alpha)] {
        require_vector(x, n, x_step);
        require_vector(y, n, y_step);
        const Real factor = scalar.get();
        for (int64_t i = 0; i < n; i++)
            y[i * y_step] += factor * x[i * x_step];
    }));
}

template <typename Real>
cublasStatus_t EmulatedBlas<Real>::scal(cublasHandle_t handle, int n, const Real *alpha, Real *x,
                                        int x_step) {
    return status_of(enqueue(handle->stream, [=, scalar = Scalar(handle, alpha)] {
        require_vector(x, n, x_step);
        const Real factor = scalar.get();
        for (int64_t i = 0; i < n; i++)
            x[i * x_step] *= factor;
    }));
}

template <typename Real>
cublasStatus_t EmulatedBlas<Real>::gemv(cublasHandle_t handle, cublasOperation_t operation, int rows,
                                        int columns, const Real *alpha, const Real *a, int leading,
                                        const Real *x, int x_step, const Real *beta, Real *y, int y_step) {
    if (rows < 0 || columns < 0 || leading < max(rows, 1) || x_step <= 0 || y_step <= 0)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (rows == 0 || columns == 0)
        return CUBLAS_STATUS_SUCCESS;
    const bool transposed = operation != CUBLAS_OP_N;
    const int64_t outputs = transposed ? columns : rows, inputs = transposed ? rows : columns;
    return status_of(
        enqueue(handle->stream, [=, of_sum = Scalar(handle, alpha), of_y = Scalar(handle, beta)] {
            require_vector(a, (int64_t)leading * (columns - 1) + rows, 1);
            require_vector(x, inputs, x_step);
            require_vector(y, outputs, y_step);
            const Real sum_factor = of_sum.get(), y_factor = of_y.get();
            for (int64_t i = 0; i < outputs; i++) {
                const Real sum = sum_products(inputs, a + (transposed ? i * leading : i),
                                              transposed ? 1 : leading, x, x_step, operation == CUBLAS_OP_C);
                y[i * y_step] = sum_factor * sum + (y_factor == Real(0) ? Real(0) : y_factor * y[i * y_step]);
            }
        }));
}

template struct EmulatedBlas<double>;
template struct EmulatedBlas<float>;
template struct EmulatedBlas<cuDoubleComplex>;

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    if (breaks_capture())
        return CUBLAS_STATUS_EXECUTION_FAILED;
    *handle = new EmulatedCublas;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t, void *workspace, size_t) {
    return (uintptr_t)workspace % 256 == 0 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
    handle->mode = mode;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_INVALID_VALUE ? "invalid value" : "not permitted during a capture";
}
