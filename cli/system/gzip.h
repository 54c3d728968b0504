/* A stream that compresses what is written to it. */
#ifndef CLI_GZIP_H
#define CLI_GZIP_H

#include <stdio.h>

/* Takes over `file`, which has not been written to. On failure it returns NULL and sets errno. */
FILE *gzip_onto(FILE *file);

#endif
