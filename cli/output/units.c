#include "cli/output/units.h"

#include "cli/system/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static short_text PRINTF_LIKE(1) short_text_of(const char *format, ...) {
    short_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

short_text as_count(int64_t count) {
    short_text digits = short_text_of("%" PRId64, count);
    short_text grouped = {{0}};
    int left = snprintf(NULL, 0, "%" PRId64, count);
    char *next = grouped.text;
    for (const char *digit = digits.text; *digit; digit++) {
        *next++ = *digit;
        if (--left > 0 && left % 3 == 0 && *digit != '-')
            *next++ = ',';
    }
    return grouped;
}

short_text as_counted(int64_t count, const char *thing) {
    return short_text_of("%s %s%s", as_count(count).text, thing, count == 1 ? "" : "s");
}

short_text as_figure(double value) {
    if (!isfinite(value))
        return short_text_of("-");
    double size = fabs(value);
    if (size >= 1e6 || size < 0.9995)
        return short_text_of("%.3g", value);
    return short_text_of("%.*f", (size < 99.95) + (size < 9.995), value);
}

short_text as_seconds(double seconds) {
    if (!isfinite(seconds))
        return short_text_of("-");
    if (seconds >= 3600)
        return short_text_of("%.0f h %.0f min", floor(seconds / 3600), floor(fmod(seconds, 3600) / 60));
    if (seconds >= 120)
        return short_text_of("%.0f min %.0f s", floor(seconds / 60), floor(fmod(seconds, 60)));
    if (seconds >= 0.9995 || seconds == 0)
        return short_text_of("%s s", as_figure(seconds).text);
    if (seconds >= 0.9995e-3)
        return short_text_of("%s ms", as_figure(1e3 * seconds).text);
    return short_text_of("%s us", as_figure(1e6 * seconds).text);
}

short_text as_bytes(double bytes) {
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    if (bytes < 1000)
        return short_text_of("%.0f bytes", bytes);
    int unit = 0;
    for (bytes /= 1000; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    return short_text_of("%s %s", as_figure(bytes).text, units[unit]);
}

short_text as_percent(double part, double whole) {
    return whole > 0 && isfinite(part) ? short_text_of("%.1f%%", 100 * part / whole) : short_text_of("-");
}

short_text as_exact(double value) {
    for (int digits = 15; digits < 17; digits++) {
        short_text shorter = short_text_of("%.*g", digits, value);
        if (strtod(shorter.text, NULL) == value)
            return shorter;
    }
    return short_text_of("%.17g", value);
}
