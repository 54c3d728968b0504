#pragma once

#include <mpi.h>

#include "runtime/ranks/messenger.h"

// Collective. NULL on every rank if one of them is out of memory.
Ranks *messenger_create(MPI_Comm communicator);
