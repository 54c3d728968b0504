#include "tests/ranks/world.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/cgsolve_mpi.h"
#include "runtime/ranks/ranks.h"

static Ranks *everyone;

static void leave_world(void) {
    cgsolve_ranks_destroy(everyone);
    MPI_Finalize();
}

// Rank 0 reports for all.
__attribute__((constructor)) static void enter_world(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    if (cgsolve_mpi_ranks_create(MPI_COMM_WORLD, &everyone, NULL) != CGSOLVE_OK || atexit(leave_world) != 0 ||
        (everyone->rank > 0 && !freopen("/dev/null", "w", stdout)))
        MPI_Abort(MPI_COMM_WORLD, 1);
}

Ranks *world(void) {
    return everyone;
}

// The linker sends failed checks here, since the other ranks would wait for one that has left its test.
void __wrap_test_fail(const char *file, int line, const char *format,
                      ...) { // NOLINT(bugprone-reserved-identifier)
    char remark[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(remark, sizeof remark, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "\nFAILED on rank %d: %s:%d: %s\n", everyone->rank, file, line, remark);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

static int64_t weight_before(int rank, Sharing sharing) {
    int64_t sum = 0;
    for (int r = 0; r < rank; r++)
        sum += sharing == EVEN_SHARES ? 1 : r == 1 ? 0 : r + 2;
    return sum;
}

Share share_of(int32_t rows, int node_size, Sharing sharing) {
    const int64_t nodes = rows / node_size, total = max64(1, weight_before(everyone->count, sharing));
    const int32_t first = (int32_t)(nodes * weight_before(everyone->rank, sharing) / total) * node_size;
    const int32_t end = (int32_t)(nodes * weight_before(everyone->rank + 1, sharing) / total) * node_size;
    return (Share){first, end - first};
}

Csr rows_of(const Csr *whole, Share share) {
    const int64_t *start = whole->row_start + share.first;
    Csr part;
    CHECK(csr_alloc_like(
        &part,
        (Csr){share.count, whole->columns, start[share.count] - start[0], .is_complex = whole->is_complex},
        &(Error){0}));
    for (int32_t i = 0; i <= share.count; i++)
        part.row_start[i] = start[i] - start[0];
    memcpy(part.column, whole->column + start[0], (size_t)part.nnz * sizeof *part.column);
    memcpy(part.value, whole->value + start[0] * precision_parts(csr_precision(whole)),
           (size_t)csr_value_count(&part) * sizeof *part.value);
    return part;
}

static void sort_rows(Csr *a) {
    for (int32_t i = 0; i < a->rows; i++) {
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++) {
            const int32_t column = a->column[k];
            const Complex value = csr_value(a, k);
            int64_t at = k;
            for (; at > a->row_start[i] && a->column[at - 1] > column; at--) {
                a->column[at] = a->column[at - 1];
                store_scalar(a->value, csr_precision(a), at, csr_value(a, at - 1));
            }
            a->column[at] = column;
            store_scalar(a->value, csr_precision(a), at, value);
        }
    }
}

Halo *upload_share(Device *device, const Csr *whole, Share rows, Share columns, Csr *part) {
    Csr host = rows_of(whole, rows);
    Halo *halo =
        halo_of_columns(device, columns.count, (GlobalColumns){host.column, host.nnz, 0, false}, host.column);
    CHECK_THAT(halo, "%s", device->error.message);
    host.columns = halo->own + halo->ghosts;
    sort_rows(&host);
    CHECK(csr_upload(device, &host, part));
    csr_free(&host);
    return halo;
}

double *whole_vector(const double *share, int32_t count) {
    Parcels all;
    CHECK(ranks_gather(everyone, &(Error){0}, share, count, sizeof *share, &all));
    free(all.start);
    return all.items;
}
