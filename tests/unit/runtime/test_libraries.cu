#include <string.h>

#include "runtime/libraries.cuh"
#include "tests/unit/test.h"

TEST_ON_GPU(cublas_loads_and_can_be_captured) {
    const Cublas *blas = device_cublas(device);
    CHECK(blas && blas == device_cublas(device));
    double numbers[4] = {1, 2, 3, 0};
    double *x = (double *)device_alloc(device, 4, sizeof(double));
    device_upload(device, x, numbers, sizeof numbers);
    graph_begin(device);
    (void)CUBLAS_CALL(device, blas->cublasDdot_v2(blas->handle, 3, x, 1, x, 1, x + 3));
    (void)CUBLAS_CALL(device, blas->cublasDscal_v2(blas->handle, 3, x + 3, x, 1));
    Graph *graph = graph_end(device);
    graph_launch(device, graph);
    CHECK(device_download(device, numbers, x, sizeof numbers));
    CHECK(numbers[3] == 14 && numbers[2] == 42);
    graph_destroy(device, graph);
    device_free(device, x);
}

TEST_ON_GPU(a_failed_library_call_is_named) {
    const Cusparse *sparse = device_cusparse(device);
    CHECK(sparse && sparse->handle);
    cusparse_succeeded(device, CUSPARSE_STATUS_ALLOC_FAILED, "sparse->cusparseSpMV(sparse->handle, x)");
    CHECK(device->error.status == STATUS_NO_MEMORY);
    CHECK(strstr(device->error.message, "cusparseSpMV failed on GPU 0: ") == device->error.message);
    device->error.status = STATUS_OK;
}
