#include "matrices/real_parts.h"

#include "matrices/real_parts_loops.h"

double *real_parts_of(Device *device, const Csr *a) {
    double *parts = device_alloc(device, a->nnz + CSR_PADDING, sizeof *parts);
    copy_real_parts(device, a->nnz, (RealPartCopy){a->value, parts});
    return parts;
}

void keep_real_parts(Device *device, Csr *a) {
    double *parts = real_parts_of(device, a);
    device_free(device, a->value);
    a->value = parts;
    a->is_complex = false;
}
