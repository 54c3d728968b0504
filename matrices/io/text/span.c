#include "matrices/io/text/span.h"

#include <stdio.h>

Span span_trim(Span text) {
    while (text.start < text.end && is_blank(*text.start))
        text.start++;
    while (text.start < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

bool span_starts_with(Span text, const char *word) {
    for (; *word; word++, text.start++)
        if (text.start == text.end || lower_case(*text.start) != *word)
            return false;
    return true;
}

bool span_ends_with(Span text, const char *word) {
    int64_t length = (int64_t)strlen(word);
    return span_length(text) >= length && span_starts_with((Span){text.end - length, text.end}, word);
}

bool span_contains(Span text, const char *word) {
    for (; text.start < text.end; text.start++)
        if (span_starts_with(text, word))
            return true;
    return false;
}

bool span_is(Span text, const char *word) {
    return span_length(text) == (int64_t)strlen(word) && span_starts_with(text, word);
}

bool span_is_among(Span text, const char *const *words) {
    for (; *words; words++)
        if (span_is(text, *words))
            return true;
    return false;
}

bool span_drop_suffix(Span *text, const char *const *suffixes) {
    while (*suffixes && !span_ends_with(*text, *suffixes))
        suffixes++;
    if (*suffixes)
        text->end -= strlen(*suffixes);
    return *suffixes != NULL;
}

Excerpt excerpt(Span text) {
    enum { SHOWN = 48 };
    Excerpt out = {{0}};
    size_t used = 0;
    for (; text.start < text.end && used < SHOWN; text.start++) {
        unsigned char c = *text.start == '\t' ? ' ' : (unsigned char)*text.start;
        if (c >= ' ' && c <= '~')
            out.text[used++] = (char)c;
        else
            used += (size_t)snprintf(out.text + used, sizeof out.text - used, "\\x%02x", c);
    }
    if (text.start < text.end)
        memset(out.text + used, '.', 3);
    return out;
}
