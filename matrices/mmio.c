#include "matrices/mmio.h"

#include "matrices/io/text/fields.h"
#include "matrices/io/text/numbers.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <limits.h>

enum { OBJECT, LAYOUT, FIELD, SYMMETRY, SLOTS, WORDS_ROOM = 64 };

typedef struct {
    const char *word;
    int slot;
    char letter;
} Keyword;

// The standard's spelling of each comes first.
static const Keyword KEYWORDS[] = {
    {"matrix", OBJECT, 'M'},
    {"vector", OBJECT, 'V'},
    {"coordinate", LAYOUT, 'C'},
    {"array", LAYOUT, 'A'},
    {"real", FIELD, 'R'},
    {"double", FIELD, 'R'},
    {"float", FIELD, 'R'},
    {"integer", FIELD, 'I'},
    {"unsigned-integer", FIELD, 'I'},
    {"complex", FIELD, 'C'},
    {"pattern", FIELD, 'P'},
    {"general", SYMMETRY, 'G'},
    {"unsymmetric", SYMMETRY, 'G'},
    {"nonsymmetric", SYMMETRY, 'G'},
    {"symmetric", SYMMETRY, 'S'},
    {"skew-symmetric", SYMMETRY, 'K'},
    {"skew_symmetric", SYMMETRY, 'K'},
    {"hermitian", SYMMETRY, 'H'},
    {NULL, 0, 0},
};

static const char *word_for(int slot, char letter) {
    const Keyword *known = KEYWORDS;
    while (known->word && (known->slot != slot || known->letter != letter))
        known++;
    return known->word;
}

static bool spell(const MM_typecode code, char words[WORDS_ROOM]) {
    size_t used = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        const char *word = word_for(slot, code[slot]);
        if (!word)
            return false;
        used += (size_t)snprintf(words + used, WORDS_ROOM - used, "%s%s", slot ? " " : "", word);
    }
    return true;
}

int mm_is_valid(const MM_typecode code) {
    char words[WORDS_ROOM];
    return spell(code, words) && mm_is_matrix(code) && (!mm_is_hermitian(code) || mm_is_complex(code)) &&
           !(mm_is_pattern(code) && (mm_is_array(code) || mm_is_skew(code)));
}

char *mm_typecode_to_str(const MM_typecode code) {
    char words[WORDS_ROOM] = "";
    Error ignored = {0};
    char *copy = spell(code, words) ? host_alloc(&ignored, WORDS_ROOM, 1) : NULL;
    return copy ? memcpy(copy, words, WORDS_ROOM) : NULL;
}

int mm_parse_banner(Span line, MM_typecode *code, Span *culprit) {
    mm_clear_typecode(code);
    while (line.start < line.end && (is_blank(*line.start) || *line.start == '%'))
        line.start++;
    Fields words = split_fields(line, false);
    if (!next_field(&words, culprit) || !span_is(*culprit, "matrixmarket"))
        return MM_NO_HEADER;
    MM_typecode found = {'M', ' ', 'R', 'G'};
    bool given[SLOTS] = {false};
    while (next_field(&words, culprit)) {
        const Keyword *known = KEYWORDS;
        while (known->word && !span_is(*culprit, known->word))
            known++;
        if (!known->word || given[known->slot])
            return MM_UNSUPPORTED_TYPE;
        given[known->slot] = true;
        found[known->slot] = known->letter;
    }
    memcpy(*code, found, sizeof found);
    culprit->end = culprit->start;
    return given[LAYOUT] ? 0 : MM_UNSUPPORTED_TYPE;
}

int mm_parse_sizes(Span line, int64_t sizes[3]) {
    Span fields[3];
    int64_t count = take_fields(split_fields(line, false), fields, 3);
    for (int k = 0; k < count; k++)
        if (k == 3 || !parse_whole(fields[k], &sizes[k]))
            return -1;
    return (int)count;
}

// Reads the next line that is not blank, nor a comment if those are to be skipped.
static int read_line(FILE *file, bool skip_comments, char buffer[MM_MAX_LINE_LENGTH], Span *line) {
    for (int c = 0; c != EOF;) {
        int length = 0;
        bool cut = false;
        while ((c = getc(file)) != EOF && !is_line_end((char)c)) {
            cut = length == MM_MAX_LINE_LENGTH;
            if (!cut)
                buffer[length++] = (char)c;
        }
        *line = (Span){buffer, buffer + length};
        if (span_length(skip_comments ? line_content(*line) : span_trim(*line)) > 0)
            return cut ? MM_LINE_TOO_LONG : 0;
    }
    return MM_PREMATURE_EOF;
}

int mm_read_banner(FILE *file, MM_typecode *code) {
    char buffer[MM_MAX_LINE_LENGTH];
    Span line, culprit;
    mm_clear_typecode(code);
    int status = read_line(file, false, buffer, &line);
    return status ? status : mm_parse_banner(line, code, &culprit);
}

static int read_sizes(FILE *file, int count, int *const to[]) {
    char buffer[MM_MAX_LINE_LENGTH];
    Span line;
    int64_t sizes[3] = {0};
    int status = read_line(file, true, buffer, &line);
    if (status == 0 && mm_parse_sizes(line, sizes) != count)
        status = MM_COULD_NOT_READ_FILE;
    for (int k = 0; k < count && status == 0; k++)
        if (sizes[k] < 0 || sizes[k] > INT_MAX)
            status = MM_COULD_NOT_READ_FILE;
    for (int k = 0; k < count; k++)
        *to[k] = status == 0 ? (int)sizes[k] : 0;
    return status;
}

int mm_read_mtx_crd_size(FILE *file, int *rows, int *columns, int *nnz) {
    return read_sizes(file, 3, (int *[]){rows, columns, nnz});
}

int mm_read_mtx_array_size(FILE *file, int *rows, int *columns) {
    return read_sizes(file, 2, (int *[]){rows, columns});
}

static int written(int printed) {
    return printed < 0 ? MM_COULD_NOT_WRITE_FILE : 0;
}

int mm_write_banner(FILE *file, const MM_typecode code) {
    char words[WORDS_ROOM];
    return spell(code, words) ? written(fprintf(file, "%s %s\n", MatrixMarketBanner, words))
                              : MM_UNSUPPORTED_TYPE;
}

int mm_write_mtx_crd_size(FILE *file, int rows, int columns, int64_t nnz) {
    return written(fprintf(file, "%d %d %" PRId64 "\n", rows, columns, nnz));
}

int mm_write_mtx_array_size(FILE *file, int rows, int columns) {
    return written(fprintf(file, "%d %d\n", rows, columns));
}
