/* Standard error: complaints, warnings and the status line. Also what a terminal can show. */
#ifndef CLI_SYSTEM_CONSOLE_H
#define CLI_SYSTEM_CONSOLE_H

#include "cli/system/memory.h"
#include "solver/cgsolve.h"

#include <stdbool.h>
#include <stdio.h>

/* Quiet leaves only complaints and urgent warnings. */
void console_set_quiet(bool quiet);

/* Each prints one message and returns the exit status. `input_name` may be NULL. */
int complain(int status, const char *format, ...) PRINTF_LIKE(2);
int complain_of(const cgsolve_error *error, const char *input_name);
int exit_status_of(cgsolve_status status);

/* Only rank 0 prints anything here. Another's complaint reaches it through peers_agree(). */
const char *console_last_complaint(void);

/* Warnings are held back until console_flush_warnings(), so that a refusal stays the only message. */
void console_warn(const char *format, ...) PRINTF_LIKE(1);
void console_flush_warnings(void);
const char *console_warning(int index); /* NULL past the last */

/* For a doubt about what the input means. Quiet doesn't hide it, and a refusal repeats it as a likely cause.
 */
void console_warn_urgently(const char *message);

/* One line that rewrites itself, on a terminal only. Clearing it is safe in a signal handler. */
void console_status(const char *format, ...) PRINTF_LIKE(1);
void console_clear_status(void);

int terminal_width(FILE *stream);
bool terminal_has_unicode(void);

/* Starts an SGR style such as "1;32", or ends it with "0", where `stream` takes colour. */
void terminal_style(FILE *stream, const char *style);

#endif
