#include "solver/driver/holding.h"

Renumbering renumber_for_solves(Device *device, Csr *a, const CsrFacts *facts,
                                const cgsolve_options *options) {
    (void)device, (void)a, (void)facts, (void)options;
    return (Renumbering){0};
}

OperatorOptions tiling_for_solves(const CsrFacts *facts, const cgsolve_options *options) {
    const bool halves = options->storage == CGSOLVE_STORAGE_AUTO && facts->symmetric;
    return (OperatorOptions){.triangle = halves ? TRIANGLE_WHERE_IT_PAYS : TRIANGLE_NEVER,
                             .sigma = options->sigma,
                             .cusparse = options->spmv == CGSOLVE_SPMV_CUSPARSE};
}
