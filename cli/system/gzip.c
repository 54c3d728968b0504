#include "cli/system/gzip.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

static ssize_t write_packed(void *packed, const char *bytes, size_t count) {
    return (ssize_t)gzfwrite(bytes, 1, count, packed);
}

static int close_packed(void *packed) {
    int status = gzclose(packed);
    if (status != Z_OK && status != Z_ERRNO)
        errno = ENOMEM; /* zlib's only other failure in writing */
    return status == Z_OK ? 0 : EOF;
}

FILE *gzip_onto(FILE *file) {
    int descriptor = dup(fileno(file));
    fclose(file);
    if (descriptor < 0)
        return NULL;
    gzFile packed = gzdopen(descriptor, "w");
    cookie_io_functions_t functions = {.write = write_packed, .close = close_packed};
    FILE *stream = packed ? fopencookie(packed, "w", functions) : NULL;
    if (stream)
        return stream;
    if (packed)
        gzclose(packed);
    else
        close(descriptor);
    errno = ENOMEM;
    return NULL;
}
