/* File names and messages are arbitrary bytes. These keep them plain text wherever they are shown. */
#ifndef CLI_SYSTEM_ESCAPE_H
#define CLI_SYSTEM_ESCAPE_H

#include <stdio.h>

void put_plain(FILE *out, const char *text);  /* for a terminal: no control characters */
void put_json(FILE *out, const char *text);   /* with its quotes */
void put_markup(FILE *out, const char *text); /* HTML and SVG, as text or in an attribute */

/* Markup with the micro sign in times, and with options that don't break at their hyphens. */
void put_typeset(FILE *out, const char *text);

/* Adds `word` to a shell command, quoted where it must be. */
void append_shell_word(char **command, const char *word);

#endif
