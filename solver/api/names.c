// The words for the public header's values.
#include "solver/methods/method.h"

#define RETURN_WORD(value, ...)                                                                              \
    static const char *const words[] = {__VA_ARGS__};                                                        \
    return (size_t)(value) < sizeof words / sizeof *words ? words[value] : NULL

const char *cgsolve_version(void) {
    return CGSOLVE_VERSION;
}

const char *cgsolve_method_name(cgsolve_method method) {
    return method == CGSOLVE_METHOD_AUTO ? "auto" : method_of(method) ? method_of(method)->name : NULL;
}

#define NAME_ENTRY(id, name, create) [CGSOLVE_PRECOND_##id] = name,

const char *cgsolve_precond_name(cgsolve_precond precond) {
    RETURN_WORD(precond, "auto", PRECONDITIONERS(NAME_ENTRY));
}

const char *cgsolve_device_name(cgsolve_device device) {
    RETURN_WORD(device, "auto", "gpu", "cpu");
}

const char *cgsolve_blas_name(cgsolve_blas blas) {
    RETURN_WORD(blas, "fused", "cublas");
}

const char *cgsolve_spmv_name(cgsolve_spmv spmv) {
    RETURN_WORD(spmv, "csr5", "cusparse");
}

const char *cgsolve_precision_name(cgsolve_precision precision) {
    RETURN_WORD(precision, "double", "single", "mixed");
}

const char *cgsolve_resident_name(cgsolve_resident resident) {
    RETURN_WORD(resident, "auto", "off");
}

const char *cgsolve_reorder_name(cgsolve_reorder reorder) {
    RETURN_WORD(reorder, "auto", "off");
}

const char *cgsolve_storage_name(cgsolve_storage storage) {
    RETURN_WORD(storage, "auto", "full");
}

const char *cgsolve_transport_name(cgsolve_transport transport) {
    RETURN_WORD(transport, "auto", "nccl", "mpi");
}

const char *cgsolve_engine_name(cgsolve_engine engine) {
    RETURN_WORD(engine, "cpu", "fused", "cublas", "resident");
}

const char *cgsolve_reason_name(cgsolve_reason reason) {
    RETURN_WORD(reason, "converged", "max_iterations", "stagnated", "diverged", "breakdown", "indefinite",
                "not_finite", "interrupted");
}
