/* Quantities as people read them. Each comes back by value, for use within one call: as_bytes(n).text. */
#ifndef CLI_UNITS_H
#define CLI_UNITS_H

#include <stdint.h>

typedef struct {
    char text[64];
} phrase;

phrase as_count(int64_t count);                      /* 4054 or 1,234,567 */
phrase as_counted(int64_t count, const char *thing); /* 1 row, 2 rows */
phrase as_seconds(double seconds);                   /* 12.3 ms */
phrase as_bytes(double bytes);                       /* 1.25 GB */
phrase as_figure(double value);                      /* three digits, or all those before the point */
phrase as_percent(double part, double whole);
phrase as_exact(double value); /* the shortest text that reads back to the same bits */

#endif
