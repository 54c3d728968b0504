/* Poisson's equation on a square, with each rank assembling its own rows.
 *
 *     mpicc poisson.c $(pkg-config --cflags --libs cgsolve-mpi) -o poisson && mpiexec -n 4 ./poisson
 */
#include <cgsolve_mpi.h>
#include <stdlib.h>

enum { SIDE = 100 };

typedef struct {
    int64_t *start, *column;
    double *value, *b, *x;
} Rows;

/* Columns have the numbers of the whole matrix. Returns the count of entries. */
static int64_t assemble(Rows rows, int64_t first, int64_t count) {
    int64_t nnz = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = first + i, across = row % SIDE, up = row / SIDE;
        const int64_t offset[] = {-SIDE, -1, 0, 1, SIDE};
        const int exists[] = {up > 0, across > 0, 1, across < SIDE - 1, up < SIDE - 1};
        for (int k = 0; k < 5; k++) {
            if (exists[k]) {
                rows.column[nnz] = row + offset[k];
                rows.value[nnz++] = offset[k] == 0 ? 4 : -1;
            }
        }
        rows.start[i + 1] = nnz;
        rows.b[i] = 1.0 / ((SIDE + 1) * (SIDE + 1));
    }
    return nnz;
}

static void *allocate(int64_t count, size_t size) {
    void *block = calloc((size_t)count + 1, size);
    if (!block)
        exit(MPI_Abort(MPI_COMM_WORLD, 1));
    return block;
}

int main(int argc, char **argv) {
    int rank, ranks, threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int64_t n = (int64_t)SIDE * SIDE, first = n * rank / ranks, count = n * (rank + 1) / ranks - first;
    const Rows rows = {allocate(count, sizeof(int64_t)), allocate(5 * count, sizeof(int64_t)),
                       allocate(5 * count, sizeof(double)), allocate(count, sizeof(double)),
                       allocate(count, sizeof(double))};

    cgsolve_sparse a = CGSOLVE_INIT(cgsolve_sparse);
    a.rows = count;
    a.columns = n;
    a.nnz = assemble(rows, first, count);
    a.row = rows.start;
    a.column = rows.column;
    a.values = rows.value;
    a.row_type = a.column_type = CGSOLVE_INT64;

    cgsolve_solver *solver = NULL;
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    cgsolve_error error;
    const int failed = cgsolve_mpi_solver_create(MPI_COMM_WORLD, &a, NULL, &solver, &error) ||
                       cgsolve_solve(solver, rows.b, NULL, rows.x, CGSOLVE_HOST, &result, &error);
    cgsolve_solver_destroy(solver);

    double peak = 0;
    for (int64_t i = 0; i < count; i++)
        peak = rows.x[i] > peak ? rows.x[i] : peak;
    MPI_Allreduce(MPI_IN_PLACE, &peak, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0 && failed)
        (void)fprintf(stderr, "%s\n", error.message);
    else if (rank == 0)
        printf("%s after %lld iterations; the peak is %.4f, in theory 0.0737\n",
               cgsolve_reason_name(result.reason), (long long)result.iterations, peak);

    free(rows.start), free(rows.column), free(rows.value), free(rows.b), free(rows.x);
    MPI_Finalize();
    return failed || result.reason != CGSOLVE_CONVERGED;
}
