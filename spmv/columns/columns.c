#include "spmv/columns/columns.h"

#include "spmv/nodes/node_tiles.h"

// The columns fill the registers that a larger block would.
static int node_size_of(const Operator *a) {
    const int size = a->csr5->node_size;
    return size % 3 == 0 ? 3 : size % 2 == 0 ? 2 : 1;
}

Operator *operator_for_columns(Operator *a, int width_bits) {
    Csr copy;
    if (!a || !operator_export_csr(a, &copy))
        return NULL;
    const OperatorOptions options = {.precision = a->precision, .width_bits = width_bits};
    Operator *wide = node_tiles_create(a->device, &copy, true, node_size_of(a), &options);
    csr_device_free(a->device, &copy);
    return wide;
}
