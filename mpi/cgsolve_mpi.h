/* cgsolve across the processes of an MPI job. Link with -lcgsolve_mpi -lcgsolve.
 *
 * Each rank holds a run of the matrix's rows, in the order of the ranks, and the same rows of b, x and the
 * hints. A rank may have none. Every call on such a solver that returns a status is collective, and so is its
 * destruction.
 */
#ifndef CGSOLVE_MPI_H
#define CGSOLVE_MPI_H

#include <cgsolve.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As cgsolve_solver_create. `a->rows` counts this rank's rows, and COO row indices count from its first.
 * Column indices and `a->columns` are the whole matrix's. */
CGSOLVE_API cgsolve_status cgsolve_mpi_solver_create(MPI_Comm communicator, const cgsolve_sparse *a,
                                                     const cgsolve_options *options, cgsolve_solver **solver,
                                                     cgsolve_error *error);

/* For options of any kind that have `ranks`. Solvers that share them connect through NCCL only once, and
 * serve one thread at a time. The communicator is copied. */
CGSOLVE_API cgsolve_status cgsolve_mpi_ranks_create(MPI_Comm communicator, cgsolve_ranks **ranks,
                                                    cgsolve_error *error);

/* The same from a Fortran handle, such as mpi4py's Comm.py2f() gives. */
CGSOLVE_API cgsolve_status cgsolve_mpi_ranks_create_f(int64_t communicator, cgsolve_ranks **ranks,
                                                      cgsolve_error *error);

#ifdef __cplusplus
}
#endif

#endif
