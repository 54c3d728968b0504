#include "matrices/values.h"

#include <stdlib.h>

bool has_imaginary_part(const double *pairs, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        if (pairs[2 * k + 1] != 0)
            return true;
    return false;
}

void drop_imaginary_parts(double **pairs, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        (*pairs)[k] = (*pairs)[2 * k];
    double *shrunk = count > 0 ? realloc(*pairs, (size_t)count * sizeof *shrunk) : NULL;
    if (shrunk)
        *pairs = shrunk;
}
