// A number for a message: 1.5, or 1.5-2i where it has an imaginary part.
#pragma once

#include <stdio.h>

#include "runtime/complex_number.h"

typedef struct {
    char text[64];
} ScalarText;

static inline ScalarText scalar_text(Complex value, int digits) {
    ScalarText made;
    if (imaginary_part(value) == 0)
        (void)snprintf(made.text, sizeof made.text, "%.*g", digits, real_part(value));
    else
        (void)snprintf(made.text, sizeof made.text, "%.*g%+.*gi", digits, real_part(value), digits,
                       imaginary_part(value));
    return made;
}
