// A window of whole lines that slides over a source. Lines end with LF, CRLF or CR.
#pragma once

#include "matrices/io/input/source.h"

typedef struct {
    Source *source;
    const Reader *reader;
    int64_t chunk_bytes;
    char *buffer;
    int64_t capacity;
    // The unread whole lines. The last always has its line end, so scans need no other bound.
    const char *at, *lines_end;
    const char *filled_end;     // of the partial line that follows them
    int64_t line;               // the number of the last one read
    int64_t bytes_without_data; // whoever finds data resets it
    bool ended, failed;
    bool unterminated; // the file's last line had no line end
    bool padded;       // the window ends with a line end that the source didn't give
} Text;

Text text_open(Source *source, const Reader *reader);
void text_close(Text *text);

// Makes at least one line available. This and the next two return false at the end, and on failure, which
// sets `failed`. Spans into the window last until the next call of any of them.
bool text_fill(Text *text);

// Reads a line, and gives it without its end.
bool text_line(Text *text, Span *line);

// The same, past blank lines and comments.
bool text_data_line(Text *text, Span *line);

// Brings more than `bytes` unread bytes into a filled window, or all that are left. False on failure.
bool text_look_ahead(Text *text, int64_t bytes);

// Where the unread lines begin in the source.
int64_t text_position(const Text *text);

// Forgets the window, once the source has moved to the start of the line after `line`.
void text_resume(Text *text, int64_t line);

// Puts back the line that was just read.
void text_unread(Text *text, Span line);

// The line at `start`, which must be inside a window.
static inline Span line_at(const char *start) {
    const char *end = start;
    while (!is_line_end(*end))
        end++;
    return (Span){start, end};
}

// Steps over the line end at `end`. The buffer always has a byte after a CR.
static inline const char *after_line_end(const char *end) {
    return end + 1 + (end[0] == '\r' && end[1] == '\n');
}
