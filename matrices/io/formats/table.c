// Plain text and CSV: columns of a known length, or a dense square matrix.
#include "matrices/io/formats/formats.h"

#include "matrices/io/text/fields.h"

typedef struct {
    const Reader *reader;
    const Preamble *preamble;
    int64_t first_line;
    int64_t width;    // of the first line
    int64_t odd_line; // the first of another width; 0 if none
    double *values;   // line after line
    int64_t count;
    bool is_complex;
} Table;

static Complex table_at(const Table *table, int64_t k) {
    return get_value(table->values, table->is_complex, k);
}

typedef enum { COMMAS_SEPARATE, COMMAS_DECIMAL, COMMAS_UNKNOWN } Commas;

// A line like "24,5" is one number or two. The heading or any other kind of line nearby tells which.
static Commas classify_commas(const Text *text, const Preamble *preamble) {
    int64_t lines = 0;
    for (const char *at = text->at; at < text->lines_end;) {
        Span line = line_at(at), content = line_content(line);
        if (lines > 0 && line.end - text->at >= NEARBY_BYTES)
            break;
        at = after_line_end(line.end);
        if (is_lone_comma_number(content)) {
            lines++;
            if (content.end < line.end && *content.end == ';')
                return COMMAS_DECIMAL;
        } else if (content.start < content.end) {
            return take_fields(split_fields(line, false), NULL, 0) == 1 ? COMMAS_DECIMAL : COMMAS_SEPARATE;
        }
    }
    if (preamble->heading.fields == 1)
        return COMMAS_DECIMAL;
    bool one_row = lines == 1 && text->reader->vector_rows == 2;
    bool named_pair = preamble->heading.fields == 2 && preamble->heading.separator == ',';
    return one_row || named_pair ? COMMAS_SEPARATE : COMMAS_UNKNOWN;
}

static void keep_as_column(Table *table, int64_t skipped) {
    table->count -= skipped;
    memmove(table->values, table->values + skipped * value_parts(table->is_complex),
            (size_t)table->count * value_bytes(table->is_complex));
    table->width = 1;
    table->odd_line = 0;
}

// Some programs put the length first, and Fortran wraps a vector over lines of several values.
static void unwrap_vector(Table *table, int64_t rows) {
    bool leads_with_size =
        table_at(table, 0) == (double)rows && table->count == rows + table->width &&
        (table->width == 1 || (table->width == 2 && table->odd_line && table_at(table, 1) == 1));
    if (leads_with_size) {
        warn_about(table->reader, table->first_line, "this line was taken for the length of the vector");
        keep_as_column(table, table->width);
    } else if (table->odd_line && table->count == rows) {
        keep_as_column(table, 0);
    }
}

static bool counts_rows(const Dense *d, int64_t column) {
    const Complex first = dense_at(d, 0, column);
    for (int64_t i = 0; i < d->rows; i++)
        if (dense_at(d, i, column) != first + (double)i)
            return false;
    return first == 0 || first == 1;
}

// pandas writes row numbers under an empty name, and R under none.
static bool drop_row_numbers(const Table *table, Content *content) {
    Dense *d = &content->dense;
    const Heading *heading = &table->preamble->heading;
    bool named = heading->row_numbers >= 0 && heading->row_numbers < d->columns &&
                 (heading->fields == d->columns || heading->separator);
    int64_t column = named ? heading->row_numbers : 0;
    bool counts = counts_rows(d, column);
    if (named && (!counts || d->columns == 1))
        return refuse(
            table->reader, heading->line, "column %" PRId64 " is headed as row numbers, but %s", column + 1,
            counts ? "no values stand beside it; export them too"
                   : "it doesn't count up from 0 or 1; sort the rows, or rename or remove the column");
    if (!counts || d->columns == 1)
        return true;
    if (named || heading->fields == d->columns - 1) {
        // R quotes its names. Without quotes, the line may be a title above all the columns.
        content->ambiguous = !named && !heading->quoted;
        if (content->ambiguous)
            warn_about(table->reader, heading->line,
                       "the first column has no name and counts the rows, so it was left out; if it is a "
                       "vector, name every column");
        const int64_t length = d->rows * value_parts(d->is_complex);
        double *numbers = d->values + column * length;
        d->columns--;
        memmove(numbers, numbers + length, (size_t)(length * (d->columns - column)) * sizeof *numbers);
    } else if (d->rows > 2) {
        content->ambiguous = true;
        warn_about(table->reader, 0,
                   "the first column counts the rows, and was read as a vector too; if it only numbers them, "
                   "leave it out or head it 'index'");
    }
    return true;
}

static bool check_table(const Table *table, int64_t rows) {
    const Reader *reader = table->reader;
    int64_t lines = table->count / table->width;
    if (table->odd_line)
        return refuse(reader, table->odd_line,
                      "this line doesn't have the %" PRId64 " value%s that line %" PRId64
                      " has; give every line the same number",
                      table->width, table->width == 1 ? "" : "s", table->first_line);
    int64_t expected = rows ? rows : table->width;
    if (lines == expected + 1 && (rows || lines > 2) && table_at(table, 0) == 0 &&
        !table->preamble->heading.line)
        return refuse(reader, table->first_line,
                      "there are %" PRId64 " rows, but the matrix has %" PRId64 "%s; if this line is the "
                      "heading that pandas adds, write the file with header=False",
                      lines, expected, rows ? "" : " columns");
    if (rows == 0 && lines != table->width && lines > 1 && table->width > 1 && reader->format == FILE_AUTO)
        return refuse(
            reader, table->first_line,
            "%" PRId64 " lines of %" PRId64 " values are neither triplets (row, column, value) nor a "
            "square matrix; add a Matrix Market header%s",
            lines, table->width,
            table->width == 4
                ? ". Complex triplets need none if their indices count from 1 and any heading ends in 'imag'"
                : "");
    if (lines == rows - 1 && table->width != rows && table->preamble->heading.line)
        return refuse(reader, table->preamble->heading.line,
                      "only %" PRId64 " rows follow this heading, but the matrix has %" PRId64
                      "; if '%s' should be a number, correct it",
                      lines, rows, table->preamble->heading.first.text);
    return true;
}

static bool shape_table(Table *table, Content *content) {
    Dense *dense = &content->dense;
    int64_t rows = table->reader->vector_rows;
    if (table->reader->any_length)
        rows = table->count / table->width;
    else if (rows > 0)
        unwrap_vector(table, rows);
    *dense = (Dense){table->width, table->count / table->width, table->values, table->is_complex};
    return check_table(table, rows) && dense_transpose(dense, table->reader->error) &&
           (dense->rows != rows || drop_row_numbers(table, content));
}

static FileFormat format_of_table(const Reader *reader, const Body *body, int64_t width) {
    if (body->entries.is_complex)
        return FILE_DENSE;
    if (reader->format != FILE_AUTO)
        return reader->format;
    if (body->first_line[SEEN_ODD_WIDTH])
        return FILE_DENSE;
    if (reader->vector_rows)
        return width == 2 && is_hypre_vector(reader, &body->entries) ? FILE_HYPRE_IJ : FILE_DENSE;
    return width == 1 && is_hypre_csr(&body->entries) ? FILE_HYPRE_CSR : FILE_DENSE;
}

bool read_table(Text *text, const Preamble *preamble, Content *content) {
    Table table = {.reader = text->reader, .preamble = preamble, .first_line = text->line + 1};
    table.is_complex = has_complex_literals(text);
    Commas commas = table.is_complex ? COMMAS_SEPARATE : classify_commas(text, preamble);
    if (commas == COMMAS_UNKNOWN)
        return refuse(text->reader, table.first_line,
                      "'%s' could be one number with a decimal comma, or two columns; %s",
                      excerpt(line_at(text->at)).text,
                      text->reader->vector_rows
                          ? "write decimal points, or add a heading that names each column"
                          : "a matrix needs row, column and value, or a Matrix Market header");
    Layout layout = {
        .parts = 1, .is_complex = table.is_complex, .lone_comma_is_decimal = commas == COMMAS_DECIMAL};
    layout.width = table.is_complex
                       ? count_values_ahead(text)
                       : take_fields(split_fields(line_at(text->at), layout.lone_comma_is_decimal), NULL, 0);
    Body body = {0};
    bool ok = read_body(text, &layout, MAX_ENTRIES, &body);
    FileFormat format = ok ? format_of_table(text->reader, &body, layout.width) : FILE_AUTO;
    if (format == FILE_HYPRE_IJ) {
        ok = read_hypre_vector(text->reader, &body.entries, content);
    } else if (format == FILE_HYPRE_CSR) {
        ok = read_hypre_csr(text->reader, &body.entries, content);
    } else if (ok) {
        table.width = layout.width;
        table.odd_line = body.first_line[SEEN_ODD_WIDTH];
        table.values = body.entries.value;
        table.count = body.entries.count;
        body.entries.value = NULL;
        ok = shape_table(&table, content);
        describe(content, "dense text");
    }
    body_free(&body);
    return ok;
}
