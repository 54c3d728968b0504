// Which copy of cuSPARSE is loaded, among those that a test installs.
#ifdef CGSOLVE_EMULATED

#include <errno.h>

#include "matrices/generate.h"
#include "runtime/libraries.cuh"
#include "spmv/operator.h"
#include "tests/unit/emulation/setting.cuh"
#include "tests/unit/test.h"
#include "tests/unit/tree.h"

// Leaves the device's error as the loader set it.
static const Cusparse *load_with(Device *device, const char *variable, const char *folder) {
    const Setting none("CGSOLVE_EMULATED_LIBRARIES", "0"), where(variable, test_path(folder));
    return device_cusparse(device);
}

static void expect_to_load(const char *variable, const char *folder) {
    Error error = {};
    Device *device = device_open_gpu(0, 1, &error);
    CHECK(device);
    CHECK_THAT(load_with(device, variable, folder), "%s=%s: %s", variable, folder, device->error.message);
    device_close(device);
}

TEST_ON_GPU(the_loader_finds_pips_wheels) {
    tree_write("target/nvidia/cusparse/lib/libcusparse.so.12", "lacks:");
    expect_to_load("PYTHONPATH", "target");
    tree_write("venv [1]/bin/python", "");
    tree_write("venv [1]/lib/python3.12/site-packages/nvidia/cu13/lib/libcusparse.so.12", "lacks:");
    expect_to_load("PATH", "venv [1]/bin");
    tree_write("home/.local/lib/python3.10/site-packages/nvidia/cu13/lib/libcusparse.so.12", "lacks:");
    expect_to_load("HOME", "home");

    char *const own_name = program_invocation_name;
    program_invocation_name = (char *)test_path("venv [1]/bin/python");
    expect_to_load("PATH", "nowhere");
    program_invocation_name = own_name;
}

TEST_ON_GPU(the_loader_passes_over_a_copy_that_is_too_old) {
    tree_write("old/libcusparse.so.12", "lacks: cusparseSpSV_solve");
    tree_write("new/nvidia/cu13/lib/libcusparse.so.12", "lacks:");
    CHECK(!load_with(device, "LD_LIBRARY_PATH", "old"));
    CHECK_THAT(strstr(device->error.message, "old/libcusparse.so.12 is too old: it lacks cusparseSpSV_solve"),
               "%s", device->error.message);
    device->error = Error{};
    const Setting old("LD_LIBRARY_PATH", test_path("old"));
    const Cusparse *sparse = load_with(device, "PYTHONPATH", "new");
    CHECK(sparse && sparse->cusparseSpSV_solve);
}

TEST_ON_GPU(the_loader_takes_the_cusparse_of_cuda_12_0) {
    tree_write("first/libcusparse.so.12", "lacks: cusparseSpMV_preprocess cusparseCreateSlicedEll");
    const Cusparse *sparse = load_with(device, "LD_LIBRARY_PATH", "first");
    CHECK(sparse && !sparse->cusparseSpMV_preprocess);
    Csr host = {}, a = {};
    CHECK(generate_named_matrix("poisson2d:4", 1, &host, &device->error) && csr_upload(device, &host, &a));
    const OperatorOptions options = {};
    Operator *op = cusparse_adopt(device, &a, &options);
    CHECK(op && device_wait(device));
    operator_destroy(op);
    csr_free(&host);
}

#endif
