// What stands for cusparse.cu in a build without CUDA.
#include "spmv/operator.h"

#ifndef CGSOLVE_CUDA

Operator *cusparse_adopt(Device *device, Csr *a, const OperatorOptions *options) {
    (void)options;
    fail(&device->error, STATUS_BAD_ARGUMENT,
         "cuSPARSE needs a GPU, and this cgsolve was built without CUDA");
    csr_device_free(device, a);
    return NULL;
}

#endif
