/* Draws a chart in characters: Braille dots where the locale has them, otherwise ASCII. */
#include "cli/output/axis.h"

#include "cli/system/console.h"
#include "cli/system/escape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_ROWS 16
#define MOST_ROWS (2 * USUAL_ROWS)
#define LABEL_WIDTH 7
#define LEAST_COLUMNS 20
#define MOST_COLUMNS 110
#define DOTS_ACROSS 2
#define DOTS_DOWN 4
#define FAINT "2"

typedef struct {
    unsigned char dots; /* Braille's bits */
    const char *symbol; /* shown instead of the dots */
    int curve;
} cell;

typedef struct {
    FILE *out;
    const chart *plot;
    bool unicode;
    int rows, columns;
    axis x, y;
    cell cells[MOST_ROWS][MOST_COLUMNS];
    bool restarted[MOST_COLUMNS];
} canvas;

static const char *colour_of(int curve) {
    static const char *const colours[] = {"38;5;33",  "38;5;202", "38;5;35", "38;5;170",
                                          "38;5;178", "38;5;44",  "38;5;99", "38;5;245"};
    return colours[curve % COUNT_OF(colours)];
}

/* Curves are told apart by a key as well as by colour. It is the rank, or the attempt's number. */
static const char *key_of(int curve) {
    static const char keys[][2] = {"1", "2", "3", "4", "5", "6", "7", "8", "9", "A", "B", "C",
                                   "D", "E", "F", "G", "H", "J", "K", "L", "M", "N", "P", "#"};
    return keys[curve < COUNT_OF(keys) ? curve : COUNT_OF(keys) - 1];
}

static const char *glyph(const canvas *board, const char *unicode, const char *ascii) {
    return board->unicode ? unicode : ascii;
}

static int dot_across(const canvas *board, double place) {
    return (int)lround(place * (board->columns * DOTS_ACROSS - 1));
}

static int dot_down(const canvas *board, double place) {
    return (int)lround((1 - place) * (board->rows * DOTS_DOWN - 1));
}

/* Stretches the residual axis so that its ticks are a whole number of rows apart, each in a row's middle. */
static void fit_rows(canvas *board) {
    axis *y = &board->y;
    double row_height = y->step / fmax(1, round(USUAL_ROWS * y->step / (y->high - y->low)));
    double top = round(y->high / row_height);
    double bottom = round(y->low / row_height);
    board->rows = (int)(top - bottom) + 1;
    y->high = (top + 0.5) * row_height;
    y->low = (bottom - 0.5) * row_height;
}

typedef struct {
    int across, down;
} dot;

static dot dot_of(const canvas *board, const chart_point *point) {
    return (dot){dot_across(board, axis_place(&board->x, point->x[board->x.quantity])),
                 dot_down(board, axis_place(&board->y, point->y))};
}

static cell *claim_cell(canvas *board, dot at, int curve) {
    cell *claimed = &board->cells[at.down / DOTS_DOWN][at.across / DOTS_ACROSS];
    claimed->curve = curve;
    return claimed;
}

static void draw_segment(canvas *board, dot from, dot to, int curve) {
    static const unsigned char bits[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    int across = to.across - from.across;
    int down = to.down - from.down;
    int steps = abs(across) > abs(down) ? abs(across) : abs(down);
    for (int step = 0; step <= steps; step++) {
        double along = steps ? (double)step / steps : 0;
        dot at = {from.across + (int)lround(along * across), from.down + (int)lround(along * down)};
        claim_cell(board, at, curve)->dots |= bits[at.down % DOTS_DOWN][at.across % DOTS_ACROSS];
    }
}

static void draw_marks(canvas *board, const point_list *marks, const char *symbol, int curve) {
    for (int i = 0; i < marks->count; i++)
        claim_cell(board, dot_of(board, &marks->at[i]), curve)->symbol = symbol;
}

/* A key goes at the end of its curve, or in the nearest cell above or below that has no other. */
static void draw_key(canvas *board, int curve) {
    const point_list *line = &board->plot->curve[curve].line;
    if (line->count == 0)
        return;
    dot end = dot_of(board, &line->at[line->count - 1]);
    if (end.across + DOTS_ACROSS < board->columns * DOTS_ACROSS && !board->plot->is_comparison)
        end.across += DOTS_ACROSS;
    for (int tried = 0; tried < 2 * board->rows; tried++) {
        int row = end.down / DOTS_DOWN + (tried % 2 ? -(tried + 1) / 2 : tried / 2);
        if (row >= 0 && row < board->rows && !board->cells[row][end.across / DOTS_ACROSS].symbol) {
            claim_cell(board, (dot){end.across, row * DOTS_DOWN}, curve)->symbol = key_of(curve);
            return;
        }
    }
}

static void draw_curves(canvas *board) {
    const chart *plot = board->plot;
    for (int c = plot->curves - 1; c >= 0; c--) {
        const chart_curve *drawn = &plot->curve[c];
        for (int i = 0; i < drawn->line.count; i++)
            draw_segment(board, dot_of(board, &drawn->line.at[i ? i - 1 : 0]),
                         dot_of(board, &drawn->line.at[i]), c);
        for (int i = 0; i < drawn->restarts.count; i++)
            board->restarted[dot_of(board, &drawn->restarts.at[i]).across / DOTS_ACROSS] = true;
    }
    for (int c = 0; c < plot->curves; c++) {
        if (!plot->is_comparison)
            draw_marks(board, &plot->curve[c].true_marks, "o", c);
        draw_marks(board, &plot->curve[c].new_attempts, ">", c);
    }
    for (int c = 0; c < plot->curves && plot->curves > 1; c++)
        draw_key(board, c);
}

static void put_styled(const canvas *board, const char *style, const char *text) {
    terminal_style(board->out, style);
    fputs(text, board->out);
    terminal_style(board->out, "0");
}

static void put_cell(const canvas *board, const cell *shown) {
    const char braille[] = {(char)0xE2, (char)(0xA0 | shown->dots >> 6), (char)(0x80 | (shown->dots & 63)),
                            0};
    const char *line = glyph(board, braille, board->plot->curves > 1 ? key_of(shown->curve) : "*");
    put_styled(board, colour_of(shown->curve), shown->symbol ? shown->symbol : line);
}

static void put_row(const canvas *board, int row) {
    char label[16] = "";
    for (int i = 0; i < axis_ticks(&board->y); i++)
        if (dot_down(board, axis_place_tick(&board->y, axis_tick(&board->y, i))) / DOTS_DOWN == row)
            snprintf(label, sizeof label, "1e%+03d", (int)axis_tick(&board->y, i));
    fprintf(board->out, "%*s ", LABEL_WIDTH, label);
    put_styled(board, FAINT, label[0] ? glyph(board, "┤", "+") : glyph(board, "│", "|"));
    double goal = board->plot->goal;
    bool has_goal = goal > 0 && dot_down(board, axis_place(&board->y, goal)) / DOTS_DOWN == row;
    int spaces = 0;
    for (int column = 0; column < board->columns; column++) {
        const cell *shown = &board->cells[row][column];
        if (shown->dots || shown->symbol) {
            fprintf(board->out, "%*s", spaces, "");
            spaces = 0;
            put_cell(board, shown);
        } else if (has_goal) {
            put_styled(board, FAINT, glyph(board, "╌", "-"));
        } else {
            spaces++;
        }
    }
    fputc('\n', board->out);
}

static int tick_column(const canvas *board, int tick) {
    return dot_across(board, axis_place_tick(&board->x, axis_tick(&board->x, tick))) / DOTS_ACROSS;
}

static void put_x_axis(const canvas *board) {
    FILE *out = board->out;
    int ticks = axis_ticks(&board->x);
    fprintf(out, "%*s ", LABEL_WIDTH, "");
    terminal_style(out, FAINT);
    fputs(glyph(board, "└", "+"), out);
    for (int column = 0, tick = 0; column < board->columns; column++) {
        bool is_tick = tick < ticks && tick_column(board, tick) <= column;
        tick += is_tick;
        if (board->restarted[column])
            fputs(glyph(board, is_tick ? "┼" : "┴", "^"), out);
        else
            fputs(is_tick ? glyph(board, "┬", "+") : glyph(board, "─", "-"), out);
    }
    terminal_style(out, "0");
    fputc('\n', out);
    for (int tick = 0, used = 0; tick < ticks; tick++) {
        short_text label = abscissa_label(&board->x, axis_tick(&board->x, tick));
        int length = (int)strlen(label.text);
        int end = LABEL_WIDTH + 2 + tick_column(board, tick) + (length + 1) / 2;
        end = end < LABEL_WIDTH + 2 + board->columns ? end : LABEL_WIDTH + 2 + board->columns;
        if (end - length > used)
            used += fprintf(out, "%*s", end - used, label.text);
    }
    const char *title = abscissa_title(&board->x);
    fprintf(out, "\n%*s\n", LABEL_WIDTH + 2 + (board->columns + (int)strlen(title)) / 2, title);
}

/* Returns how much of the line is then used. */
static int put_legend_entry(const canvas *board, int used, const char *style, const char *symbol,
                            const char *label) {
    int length = 2 + (int)strlen(label);
    if (used && used + 3 + length > board->columns) {
        fputc('\n', board->out);
        used = 0;
    }
    fprintf(board->out, "%*s", used ? 3 : LABEL_WIDTH + 2, "");
    put_styled(board, style, symbol);
    fprintf(board->out, " %s", label);
    return used + (used ? 3 : 0) + length;
}

static void put_legend(const canvas *board) {
    const chart *plot = board->plot;
    chart_marks marks = chart_marks_used(plot);
    int used = 0;
    for (int c = 0; c < plot->curves; c++)
        used = put_legend_entry(board, used, colour_of(c),
                                plot->curves > 1 ? key_of(c) : glyph(board, "⠒", "*"), plot->curve[c].label);
    if (marks.true_marks && !plot->is_comparison)
        used = put_legend_entry(board, used, "0", "o", "true residual");
    if (marks.new_attempts)
        used = put_legend_entry(board, used, "0", ">", "new attempt");
    if (marks.restarts)
        used = put_legend_entry(board, used, FAINT, glyph(board, "┴", "^"), "restart");
    if (plot->goal > 0)
        put_legend_entry(board, used, FAINT, glyph(board, "╌", "-"), "tolerance");
    fputs("\n\n", board->out);
}

void chart_draw_in_terminal(FILE *out, const chart *plot) {
    int columns = terminal_width(out) - LABEL_WIDTH - 3;
    columns = columns < LEAST_COLUMNS ? LEAST_COLUMNS : columns;
    columns = columns > MOST_COLUMNS ? MOST_COLUMNS : columns;
    canvas *board = must_allocate(1, sizeof *board);
    fprintf(out, "%*sRelative residual, ", LABEL_WIDTH + 2, "");
    put_plain(out, plot->title);
    fputc('\n', out);
    for (int quantity = 0; quantity <= plot->is_comparison; quantity++) {
        *board = (canvas){.out = out, .plot = plot, .unicode = terminal_has_unicode(), .columns = columns};
        board->x = abscissa_axis(plot, (abscissa)quantity, columns / 9);
        board->y = residual_axis(plot, USUAL_ROWS * 2 / 3);
        fit_rows(board);
        draw_curves(board);
        fputs(quantity ? "\n" : "", out);
        for (int row = 0; row < board->rows; row++)
            put_row(board, row);
        put_x_axis(board);
    }
    put_legend(board);
    free(board);
}
