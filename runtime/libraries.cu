#include "runtime/libraries.cuh"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/gpu_state.cuh"
#include "runtime/library_search.h"
#include "runtime/memory.h"

// A library is ready once its handle is set.
struct Libraries {
    Cublas cublas;
    Cusparse cusparse;
    void *cublas_workspace;
};

static Libraries *libraries_of(Device *device) {
    if (!device->is_gpu)
        fail(&device->error, STATUS_BAD_ARGUMENT, "cuBLAS and cuSPARSE need a GPU");
    if (device_ok(device) && !gpu_of(device)->libraries)
        gpu_of(device)->libraries = (Libraries *)host_zeroed(&device->error, 1, sizeof(Libraries));
    return device_ok(device) ? gpu_of(device)->libraries : NULL;
}

struct Loading {
    const char *const *functions; // ends with NULL
    void *library;
    char refusal[512]; // why the first copy that exists wouldn't do
};

static bool try_copy(Loading *loading, const char *path, int flags) {
    // Binding now finds a dependency that is too old, which would otherwise end the process at a later call.
    void *library = dlopen(path, RTLD_NOW | flags);
    const char *const *lacking = loading->functions;
    while (library && *lacking && dlsym(library, *lacking))
        lacking++;
    if (!*lacking) {
        loading->library = library;
        return true;
    }
    const char *reason = dlerror();
    if (!loading->refusal[0] && library)
        snprintf(loading->refusal, sizeof loading->refusal, " (%s is too old: it lacks %s)", path, *lacking);
    else if (!loading->refusal[0] && reason && path[0] == '/')
        snprintf(loading->refusal, sizeof loading->refusal, " (%s)", reason);
    if (library)
        dlclose(library);
    return false;
}

void *load_library(Error *error, const char *name, int major, const char *const *functions) {
    constexpr int CUDA_MAJOR = CUDART_VERSION / 1000;
    char soname[64];
    snprintf(soname, sizeof soname, "lib%s.so.%d", name, major);
    Loading loading = {functions, NULL, ""};
    const auto accept = [](const char *path, void *context) { return try_copy((Loading *)context, path, 0); };
    const LibrarySearch search = {soname, name, CUDA_MAJOR, CUDA_LIBRARY_FOLDER, accept, &loading};
    if (!try_copy(&loading, soname, RTLD_NOLOAD) && !search_for_library(&search))
        fail(error, STATUS_DEVICE,
             "can't load %s%s: install the CUDA %d libraries or pip's nvidia-%s%s, or add their folder to "
             "LD_LIBRARY_PATH",
             soname, loading.refusal, CUDA_MAJOR, name, CUDA_MAJOR == 12 ? "-cu12" : "");
    return loading.library;
}

#define FUNCTION_NAME(name) #name,
#define FIND_FUNCTION(name) table->name = library ? (decltype(table->name))dlsym(library, #name) : NULL;

static void load_cublas(Device *device, Cublas *table) {
    const char *const functions[] = {CUBLAS_FUNCTIONS(FUNCTION_NAME) NULL};
    void *library = load_library(&device->error, "cublas", CUBLAS_VER_MAJOR, functions);
    CUBLAS_FUNCTIONS(FIND_FUNCTION)
}

static void load_cusparse(Device *device, Cusparse *table) {
    const char *const functions[] = {CUSPARSE_FUNCTIONS(FUNCTION_NAME) NULL};
    void *library = load_library(&device->error, "cusparse", CUSPARSE_VER_MAJOR, functions);
    CUSPARSE_FUNCTIONS(FIND_FUNCTION)
    FIND_FUNCTION(cusparseSpMV_preprocess)
    table->library = library;
}

const Cublas *device_cublas(Device *device) {
    Libraries *libraries = libraries_of(device);
    if (!libraries)
        return NULL;
    Cublas *blas = &libraries->cublas;
    if (blas->handle)
        return blas;
    load_cublas(device, blas);
    // The sizes that cuBLAS's manual recommends.
    const size_t workspace_bytes = device->gpu.capability >= 90 ? 32 << 20 : 4 << 20;
    if (device_ok(device) && !libraries->cublas_workspace)
        libraries->cublas_workspace = gpu_allocate(device, workspace_bytes);
    cublasHandle_t handle = NULL;
    if (!CUBLAS_CALL(device, blas->cublasCreate_v2(&handle)))
        return NULL;
    // In this order: setting the stream resets the workspace.
    if (CUBLAS_CALL(device, blas->cublasSetStream_v2(handle, stream_of(device))) &&
        CUBLAS_CALL(device,
                    blas->cublasSetWorkspace_v2(handle, libraries->cublas_workspace, workspace_bytes)) &&
        CUBLAS_CALL(device, blas->cublasSetPointerMode_v2(handle, CUBLAS_POINTER_MODE_DEVICE))) {
        blas->handle = handle;
        return blas;
    }
    blas->cublasDestroy_v2(handle);
    return NULL;
}

const Cusparse *device_cusparse(Device *device) {
    Libraries *libraries = libraries_of(device);
    if (!libraries)
        return NULL;
    Cusparse *sparse = &libraries->cusparse;
    if (sparse->handle)
        return sparse;
    load_cusparse(device, sparse);
    cusparseHandle_t handle = NULL;
    if (!outside_capture(device, "a library's start") ||
        !CUSPARSE_CALL(device, sparse->cusparseCreate(&handle)))
        return NULL;
    if (CUSPARSE_CALL(device, sparse->cusparseSetStream(handle, stream_of(device)))) {
        sparse->handle = handle;
        return sparse;
    }
    sparse->cusparseDestroy(handle);
    return NULL;
}

void close_libraries(Device *device) {
    Libraries *libraries = gpu_of(device)->libraries;
    if (!libraries)
        return;
    if (libraries->cublas.handle)
        libraries->cublas.cublasDestroy_v2(libraries->cublas.handle);
    if (libraries->cusparse.handle)
        libraries->cusparse.cusparseDestroy(libraries->cusparse.handle);
    if (libraries->cublas_workspace)
        gpu_release(device, libraries->cublas_workspace);
    free(libraries);
}

bool cublas_succeeded(Device *device, cublasStatus_t status, const char *call) {
    return status == CUBLAS_STATUS_SUCCESS ||
           fail_in_call(device, status == CUBLAS_STATUS_ALLOC_FAILED ? STATUS_NO_MEMORY : STATUS_DEVICE, call,
                        gpu_of(device)->libraries->cublas.cublasGetStatusString(status));
}

bool cusparse_succeeded(Device *device, cusparseStatus_t status, const char *call) {
    return status == CUSPARSE_STATUS_SUCCESS ||
           fail_in_call(device, status == CUSPARSE_STATUS_ALLOC_FAILED ? STATUS_NO_MEMORY : STATUS_DEVICE,
                        call, gpu_of(device)->libraries->cusparse.cusparseGetErrorString(status));
}
