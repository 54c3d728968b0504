#include "runtime/threads.h"
#include "spmv/cpu/format.h"

void for_each_chunk(const CpuCsr5 *m, ChunkWork work, const void *context) {
    const int threads = m->base.device->threads;
    if (threads == 1 || m->chunks < PARALLEL_CHUNKS) {
        for (int64_t chunk = 0; chunk < m->chunks; chunk++)
            work(m, chunk, context);
        return;
    }
#pragma omp parallel for schedule(static) num_threads(threads_granted(threads, m->base.nnz))
    for (int64_t chunk = 0; chunk < m->chunks; chunk++)
        work(m, chunk, context);
}
