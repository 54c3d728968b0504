// NCCL, loaded on first use. Private to runtime/.
#pragma once

#include "runtime/ranks/collectives.h"

BEGIN_C

// Collective. Gives all ranks a communicator for their GPUs, which ranks->nccl keeps; or gives none, and says
// why.
struct Nccl *nccl_connect(Device *device, Error *why_not);
void nccl_destroy(struct Nccl *nccl, bool broken);

void nccl_sum(Device *device, void *values, int count, Precision precision);
void nccl_start_exchange(Device *device, const Exchange *exchange);
void nccl_finish_exchange(Device *device);

// Waits for a cudaEvent_t, or with NULL for the stream. If a rank has failed meanwhile, it ends the kernels
// that wait for that one.
void nccl_wait(Device *device, void *event);

END_C
