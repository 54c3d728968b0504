#include "matrices/io/input/text.h"

#include "matrices/io/text/fields.h"
#include "matrices/team.h"
#include "runtime/memory.h"

#include <stdlib.h>

// The window starts small, for small files, and grows to many chunks a thread.
enum { CHUNK_BYTES = 1 << 18, CHUNKS_A_THREAD = 32, FIRST_WINDOW_BYTES = 1 << 16, GROWTH = 8 };

Text text_open(Source *source, const Reader *reader) {
    return (Text){.source = source,
                  .reader = reader,
                  .chunk_bytes = reader->chunk_bytes > 0 ? reader->chunk_bytes : CHUNK_BYTES};
}

void text_close(Text *text) {
    free(text->buffer);
}

static int64_t longest_line(const Text *text) {
    return MAX_LINE_BYTES + BYTES_A_VECTOR_ROW * text->reader->vector_rows;
}

static int64_t next_capacity(const Text *text, int64_t kept) {
    int64_t threads = team_size(text->reader->threads, INT32_MAX, 1);
    int64_t ideal = min64(threads * CHUNKS_A_THREAD * text->chunk_bytes, MAX_LINE_BYTES);
    int64_t grown = min64(text->buffer ? GROWTH * text->capacity : FIRST_WINDOW_BYTES, ideal);
    return min64(max64(max64(grown, text->capacity), 2 * kept), longest_line(text));
}

// A CR at the very end is held back, since its LF may follow.
static const char *end_of_whole_lines(const char *start, const char *end) {
    end -= end > start && end[-1] == '\r';
    while (end > start && !is_line_end(end[-1]))
        end--;
    return end;
}

// Moves the unread bytes to the front and reads on.
static bool slide(Text *text, int64_t least_capacity) {
    int64_t kept = text->buffer ? text->filled_end - text->at : 0;
    int64_t capacity = max64(next_capacity(text, kept), least_capacity);
    if (kept == capacity)
        return refuse(text->reader, text->line + 1,
                      "the line exceeds the limit of %" PRId64 " MiB; write one entry a line",
                      longest_line(text) >> 20);
    if (kept > 0)
        memmove(text->buffer, text->at, (size_t)kept);
    if (capacity > text->capacity) {
        char *grown = host_resize(text->reader->error, text->buffer, capacity + 1, 1);
        if (!grown)
            return false;
        text->buffer = grown;
        text->capacity = capacity;
    }
    int64_t got = source_read(text->source, text->buffer + kept, capacity - kept);
    if (got < 0)
        return false;
    char *end = text->buffer + kept + got;
    text->ended = kept + got < capacity;
    if (text->ended && end > text->buffer && end[-1] != '\n') {
        text->unterminated =
            span_length(line_content((Span){end_of_whole_lines(text->buffer, end), end})) > 0 &&
            end[-1] != '\r';
        *end++ = '\n';
        text->padded = true;
    }
    text->at = text->buffer;
    text->filled_end = end;
    text->lines_end = end_of_whole_lines(text->buffer, end);
    return true;
}

bool text_fill(Text *text) {
    if (text->bytes_without_data > MAX_BYTES_WITHOUT_DATA && !text->failed)
        text->failed = !refuse(text->reader, text->line,
                               "comments and blank lines exceed the limit of %d MiB in a row; remove them",
                               MAX_BYTES_WITHOUT_DATA >> 20);
    while (!text->failed && !text->ended && text->at == text->lines_end)
        text->failed = !slide(text, 0);
    return !text->failed && text->at != text->lines_end;
}

bool text_look_ahead(Text *text, int64_t bytes) {
    if (!text->ended && text->filled_end - text->at <= bytes)
        text->failed = !slide(text, bytes + 1);
    return !text->failed;
}

bool text_line(Text *text, Span *line) {
    if (!text_fill(text))
        return false;
    *line = line_at(text->at);
    text->at = after_line_end(line->end);
    text->line++;
    text->bytes_without_data += text->at - line->start;
    return true;
}

bool text_data_line(Text *text, Span *line) {
    while (text_line(text, line)) {
        if (span_length(line_content(*line)) > 0) {
            text->bytes_without_data = 0;
            return true;
        }
    }
    return false;
}

int64_t text_position(const Text *text) {
    return source_position(text->source) - max64(0, text->filled_end - text->at - text->padded);
}

void text_resume(Text *text, int64_t line) {
    text->at = text->lines_end = text->filled_end = text->buffer;
    text->line = line;
    text->bytes_without_data = 0;
    text->ended = text->padded = text->unterminated = false;
}

void text_unread(Text *text, Span line) {
    text->at = line.start;
    text->line--;
    text->bytes_without_data = 0;
}
