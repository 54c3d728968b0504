#include "precond/preconditioner.h"

#include <stdlib.h>

#include "precond/preconditioner_loops.h"

bool preconditioner_matrix(const PreconditionerSetup *setup, Csr *a) {
    const double sign = diagonal_is_mostly_negative(setup->facts) ? -1 : 1;
    if (operator_export_csr(setup->a, a) && setup->isolated)
        cut_off_isolated_rows(setup->a->device, a->rows, (Isolation){*a, setup->isolated, sign});
    return device_ok(setup->a->device);
}

void preconditioner_destroy(Preconditioner *m) {
    if (!m)
        return;
    if (m->destroy)
        m->destroy(m);
    device_free(m->device, m->inverse_diagonal);
    free(m);
}
