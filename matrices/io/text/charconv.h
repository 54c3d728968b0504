// C++'s exact and fast number conversions, for C. Each returns NULL where it can't help, and always does in
// a build without them; numbers.c then uses the C library.
#pragma once

#include "runtime/portable.h"

#ifdef CGSOLVE_NO_CXX

static inline const char *charconv_read(const char *first, const char *last, const double *value) {
    (void)first, (void)last, (void)value;
    return NULL;
}

static inline char *charconv_write(const char *first, const char *last, double value) {
    (void)first, (void)last, (void)value;
    return NULL;
}

#else

BEGIN_C

// Each returns the end of the number.
const char *charconv_read(const char *first, const char *last, double *value);
char *charconv_write(char *first, char *last, double value);

END_C

#endif
