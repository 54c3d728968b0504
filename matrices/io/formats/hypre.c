// hypre's text files. In an IJ file, a line with the first and last row, and for a matrix the first and last
// column, comes before the entries with their indices. Each rank writes its own, as NAME.00000, NAME.00001.
// A CSR file has one number a line: the rows, their starts, the columns and the values, counted from 1.
// A complex matrix has IJ values like "1.5 , 2".
#include "matrices/io/formats/formats.h"

#include "matrices/io/input/arrays.h"
#include "matrices/io/text/fields.h"
#include "matrices/io/text/numbers.h"

#include <limits.h>
#include <math.h>
#include <unistd.h>

typedef struct {
    int64_t first, last; // empty where last = first - 1
} IndexRange;

struct HypreRanks {
    IndexRange rows, columns;
    Body body; // with the files' own indices; a vector has values only
    int files;
};

enum { RANK_DIGITS = 5, MOST_RANKS = 100000 };

static int64_t range_length(IndexRange range) {
    return range.last - range.first + 1;
}

static bool is_range(IndexRange range) {
    return range.first >= 0 && range.first <= MAX_DIMENSION && range.last < MAX_DIMENSION &&
           range.last >= range.first - 1;
}

static bool is_whole_between(double number, int64_t least, int64_t most) {
    return number >= (double)least && number <= (double)most && number == floor(number);
}

// The digits of the rank in the file's name, or NULL.
static const char *rank_in(const char *path) {
    if (!path)
        return NULL;
    Span name = span_of(path);
    span_drop_suffix(&name, COMPRESSION_SUFFIXES);
    if (span_length(name) <= RANK_DIGITS || name.end[-RANK_DIGITS - 1] != '.')
        return NULL;
    return strspn(name.end - RANK_DIGITS, "0123456789") == RANK_DIGITS ? name.end - RANK_DIGITS : NULL;
}

static bool extend_range(IndexRange *whole, IndexRange part) {
    if (range_length(*whole) == 0) {
        *whole = part;
    } else if (range_length(part) > 0) {
        if (part.first != whole->last + 1)
            return false;
        whole->last = part.last;
    }
    return true;
}

static bool append_rank(const Reader *reader, HypreRanks *whole, const HypreRanks *rank) {
    if (!extend_range(&whole->rows, rank->rows) || !extend_range(&whole->columns, rank->columns))
        return refuse(
            reader, 0,
            "its rows and columns don't continue those of the rank before; if it is left from another "
            "run, remove it");
    Triplets *to = &whole->body.entries;
    const Triplets *from = &rank->body.entries;
    size_t count = (size_t)from->count;
    int64_t needed = to->count + from->count, capacity = needed + to->count / 2;
    if (count == 0)
        return true;
    if (to->capacity > 0 && to->is_complex != from->is_complex)
        return refuse(reader, 0,
                      "only one of this and the rank before has complex values; if it is left from another "
                      "run, remove it");
    to->is_complex = from->is_complex;
    if (needed > to->capacity && !(from->row ? reserve_entries(reader, to, capacity)
                                             : triplets_reserve_values(to, capacity, reader->error)))
        return false;
    memcpy(to->value + to->count * value_parts(to->is_complex), from->value,
           count * value_bytes(to->is_complex));
    if (from->row) {
        memcpy(to->row + to->count, from->row, count * sizeof *to->row);
        memcpy(to->column + to->count, from->column, count * sizeof *to->column);
    }
    to->count = needed;
    return true;
}

// NOLINTBEGIN(misc-no-recursion): a later rank's file looks for no others

static bool read_rank_file(Reader reader, const char *path, HypreRanks *whole) {
    reader.name = reader.path = path;
    reader.format = FILE_HYPRE_IJ;
    reader.hypre = whole;
    reader.shared = NULL;
    FileSource file;
    if (!file_source_open(&file, path, &reader))
        return false;
    Content unused = {0};
    bool ok = read_content(&file.source, &reader, &unused);
    content_free(&unused);
    close(file.descriptor);
    return ok;
}

static bool read_later_ranks(const Reader *reader, HypreRanks *whole) {
    const char *digits = rank_in(reader->path);
    whole->files = 1;
    if (digits && strncmp(digits, "00000", RANK_DIGITS) != 0)
        return refuse(reader, 0,
                      "this is one rank's part of a hypre file; name only the part that ends in .00000, and "
                      "the rest are found");
    for (char path[PATH_MAX]; digits && whole->files < MOST_RANKS; whole->files++) {
        (void)snprintf(path, sizeof path, "%.*s%0*d%s", (int)(digits - reader->path), reader->path,
                       RANK_DIGITS, whole->files, digits + RANK_DIGITS);
        if (access(path, F_OK) != 0)
            break;
        if (!read_rank_file(*reader, path, whole))
            return false;
    }
    return true;
}

static bool refuse_missing_rank(const Reader *reader, const HypreRanks *whole, const char *what,
                                int64_t index) {
    return refuse(
        reader, 0,
        "hypre's rows %" PRId64 " to %" PRId64 " are here, in %d file%s, but %s %" PRId64
        "; if there are more ranks, put all their files in one folder and name the one that ends in .00000",
        whole->rows.first, whole->rows.last, whole->files, whole->files == 1 ? "" : "s", what, index);
}

static bool assemble_matrix(const Reader *reader, HypreRanks *whole, Content *content) {
    FileShape shape = {.rows = range_length(whole->rows), .columns = range_length(whole->columns)};
    Triplets *entries = &whole->body.entries;
    for (int64_t k = 0; k < entries->count; k++) {
        if (entries->column[k] < whole->columns.first || entries->column[k] > whole->columns.last)
            return refuse_missing_rank(reader, whole, "an entry is in column", entries->column[k]);
        entries->row[k] -= (int32_t)whole->rows.first;
        entries->column[k] -= (int32_t)whole->columns.first;
    }
    return check_declared_size(reader, 0, shape.rows, shape.columns, 0) &&
           assemble_body(reader, &whole->body, shape, &content->sparse);
}

static bool assemble_vector(const Reader *reader, HypreRanks *whole, Content *content) {
    if (range_length(whole->rows) < reader->vector_rows)
        return refuse_missing_rank(reader, whole, "the matrix's rows number", reader->vector_rows);
    content->dense = (Dense){range_length(whole->rows), 1, whole->body.entries.value, false};
    whole->body.entries.value = NULL;
    return true;
}

static bool finish_rank(const Reader *reader, HypreRanks *rank, Content *content) {
    if (reader->hypre)
        return append_rank(reader, reader->hypre, rank);
    bool ok =
        read_later_ranks(reader, rank) && (reader->vector_rows ? assemble_vector(reader, rank, content)
                                                               : assemble_matrix(reader, rank, content));
    describe(content, rank->files > 1 ? "hypre IJ, %d ranks" : "hypre IJ", rank->files);
    return ok;
}

static bool parse_ranges(Span line, HypreRanks *rank) {
    Span fields[4];
    return take_fields(split_fields(line, false), fields, 4) == 4 &&
           parse_whole(fields[0], &rank->rows.first) && parse_whole(fields[1], &rank->rows.last) &&
           parse_whole(fields[2], &rank->columns.first) && parse_whole(fields[3], &rank->columns.last) &&
           is_range(rank->rows) && is_range(rank->columns);
}

static bool is_complex_entry(Span line) {
    Span fields[4];
    return take_fields((Fields){.rest = line_content(line)}, fields, 4) == 5 && span_is(fields[3], ",");
}

// The first line of numbers after the one at `at`. It is empty if the window has none.
static Span first_entry(const Text *text, const char *at) {
    while ((at = after_line_end(line_at(at).end)) < text->lines_end)
        if (span_length(line_content(line_at(at))) > 0)
            return line_at(at);
    return (Span){at, at};
}

bool is_hypre_matrix(const Text *text) {
    HypreRanks rank;
    Span line = line_at(text->at);
    // As a vector, such lines could be values that Fortran wrapped.
    if (!parse_ranges(line, &rank) || (text->reader->vector_rows && !rank_in(text->reader->path)))
        return false;
    line = first_entry(text, text->at);
    if (line.start == line.end)
        return rank_in(text->reader->path) != NULL;
    return take_fields(split_fields(line, false), NULL, 0) == 3 || is_complex_entry(line);
}

// Nothing counts the entries, so an empty last row is the only sign of a cut.
static bool check_rows(const Reader *reader, const HypreRanks *rank, int64_t line) {
    const Triplets *entries = &rank->body.entries;
    int64_t last = rank->rows.first - 1;
    for (int64_t k = 0; k < entries->count; k++) {
        if (entries->row[k] < rank->rows.first || entries->row[k] > rank->rows.last)
            return refuse(reader, line,
                          "hypre's header gives the rows %" PRId64 " to %" PRId64
                          ", but an entry is in row %d; correct it",
                          rank->rows.first, rank->rows.last, entries->row[k]);
        last = max64(last, entries->row[k]);
    }
    bool square = rank->rows.first == rank->columns.first && rank->rows.last == rank->columns.last;
    return last == rank->rows.last || !square ||
           refuse(reader, line,
                  "hypre's header gives the rows up to %" PRId64 ", but the entries end before row %" PRId64
                  ": " TRUNCATED_REMEDY,
                  rank->rows.last, last + 1);
}

bool read_hypre_matrix(Text *text, Content *content) {
    const Reader *reader = text->reader;
    const bool pairs = is_complex_entry(first_entry(text, text->at));
    Layout layout = {.indices = 2,
                     .parts = 1 + pairs,
                     .is_complex = pairs && reader->allow_complex,
                     .comma_between_parts = pairs,
                     .rows = MAX_DIMENSION,
                     .columns = MAX_DIMENSION};
    HypreRanks rank = {0};
    Span header;
    if (reader->vector_rows)
        return refuse(reader, 0,
                      "this is a hypre matrix where a vector belongs; name only its part that ends in "
                      ".00000, and then the right-hand side");
    if (!text_data_line(text, &header))
        return false;
    int64_t line = text->line;
    if (!parse_ranges(header, &rank))
        return refuse(reader, line,
                      "a hypre IJ matrix begins with its first and last row and column, not '%s'; correct it",
                      excerpt(header).text);
    bool ok = read_body(text, &layout, MAX_ENTRIES, &rank.body) && check_rows(reader, &rank, line) &&
              finish_rank(reader, &rank, content);
    body_free(&rank.body);
    return ok;
}

// Whether the table is pairs: the range, then the indices from its start on, perhaps not to its end.
static bool counts_through_range(const Triplets *table, IndexRange *rows) {
    if (table->count < 2 || table->count % 2 || !is_whole_between(table->value[0], 0, MAX_DIMENSION) ||
        !is_whole_between(table->value[1], -1, MAX_DIMENSION))
        return false;
    *rows = (IndexRange){(int64_t)table->value[0], (int64_t)table->value[1]};
    for (int64_t k = 1; k < table->count / 2; k++)
        if (table->value[2 * k] != (double)(rows->first + k - 1))
            return false;
    return is_range(*rows) && table->count / 2 - 1 <= range_length(*rows);
}

// Two columns of the wanted length are two vectors, unless the file is named as a rank's.
bool is_hypre_vector(const Reader *reader, const Triplets *table) {
    IndexRange rows;
    int64_t lines = table->count / 2;
    bool fits_as_table = lines == reader->vector_rows || lines == 1;
    return counts_through_range(table, &rows) &&
           (!fits_as_table || (rank_in(reader->path) && (lines == range_length(rows) + 1 ||
                                                         range_length(rows) == reader->vector_rows)));
}

bool read_hypre_vector(const Reader *reader, const Triplets *table, Content *content) {
    HypreRanks rank = {.columns = {0, -1}};
    if (!counts_through_range(table, &rank.rows))
        return refuse(reader, 0,
                      "a hypre IJ vector has its first and last index, then each index in turn with its "
                      "value; correct it");
    int64_t count = table->count / 2 - 1;
    if (count < range_length(rank.rows))
        return refuse(reader, 0,
                      "the hypre IJ vector ends after %" PRId64 " of %" PRId64 " values: " TRUNCATED_REMEDY,
                      count, range_length(rank.rows));
    Triplets *entries = &rank.body.entries;
    bool ok = triplets_reserve_values(entries, count, reader->error);
    for (; ok && entries->count < count; entries->count++)
        entries->value[entries->count] = table->value[2 * entries->count + 3];
    ok = ok && finish_rank(reader, &rank, content);
    body_free(&rank.body);
    return ok;
}

// NOLINTEND(misc-no-recursion)

// The number of rows, if whole row starts rise from 1 after it. Otherwise 0.
static int64_t rows_of_csr(const Triplets *table) {
    if (table->count < 3 || !is_whole_between(table->value[0], 1, min64(table->count - 2, MAX_DIMENSION)) ||
        table->value[1] != 1)
        return 0;
    int64_t rows = (int64_t)table->value[0];
    for (int64_t i = 2; i <= rows + 1; i++)
        if (!is_whole_between(table->value[i], (int64_t)table->value[i - 1], MAX_ENTRIES))
            return 0;
    return rows;
}

// With an entry for each row, and then a first column.
bool is_hypre_csr(const Triplets *table) {
    int64_t rows = rows_of_csr(table);
    return rows > 0 && table->value[rows + 1] > (double)rows && table->count > rows + 2 &&
           is_whole_between(table->value[rows + 2], 1, rows);
}

bool read_hypre_csr(const Reader *reader, const Triplets *table, Content *content) {
    int64_t rows = rows_of_csr(table);
    if (rows == 0)
        return refuse(
            reader, 0,
            "a hypre CSR file begins with its number of rows, and row starts that rise from 1; correct it");
    int64_t nnz = (int64_t)table->value[rows + 1] - 1, following = table->count - rows - 2;
    if (following != 2 * nnz)
        return refuse(reader, 0,
                      "this begins as a hypre CSR matrix of %" PRId64 " entries, but %" PRId64
                      " numbers follow the row starts, not %" PRId64 ": %s",
                      nnz, following, 2 * nnz,
                      following < 2 * nnz ? TRUNCATED_REMEDY : "remove the extra ones");
    const double *indices = table->value + rows + 2;
    CompressedArrays arrays = {packed_array(HOST_DOUBLE, table->value + 1, rows + 1),
                               packed_array(HOST_DOUBLE, indices, nnz),
                               packed_array(HOST_DOUBLE, indices + nnz, nnz), .base = 1};
    FileShape shape = {.rows = rows, .columns = rows};
    for (int64_t k = 0; k < nnz; k++)
        if (is_whole_between(indices[k], shape.columns, MAX_DIMENSION))
            shape.columns = (int64_t)indices[k];
    describe(content, "hypre CSR");
    return assemble_compressed(reader, &arrays, shape, &content->sparse);
}
