#include "cli/output/table.h"

#include "cli/system/console.h"
#include "cli/system/escape.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LABEL_WIDTH 11
#define LEAST_WRAPPED_WIDTH 30
#define MAX_COLUMNS 16

/* On a terminal, long text breaks between words and stays clear of the labels. A pipe gets whole lines. */
static void put_wrapped(FILE *out, const char *text) {
    int width = isatty(fileno(out)) ? terminal_width(out) - LABEL_WIDTH : 0;
    while (width >= LEAST_WRAPPED_WIDTH && strlen(text) > (size_t)width) {
        const char *space = memrchr(text, ' ', (size_t)width + 1);
        if (!space)
            break;
        char *line = must_print("%.*s", (int)(space - text), text);
        put_plain(out, line);
        free(line);
        fprintf(out, "\n%*s", LABEL_WIDTH, "");
        text = space + 1;
    }
    put_plain(out, text);
}

void print_coloured_line(printer to, text_colour colour, const char *label, const char *text) {
    static const char *const styles[] = {"0", "1;32", "1;31"};
    static const char *const classes[] = {"", " class=\"good\"", " class=\"bad\""};
    if (to.html) {
        fprintf(to.out, "<dt>%s</dt><dd%s>", label, classes[colour]);
        put_typeset(to.out, text);
        fputs("</dd>\n", to.out);
        return;
    }
    terminal_style(to.out, "2");
    fprintf(to.out, "%-*s", LABEL_WIDTH, label);
    terminal_style(to.out, "0");
    terminal_style(to.out, styles[colour]);
    put_wrapped(to.out, text);
    terminal_style(to.out, "0");
    fputc('\n', to.out);
}

void print_line(printer to, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vprint(format, arguments);
    va_end(arguments);
    print_coloured_line(to, COLOUR_PLAIN, label, text);
    free(text);
}

void print_listing(printer to, const char *lines) {
    if (to.html && *lines) {
        fputs("<dt></dt><dd class=\"listing\">", to.out);
        put_markup(to.out, lines);
        fputs("</dd>\n", to.out);
        return;
    }
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        fprintf(to.out, "%*s%.*s\n", LABEL_WIDTH, "", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

table table_start(const char *headings) {
    table grid = {0};
    table_row(&grid, "%s", headings);
    return grid;
}

void table_row(table *grid, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    grid->row = must_resize(grid->row, (size_t)grid->rows + 1, sizeof *grid->row);
    grid->row[grid->rows++] = must_vprint(format, arguments);
    va_end(arguments);
}

typedef struct {
    const char *text[MAX_COLUMNS];
    int count;
} cells;

typedef struct {
    bool flush_right[MAX_COLUMNS];
    int width[MAX_COLUMNS];
} layout;

static cells split_cells(char *row) {
    cells split = {0};
    while (row && split.count < MAX_COLUMNS)
        split.text[split.count++] = strsep(&row, "\t");
    return split;
}

static layout lay_out(cells *rows, int count) {
    layout columns = {0};
    for (int c = 0; c < rows[0].count; c++) {
        columns.flush_right[c] = rows[0].text[c][0] == '>';
        rows[0].text[c] += columns.flush_right[c];
    }
    for (int r = 0; r < count; r++) {
        for (int c = 0; c < rows[r].count; c++) {
            int length = (int)strlen(rows[r].text[c]);
            columns.width[c] = length > columns.width[c] ? length : columns.width[c];
        }
    }
    return columns;
}

static void put_text_row(FILE *out, const cells *row, const layout *columns, bool heading) {
    terminal_style(out, heading ? "2" : "0");
    int owed = 0; /* spaces are written only before text, so that no line ends in them */
    for (int c = 0; c < row->count; c++) {
        int spare = columns->width[c] - (int)strlen(row->text[c]);
        owed += 2 + (columns->flush_right[c] ? spare : 0);
        if (row->text[c][0]) {
            fprintf(out, "%*s%s", owed, "", row->text[c]);
            owed = 0;
        }
        owed += columns->flush_right[c] ? 0 : spare;
    }
    terminal_style(out, "0");
    fputc('\n', out);
}

static void put_html_row(FILE *out, const cells *row, const layout *columns, bool heading) {
    const char *tag = heading ? "th" : "td";
    fputs("<tr>", out);
    for (int c = 0; c < row->count; c++) {
        fprintf(out, "<%s%s>", tag, columns->flush_right[c] ? " class=\"figure\"" : "");
        put_typeset(out, row->text[c]);
        fprintf(out, "</%s>", tag);
    }
    fputs("</tr>\n", out);
}

void table_finish(table *grid, printer to) {
    cells *rows = must_allocate((size_t)grid->rows, sizeof *rows);
    for (int r = 0; r < grid->rows; r++)
        rows[r] = split_cells(grid->row[r]);
    layout columns = lay_out(rows, grid->rows);
    fputs(to.html ? "<div class=\"scroll\"><table>\n" : "\n", to.out);
    for (int r = 0; r < grid->rows; r++) {
        (to.html ? put_html_row : put_text_row)(to.out, &rows[r], &columns, r == 0);
        free(grid->row[r]);
    }
    fputs(to.html ? "</table></div>\n" : "\n", to.out);
    free(rows);
    free(grid->row);
    *grid = (table){0};
}
