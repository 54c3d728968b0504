// A piece of text that is not NUL-terminated. Nothing here depends on the locale.
#pragma once

#include "runtime/portable.h"

#include <string.h>

typedef struct {
    const char *start, *end;
} Span;

static inline Span span_of(const char *text) {
    return (Span){text, text + strlen(text)};
}

static inline int64_t span_length(Span text) {
    return text.end - text.start;
}

static inline bool span_has(Span text, char c) {
    return text.start < text.end && memchr(text.start, c, (size_t)span_length(text));
}

// Exactly these bytes, in this letter case.
static inline bool span_starts_with_bytes(Span text, const char *bytes, size_t count) {
    return span_length(text) >= (int64_t)count && memcmp(text.start, bytes, count) == 0;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline char lower_case(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool is_letter(char c) {
    return lower_case(c) >= 'a' && lower_case(c) <= 'z';
}

static inline bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

// 0x1a is the end-of-file mark of DOS.
static inline bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == 0x1a;
}

static inline bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

Span span_trim(Span text);

// Letter case is ignored; the words are given in lower case. A list of words ends with NULL.
bool span_starts_with(Span text, const char *word);
bool span_ends_with(Span text, const char *word);
bool span_contains(Span text, const char *word);
bool span_is(Span text, const char *word);
bool span_is_among(Span text, const char *const *words);

// Removes the first suffix of the list that the text has. Returns whether it had one.
bool span_drop_suffix(Span *text, const char *const *suffixes);

// The start of a span, safe to print: bytes other than printable ASCII are written as \xNN.
typedef struct {
    char text[64];
} Excerpt;
Excerpt excerpt(Span text);
