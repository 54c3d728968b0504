#include "bench/results.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

ResultRow *add_row(Results *results, const char *table, const char *matrix, int groups) {
    assert(results->count < MAX_ROWS);
    ResultRow *row = &results->rows[results->count++];
    *row = (ResultRow){.table = table, .groups = groups};
    (void)snprintf(row->matrix, sizeof row->matrix, "%s", matrix);
    return row;
}

static Cell *add_cell(ResultRow *row, const char *key, double number) {
    assert(row->cell_count < MAX_CELLS);
    Cell *cell = &row->cells[row->cell_count++];
    *cell = (Cell){.key = key, .number = number};
    return cell;
}

void put_number(ResultRow *row, const char *key, double number) {
    add_cell(row, key, number);
}

void put_text(ResultRow *row, const char *key, const char *text) {
    Cell *cell = add_cell(row, key, NAN);
    (void)snprintf(cell->text, sizeof cell->text, "%.*s", (int)sizeof cell->text - 1, text);
}

bool fail_row(ResultRow *row, const char *format, ...) {
    if (row->failure[0])
        return false;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(row->failure, sizeof row->failure, format, arguments);
    va_end(arguments);
    return false;
}

static const Cell *find_cell(const ResultRow *row, const char *key) {
    for (int i = 0; i < row->cell_count; i++)
        if (strcmp(row->cells[i].key, key) == 0)
            return &row->cells[i];
    return NULL;
}

double number_in(const ResultRow *row, const char *key) {
    const Cell *cell = find_cell(row, key);
    return cell ? cell->number : NAN;
}

typedef struct {
    char text[96];
} CellText;

// Numbers get three significant digits, and more only before the point.
static CellText cell_text(const Cell *cell) {
    CellText shown = {"-"};
    if (cell && cell->text[0]) {
        memcpy(shown.text, cell->text, sizeof shown.text);
    } else if (cell && isfinite(cell->number)) {
        const double size = fabs(cell->number);
        const int decimals = size >= 100 || size == floor(size) ? 0 : 1 + (size < 10) + (size < 1);
        (void)snprintf(shown.text, sizeof shown.text, "%.*f", decimals, cell->number);
    }
    return shown;
}

void print_row(FILE *out, const ResultRow *row) {
    (void)fprintf(out, "%s %s:", row->table, row->matrix);
    for (int i = 0; i < row->cell_count; i++)
        (void)fprintf(out, " %s=%s", row->cells[i].key, cell_text(&row->cells[i]).text);
    (void)fprintf(out, "%s%s\n", row->failure[0] ? " FAILED: " : "", row->failure);
}

typedef struct {
    int count, matrix_width;
    const char *key[2 * MAX_CELLS];
    int width[2 * MAX_CELLS];
    bool is_text[2 * MAX_CELLS];
} Columns;

static void fit_columns(Columns *columns, const ResultRow *row) {
    columns->matrix_width = (int)max64(columns->matrix_width, (int64_t)strlen(row->matrix));
    for (const Cell *cell = row->cells; cell < row->cells + row->cell_count; cell++) {
        int at = 0;
        while (at < columns->count && strcmp(columns->key[at], cell->key) != 0)
            at++;
        if (at == columns->count) {
            columns->key[columns->count++] = cell->key;
            columns->width[at] = (int)strlen(cell->key);
        }
        columns->width[at] = (int)max64(columns->width[at], (int64_t)strlen(cell_text(cell).text));
        columns->is_text[at] |= cell->text[0] != '\0';
    }
}

// Prints the header where `row` is NULL.
static void print_table_line(FILE *out, const Columns *columns, const char *label, const ResultRow *row) {
    (void)fprintf(out, "%-*s", columns->matrix_width, label);
    for (int at = 0; at < columns->count; at++) {
        const int left_aligned = at + 1 < columns->count ? -columns->width[at] : 0;
        (void)fprintf(out, "  %*s", columns->is_text[at] ? left_aligned : columns->width[at],
                      row ? cell_text(find_cell(row, columns->key[at])).text : columns->key[at]);
    }
    if (row && row->failure[0])
        (void)fprintf(out, "  FAILED: %s", row->failure);
    (void)fputc('\n', out);
}

static void print_table(FILE *out, const Results *results, const char *table) {
    const ResultRow *end = results->rows + results->count;
    Columns columns = {.matrix_width = (int)strlen(table)};
    for (const ResultRow *row = results->rows; row < end; row++)
        if (strcmp(row->table, table) == 0)
            fit_columns(&columns, row);
    (void)fputc('\n', out);
    print_table_line(out, &columns, table, NULL);
    for (const ResultRow *row = results->rows; row < end; row++)
        if (strcmp(row->table, table) == 0)
            print_table_line(out, &columns, row->matrix, row);
}

void print_tables(FILE *out, const Results *results) {
    for (int i = 0; i < results->count; i++) {
        int first = 0;
        while (strcmp(results->rows[first].table, results->rows[i].table) != 0)
            first++;
        if (first == i)
            print_table(out, results, results->rows[i].table);
    }
}

static void print_json_text(FILE *out, const char *before, const char *key, const char *text) {
    (void)fprintf(out, "%s\"%s\": \"", before, key);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        (void)fprintf(out, *at < ' ' || *at > '~' || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", *at);
    (void)fputc('"', out);
}

void print_json(FILE *out, const Results *results) {
    (void)fputc('[', out);
    for (const ResultRow *row = results->rows; row < results->rows + results->count; row++) {
        print_json_text(out, row == results->rows ? "\n  {" : ",\n  {", "table", row->table);
        print_json_text(out, ", ", "name", row->matrix);
        for (const Cell *cell = row->cells; cell < row->cells + row->cell_count; cell++) {
            if (cell->text[0])
                print_json_text(out, ", ", cell->key, cell->text);
            else
                (void)fprintf(out, isfinite(cell->number) ? ", \"%s\": %.9g" : ", \"%s\": null", cell->key,
                              cell->number);
        }
        if (row->failure[0])
            print_json_text(out, ", ", "failure", row->failure);
        (void)fputc('}', out);
    }
    (void)fputs("\n]\n", out);
}
