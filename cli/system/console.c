#include "cli/system/console.h"

#include "cli/peers/peers.h"
#include "cli/system/escape.h"
#include "cli/system/launcher.h"
#include "cli/system/process.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool is_quiet;
static atomic_bool status_is_shown;
static struct {
    char *text;
    bool urgent;
} * warnings;
static int warning_count, warnings_printed;
static char last_complaint[sizeof((cgsolve_error *)NULL)->message];

void console_set_quiet(bool quiet) {
    is_quiet = quiet;
}

static void print_message(const char *style, const char *heading, const char *message) {
    if (peers_rank() > 0)
        return;
    console_clear_status();
    terminal_style(stderr, style);
    fputs(heading, stderr);
    terminal_style(stderr, "0");
    put_plain(stderr, message);
    fputc('\n', stderr);
    fflush(stderr);
}

int complain(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = must_vprint(format, arguments);
    va_end(arguments);
    for (int i = warnings_printed; status == EXIT_REFUSED && i < warning_count; i++)
        if (warnings[i].urgent)
            must_append(&message, " (Note: %s)", warnings[i].text);
    print_message("1;31", "cgsolve: ", message);
    snprintf(last_complaint, sizeof last_complaint, "%s", message);
    free(message);
    return status;
}

const char *console_last_complaint(void) {
    return last_complaint;
}

int exit_status_of(cgsolve_status status) {
    return status == CGSOLVE_BAD_ARGUMENT || status == CGSOLVE_BAD_INPUT ? EXIT_REFUSED : EXIT_FAILED;
}

int complain_of(const cgsolve_error *error, const char *input_name) {
    int status = exit_status_of(error->status);
    if (input_name && error->status == CGSOLVE_BAD_INPUT)
        return complain(status, "%s: %s", input_name, error->message);
    return complain(status, "%s", error->message);
}

void console_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = must_vprint(format, arguments);
    va_end(arguments);
    for (int i = 0; i < warning_count; i++) {
        if (strcmp(warnings[i].text, message) == 0) {
            free(message);
            return;
        }
    }
    warnings = must_resize(warnings, (size_t)warning_count + 1, sizeof *warnings);
    warnings[warning_count].text = message;
    warnings[warning_count++].urgent = false;
}

void console_warn_urgently(const char *message) {
    console_warn("%s", message);
    for (int i = 0; i < warning_count; i++)
        warnings[i].urgent |= strcmp(warnings[i].text, message) == 0;
}

void console_flush_warnings(void) {
    for (; warnings_printed < warning_count; warnings_printed++)
        if (!is_quiet || warnings[warnings_printed].urgent)
            print_message("1;33", "cgsolve: warning: ", warnings[warnings_printed].text);
}

const char *console_warning(int index) {
    return index < warning_count ? warnings[index].text : NULL;
}

static bool is_capable_terminal(FILE *stream) {
    const char *kind = getenv("TERM");
    return reaches_terminal(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

void console_status(const char *format, ...) {
    if (is_quiet || peers_rank() > 0 || !is_capable_terminal(stderr))
        return;
    char line[256];
    size_t width = (size_t)terminal_width(stderr); /* a line that wrapped could not be rewritten */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, width < sizeof line ? width : sizeof line, format, arguments);
    va_end(arguments);
    status_is_shown = true;
    fputc('\r', stderr);
    put_plain(stderr, line);
    fputs("\033[K", stderr);
    fflush(stderr);
}

void console_clear_status(void) {
    static const char erase[] = "\r\033[K";
    if (atomic_exchange(&status_is_shown, false))
        (void)!write(STDERR_FILENO, erase, sizeof erase - 1);
}

int terminal_width(FILE *stream) {
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        return size.ws_col;
    const char *columns = getenv("COLUMNS");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    return width > 0 && width < 10000 ? (int)width : 80;
}

bool terminal_has_unicode(void) {
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *locale = getenv(variables[i]);
        if (locale && *locale)
            return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
    return false;
}

static bool terminal_has_colour(FILE *stream) {
    const char *refusal = getenv("NO_COLOR");
    return !(refusal && *refusal) && is_capable_terminal(stream);
}

void terminal_style(FILE *stream, const char *style) {
    if (terminal_has_colour(stream))
        fprintf(stream, "\033[%sm", style);
}
