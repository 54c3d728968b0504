/* Quantities as people read them. Each comes back by value, for use within one call: as_bytes(n).text. */
#ifndef CLI_OUTPUT_UNITS_H
#define CLI_OUTPUT_UNITS_H

#include <stdint.h>

typedef struct {
    char text[64];
} short_text;

short_text as_count(int64_t count);                      /* 4,054 */
short_text as_counted(int64_t count, const char *thing); /* 1 row, 2 rows */
short_text as_seconds(double seconds);                   /* 12.3 ms */
short_text as_bytes(double bytes);                       /* 1.25 GB */
short_text as_figure(double value);                      /* three digits, or all those before the point */
short_text as_percent(double part, double whole);
short_text as_exact(double value); /* the shortest text that reads back to the same bits */

#endif
