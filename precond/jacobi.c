// M is the diagonal of A.
#include <inttypes.h>

#include "precond/jacobi_loops.h"
#include "precond/preconditioner.h"
#include "runtime/memory.h"

static void update(Preconditioner *m, const PreconditionerSetup *setup) {
    Operator *a = setup->a;
    const int64_t parts = (int64_t)a->rows * precision_parts(a->precision);
    double *fetched = setup->diagonal ? NULL : device_alloc(m->device, parts, sizeof *fetched);
    if (!fetched && !setup->diagonal)
        return;
    if (fetched)
        operator_diagonal(a, fetched);
    (a->precision == PRECISION_COMPLEX ? invert_complex_diagonal : invert_diagonal)(
        m->device, a->rows,
        (DiagonalInversion){fetched ? fetched : setup->diagonal, m->inverse_diagonal, a->precision,
                            setup->shape, one_in_scale(a)});
    device_free(m->device, fetched);
    const CsrFacts *facts = setup->facts;
    if (facts->zero_diagonals == 1)
        add_warning(setup->warnings, "the diagonal is zero in row %" PRId64 "; Jacobi takes 1 there",
                    facts->first_zero_diagonal + 1);
    else if (facts->zero_diagonals > 1)
        add_warning(setup->warnings,
                    "the diagonal is zero in %" PRId64 " rows, first in row %" PRId64
                    "; Jacobi takes 1 there",
                    facts->zero_diagonals, facts->first_zero_diagonal + 1);
}

Preconditioner *jacobi_create(const PreconditionerSetup *setup) {
    Operator *a = setup->a;
    Preconditioner *m = host_zeroed(&a->device->error, 1, sizeof *m);
    if (!m)
        return NULL;
    const size_t size = precision_bytes(a->precision);
    *m = (Preconditioner){.device = a->device,
                          .inverse_diagonal = device_zeroed(a->device, padded_rows(a->rows), size),
                          .update = update,
                          .capturable = true,
                          .bytes_moved = 3.0 * a->rows * (double)size};
    update(m, setup);
    return m;
}
