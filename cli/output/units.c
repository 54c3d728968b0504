#include "cli/output/units.h"

#include "cli/system/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LEAST_GROUPED 100000

static phrase PRINTF_LIKE(1) phrase_of(const char *format, ...) {
    phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

phrase as_count(int64_t count) {
    phrase digits = phrase_of("%" PRId64, count);
    if (count < LEAST_GROUPED)
        return digits;
    phrase grouped = {{0}};
    int left = snprintf(NULL, 0, "%" PRId64, count);
    char *next = grouped.text;
    for (const char *digit = digits.text; *digit; digit++) {
        *next++ = *digit;
        if (--left > 0 && left % 3 == 0)
            *next++ = ',';
    }
    return grouped;
}

phrase as_counted(int64_t count, const char *thing) {
    return phrase_of("%s %s%s", as_count(count).text, thing, count == 1 ? "" : "s");
}

phrase as_figure(double value) {
    if (!isfinite(value))
        return phrase_of("-");
    double size = fabs(value);
    if (size >= 1e6 || size < 0.9995)
        return phrase_of("%.3g", value);
    return phrase_of("%.*f", (size < 99.95) + (size < 9.995), value);
}

phrase as_seconds(double seconds) {
    if (!isfinite(seconds))
        return phrase_of("-");
    if (seconds >= 3600)
        return phrase_of("%.0f h %.0f min", floor(seconds / 3600), floor(fmod(seconds, 3600) / 60));
    if (seconds >= 120)
        return phrase_of("%.0f min %.0f s", floor(seconds / 60), floor(fmod(seconds, 60)));
    if (seconds >= 0.9995 || seconds == 0)
        return phrase_of("%s s", as_figure(seconds).text);
    if (seconds >= 0.9995e-3)
        return phrase_of("%s ms", as_figure(1e3 * seconds).text);
    return phrase_of("%s us", as_figure(1e6 * seconds).text);
}

phrase as_bytes(double bytes) {
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    if (bytes < 1000)
        return phrase_of("%.0f bytes", bytes);
    int unit = 0;
    for (bytes /= 1000; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    return phrase_of("%s %s", as_figure(bytes).text, units[unit]);
}

phrase as_percent(double part, double whole) {
    return whole > 0 && isfinite(part) ? phrase_of("%.1f%%", 100 * part / whole) : phrase_of("-");
}

phrase as_exact(double value) {
    for (int digits = 15; digits < 17; digits++) {
        phrase shorter = phrase_of("%.*g", digits, value);
        if (strtod(shorter.text, NULL) == value)
            return shorter;
    }
    return phrase_of("%.17g", value);
}
