// No preconditioning. M is a power of two near the largest entry, which changes no iterate and keeps the
// methods' sums in range.
#include "precond/preconditioner.h"
#include "runtime/memory.h"

static void update(Preconditioner *m, const PreconditionerSetup *setup) {
    const double largest = setup->facts->largest_magnitude;
    const int exponent = largest > 0 ? ilogb(largest) + setup->a->scale_exponent : 0;
    m->uniform = ldexp(1, (int)min64(1000, -exponent));
}

Preconditioner *identity_create(const PreconditionerSetup *setup) {
    const Operator *a = setup->a;
    Preconditioner *m = host_zeroed(&a->device->error, 1, sizeof *m);
    if (!m)
        return NULL;
    *m = (Preconditioner){.device = a->device,
                          .update = update,
                          .capturable = true,
                          .bytes_moved = 2.0 * a->rows * (double)precision_bytes(a->precision)};
    update(m, setup);
    return m;
}
