// The cycle for several columns: a hierarchy with products and vectors of its own, which borrows the rest.
#include "spmv/columns/columns.h"

#include "precond/amg/hierarchy.h"
#include "runtime/memory.h"

static void destroy(Preconditioner *m) {
    const Hierarchy *wide = (const Hierarchy *)m;
    for (const Level *level = wide->levels; level < wide->levels + wide->count; level++) {
        if (level > wide->levels || wide->copies_level_0)
            operator_destroy(level->a);
        operator_destroy(level->prolongation);
        operator_destroy(level->restriction);
        device_free_each(m->device, level->work[0], level->work[1], level->r, level->z);
    }
}

static void widen_level(const Hierarchy *wide, Level *level, Operator *callers) {
    const int bits = wide->width_bits;
    level->a = level > wide->levels || wide->copies_level_0 ? operator_for_columns(level->a, bits) : callers;
    level->prolongation = operator_for_columns(level->prolongation, bits);
    level->restriction = operator_for_columns(level->restriction, bits);
    void **vectors[] = {&level->work[0], &level->work[1], &level->r, &level->z};
    for (size_t v = 0; v < sizeof vectors / sizeof *vectors; v++)
        if (*vectors[v])
            *vectors[v] = device_zeroed(wide->base.device, (int64_t)level->rows << bits,
                                        precision_bytes(wide->precision));
}

Preconditioner *hierarchy_for_columns(const Preconditioner *m, Operator *a) {
    Hierarchy *wide = device_ok(m->device) ? host_alloc(&m->device->error, 1, sizeof *wide) : NULL;
    if (!wide)
        return NULL;
    *wide = *(const Hierarchy *)m;
    wide->base = (Preconditioner){
        .device = m->device, .apply = hierarchy_cycle, .destroy = destroy, .capturable = true};
    wide->width_bits = a->width_bits;
    for (int depth = 0; depth < wide->count; depth++)
        widen_level(wide, &wide->levels[depth], a);
    if (device_ok(m->device))
        wide->base.bytes_moved = hierarchy_cycle_bytes(wide);
    return &wide->base;
}
