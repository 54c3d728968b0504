// The public calls of libcgsolve_mpi.
#include <string.h>

#include "mpi/cgsolve_mpi.h"
#include "mpi/messenger.h"

static cgsolve_status report(cgsolve_error *error, cgsolve_status status, const char *message) {
    if (error) {
        error->status = status;
        (void)snprintf(error->message, sizeof error->message, "%s", message);
    }
    return status;
}

static bool mpi_is_running(void) {
    int started = 0, finalised = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finalised);
    return started && !finalised;
}

static bool is_one_group(MPI_Comm communicator) {
    int joins_two = 1;
    if (communicator != MPI_COMM_NULL)
        MPI_Comm_test_inter(communicator, &joins_two);
    return !joins_two;
}

cgsolve_status cgsolve_mpi_ranks_create(MPI_Comm communicator, cgsolve_ranks **ranks, cgsolve_error *error) {
    if (!ranks)
        return report(error, CGSOLVE_BAD_ARGUMENT, "ranks is NULL");
    *ranks = NULL;
    if (!mpi_is_running())
        return report(error, CGSOLVE_BAD_ARGUMENT,
                      "MPI isn't running: call MPI_Init first, from the MPI that cgsolve was built with");
    if (!is_one_group(communicator))
        return report(error, CGSOLVE_BAD_ARGUMENT,
                      "the communicator is MPI_COMM_NULL or an intercommunicator");
    *ranks = messenger_create(communicator);
    return *ranks ? report(error, CGSOLVE_OK, "")
                  : report(error, CGSOLVE_NO_MEMORY, "a rank is out of memory");
}

cgsolve_status cgsolve_mpi_ranks_create_f(int64_t communicator, cgsolve_ranks **ranks, cgsolve_error *error) {
    return cgsolve_mpi_ranks_create(mpi_is_running() ? MPI_Comm_f2c((MPI_Fint)communicator) : MPI_COMM_NULL,
                                    ranks, error);
}

// An older program's options are shorter, and the rest keep their defaults.
static cgsolve_options with_ranks(const cgsolve_options *given, cgsolve_ranks *ranks) {
    cgsolve_options options;
    cgsolve_options_init(&options);
    if (given)
        memcpy(&options, given, given->size);
    options.size = sizeof options;
    options.ranks = ranks;
    return options;
}

cgsolve_status cgsolve_mpi_solver_create(MPI_Comm communicator, const cgsolve_sparse *a,
                                         const cgsolve_options *options, cgsolve_solver **solver,
                                         cgsolve_error *error) {
    cgsolve_ranks *ranks = NULL;
    if (solver)
        *solver = NULL;
    cgsolve_status status = cgsolve_mpi_ranks_create(communicator, &ranks, error);
    if (status != CGSOLVE_OK)
        return status;
    int unusable =
        options && (options->size < offsetof(cgsolve_options, transport) || options->size > sizeof *options);
    MPI_Allreduce(MPI_IN_PLACE, &unusable, 1, MPI_INT, MPI_MAX, communicator);
    const cgsolve_options own = with_ranks(unusable ? NULL : options, ranks);
    status = unusable
                 ? report(error, CGSOLVE_BAD_ARGUMENT,
                          "the options are not from cgsolve_options_init(), or are newer than this library")
                 : cgsolve_solver_create(a, &own, solver, error);
    cgsolve_ranks_destroy(ranks);
    return status;
}
