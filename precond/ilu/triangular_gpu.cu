// cuSPARSE's SpSV wants offsets as wide as the columns, and a buffer for each matrix that stays untouched
// from the analysis to the last solve.
#include <stdlib.h>

#include "precond/ilu/triangular.h"
#include "runtime/libraries.cuh"
#include "runtime/memory.h"

struct GpuTriangle {
    int32_t *row_start, *column;
    double *value;
    void *buffer;
    cusparseSpMatDescr_t matrix;
    cusparseSpSVDescr_t analysis;
    double *solution;
    cusparseDnVecDescr_t solution_vector; // the other triangle's right-hand side
};

struct GpuSubstitution {
    Device *device;
    const Cusparse *sparse;
    int32_t rows;
    cudaDataType type;
    size_t value_bytes;
    GpuTriangle lower, upper;
};

static const Complex ONE = 1; // and its first part is a real 1

static void upload_triangle(Device *device, const Csr *host, GpuTriangle *t) {
    int32_t *narrow = (int32_t *)host_alloc(&device->error, (int64_t)host->rows + 1, sizeof(int32_t));
    if (!narrow)
        return;
    for (int64_t i = 0; i <= host->rows; i++)
        narrow[i] = (int32_t)host->row_start[i];
    t->row_start = (int32_t *)device_uploaded(device, narrow, (int64_t)host->rows + 1, sizeof(int32_t));
    t->column = (int32_t *)device_uploaded(device, host->column, host->nnz, sizeof(int32_t));
    t->value =
        (double *)device_uploaded(device, host->value, host->nnz, precision_bytes(csr_precision(host)));
    free(narrow);
}

static void describe_triangle(GpuSubstitution *s, const Csr *host, cusparseFillMode_t side, GpuTriangle *t) {
    const Cusparse *sparse = s->sparse;
    cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
    upload_triangle(s->device, host, t);
    (void)CUSPARSE_CALL(s->device,
                        sparse->cusparseCreateCsr(&t->matrix, s->rows, s->rows, host->nnz, t->row_start,
                                                  t->column, t->value, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                                  CUSPARSE_INDEX_BASE_ZERO, s->type));
    (void)CUSPARSE_CALL(s->device, sparse->cusparseSpMatSetAttribute(t->matrix, CUSPARSE_SPMAT_FILL_MODE,
                                                                     &side, sizeof side));
    (void)CUSPARSE_CALL(s->device, sparse->cusparseSpMatSetAttribute(t->matrix, CUSPARSE_SPMAT_DIAG_TYPE,
                                                                     &diagonal, sizeof diagonal));
    (void)CUSPARSE_CALL(s->device,
                        sparse->cusparseCreateDnVec(&t->solution_vector, s->rows, t->solution, s->type));
    (void)CUSPARSE_CALL(s->device, sparse->cusparseSpSV_createDescr(&t->analysis));
}

// The three phases of SpSV must be given the same arguments.
template <typename Phase, typename... Extra>
static cusparseStatus_t spsv(GpuSubstitution *s, Phase phase, GpuTriangle *t, Extra... extra) {
    const GpuTriangle *other = t == &s->lower ? &s->upper : &s->lower;
    return phase(s->sparse->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &ONE, t->matrix, other->solution_vector,
                 t->solution_vector, s->type, CUSPARSE_SPSV_ALG_DEFAULT, t->analysis, extra...);
}

static void analyse(GpuSubstitution *s, GpuTriangle *t) {
    size_t bytes = 0;
    (void)CUSPARSE_CALL(s->device, spsv(s, s->sparse->cusparseSpSV_bufferSize, t, &bytes));
    t->buffer = device_zeroed(s->device, (int64_t)bytes + 1, 1);
    (void)CUSPARSE_CALL(s->device, spsv(s, s->sparse->cusparseSpSV_analysis, t, t->buffer));
}

// Clearing the solution keeps a NaN from an earlier solve out of this one.
static void solve(GpuSubstitution *s, GpuTriangle *t) {
    device_fill(s->device, t->solution, 0, (size_t)s->rows * s->value_bytes);
    (void)CUSPARSE_CALL(s->device, spsv(s, s->sparse->cusparseSpSV_solve, t));
}

static void release(GpuSubstitution *s, GpuTriangle *t) {
    if (t->analysis)
        cusparse_succeeded(s->device, s->sparse->cusparseSpSV_destroyDescr(t->analysis), "SpSV_destroyDescr");
    if (t->matrix)
        cusparse_succeeded(s->device, s->sparse->cusparseDestroySpMat(t->matrix), "cusparseDestroySpMat");
    if (t->solution_vector)
        cusparse_succeeded(s->device, s->sparse->cusparseDestroyDnVec(t->solution_vector),
                           "cusparseDestroyDnVec");
    device_free_each(s->device, t->buffer, t->row_start, t->column, t->value);
}

bool gpu_substitution_available(Device *device) {
    if (device_ok(device) && !device_cusparse(device) && device->error.status == STATUS_DEVICE) {
        device->error.status = STATUS_OK;
        return false;
    }
    return device_ok(device);
}

GpuSubstitution *gpu_substitution_create(Device *device, const Triangles *t, double *x, Watch *watch) {
    watch_begin(watch, "preparing the GPU", 1);
    const Cusparse *sparse = device_cusparse(device);
    GpuSubstitution *s = sparse ? (GpuSubstitution *)host_zeroed(&device->error, 1, sizeof *s) : NULL;
    if (!s)
        return NULL;
    s->device = device;
    s->sparse = sparse;
    s->rows = t->lower.rows;
    s->type = t->lower.is_complex ? CUDA_C_64F : CUDA_R_64F;
    s->value_bytes = precision_bytes(csr_precision(&t->lower));
    s->lower.solution = (double *)device_zeroed(device, s->rows, s->value_bytes);
    s->upper.solution = x;
    describe_triangle(s, &t->lower, CUSPARSE_FILL_MODE_LOWER, &s->lower);
    watch_goes_on(watch, VISITS_BETWEEN_REPORTS, 1, 4);
    describe_triangle(s, &t->upper, CUSPARSE_FILL_MODE_UPPER, &s->upper);
    watch_goes_on(watch, VISITS_BETWEEN_REPORTS, 2, 4);
    analyse(s, &s->lower);
    watch_goes_on(watch, VISITS_BETWEEN_REPORTS, 3, 4);
    analyse(s, &s->upper);
    if (device_wait(device))
        return s;
    gpu_substitution_destroy(s);
    return NULL;
}

void gpu_substitution_run(GpuSubstitution *s) {
    solve(s, &s->lower);
    solve(s, &s->upper);
}

void gpu_substitution_destroy(GpuSubstitution *s) {
    if (!s)
        return;
    release(s, &s->lower);
    release(s, &s->upper);
    device_free(s->device, s->lower.solution);
    free(s);
}
