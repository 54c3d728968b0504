/* Reads and solves on the ranks of a job, with the installed headers and libraries. */
#include <cgsolve_mpi.h>
#include <stdlib.h>

int main(void) {
    MPI_Init(NULL, NULL);
    cgsolve_error error;
    cgsolve_read_options reading = CGSOLVE_INIT(cgsolve_read_options);
    cgsolve_sparse a = CGSOLVE_INIT(cgsolve_sparse);
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    cgsolve_matrix *matrix = NULL;
    cgsolve_vectors *b = NULL;
    cgsolve_solver *solver = NULL;
    int failed = cgsolve_mpi_ranks_create(MPI_COMM_WORLD, &reading.ranks, &error) ||
                 cgsolve_matrix_read("gen:poisson2d:20", &reading, &matrix, &error);
    cgsolve_matrix_view(matrix, &a);
    double x[20 * 20];
    failed = failed || cgsolve_vectors_read("ones", a.rows, &reading, &b, &error) ||
             cgsolve_mpi_solver_create(MPI_COMM_WORLD, &a, NULL, &solver, &error) ||
             cgsolve_solve(solver, cgsolve_vectors_values(b), NULL, x, CGSOLVE_HOST, &result, &error);
    if (failed)
        (void)fprintf(stderr, "%s\n", error.message);
    cgsolve_solver_destroy(solver);
    cgsolve_vectors_destroy(b);
    cgsolve_matrix_destroy(matrix);
    cgsolve_ranks_destroy(reading.ranks);
    MPI_Finalize();
    return failed || result.reason != CGSOLVE_CONVERGED ? EXIT_FAILURE : EXIT_SUCCESS;
}
