// Matrix Market: Boisvert, Pozo and Remington, "The Matrix Market Exchange Formats", NISTIR 5935, 1996.
#include "matrices/io/formats/formats.h"

#include <stdlib.h>

static Mirror mirror_of(const MM_typecode code) {
    if (mm_is_general(code))
        return MIRROR_NONE;
    if (mm_is_hermitian(code) && mm_is_complex(code))
        return MIRROR_HERMITIAN;
    return mm_is_skew(code) ? MIRROR_SKEW : MIRROR_SYMMETRIC;
}

static int64_t values_in_array(FileShape shape) {
    return shape.mirror == MIRROR_NONE
               ? shape.rows * shape.columns
               : shape.rows * (shape.rows + (shape.mirror == MIRROR_SKEW ? -1 : 1)) / 2;
}

// Brings the size line to rows, columns and entries. An array may leave out its one column, or add its count.
static bool parse_size_line(const Text *text, Span line, const MM_typecode code, int64_t sizes[3],
                            int *indices) {
    int count = mm_parse_sizes(line, sizes);
    bool coordinate = mm_is_coordinate(code);
    *indices = coordinate ? count - 1 : 0;
    if (count == (coordinate ? 2 : 1) && (mm_is_vector(code) || !coordinate)) {
        sizes[2] = sizes[1];
        sizes[1] = 1;
        return true;
    }
    return count == 3 || (count == 2 && !coordinate) ||
           refuse(text->reader, text->line,
                  "the size line should hold %s, but it is '%s'; correct it or the banner",
                  coordinate ? "three whole numbers (rows, columns, entries)"
                             : "two whole numbers (rows, columns)",
                  excerpt(line).text);
}

static bool goes_to_ranks(const Reader *reader, const MM_typecode code, int64_t rows, int64_t columns) {
    return (mm_is_coordinate(code) || mm_is_general(code)) &&
           is_read_shared(reader, rows, columns, mm_is_array(code));
}

static bool read_size(Text *text, const Preamble *preamble, FileShape *shape, int64_t *count, int *indices) {
    const Reader *reader = text->reader;
    const char *code = preamble->code;
    Span line;
    int64_t sizes[3] = {0};
    if (!text_data_line(text, &line) || !parse_size_line(text, line, code, sizes, indices))
        return false;
    // AMGX's diagonal is added with 32 bits.
    int64_t most = goes_to_ranks(reader, code, sizes[0], sizes[1]) && !preamble->amgx.diagonal
                       ? most_shared_rows(reader)
                       : MAX_DIMENSION;
    if (!check_size_up_to(reader, most, text->line, sizes[0], sizes[1], sizes[2]))
        return false;
    *shape = (FileShape){sizes[0], sizes[1], mirror_of(code), text->line};
    if (shape->mirror != MIRROR_NONE && shape->rows != shape->columns)
        return refuse(reader, text->line,
                      "the size is %" PRId64 " x %" PRId64 ", but only a square matrix can be symmetric; "
                      "the banner should say 'general'",
                      shape->rows, shape->columns);
    *count = mm_is_coordinate(code) ? sizes[2] : values_in_array(*shape);
    if (sizes[2] != 0 && sizes[2] != *count)
        return refuse(
            reader, text->line,
            "an array's size line holds rows and columns only; if the entries have indices, the banner "
            "should say 'coordinate'");
    return check_size_up_to(reader, most, text->line, shape->rows, shape->columns, *count);
}

static Layout layout_of(const Reader *reader, const Preamble *preamble, FileShape shape, int indices) {
    const char *code = preamble->code;
    Layout layout = {.parts = mm_is_pattern(code) ? 0 : 1 + mm_is_complex(code),
                     .is_complex = mm_is_complex(code) && reader->allow_complex};
    if (mm_is_array(code)) {
        // Several values a line are safe only where their order can't be in doubt.
        layout.one_a_line = mm_is_complex(code) || (shape.rows > 1 && shape.columns > 1);
        layout.lone_comma_is_decimal = !mm_is_complex(code);
        return layout;
    }
    layout.indices = indices;
    layout.rows = shape.rows;
    layout.columns = shape.columns;
    layout.base = preamble->amgx.base0 ? 0 : 1;
    layout.mirror = shape.mirror;
    layout.keep_lines = shape.mirror != MIRROR_NONE;
    return layout;
}

static bool check_complete(const Text *text, const Layout *layout, FileShape shape, int64_t count,
                           int64_t declared) {
    if (count == declared)
        return true;
    bool counted_all = shape.rows > 1 && shape.columns > 1 && layout->indices && count > 0 &&
                       declared % shape.rows == 0 && declared / shape.rows == shape.columns;
    return refuse(text->reader, text->line,
                  "the file ends after %" PRId64 " of the %" PRId64 " entries that line %" PRId64
                  " declares: %s",
                  count, declared, shape.line,
                  counted_all ? "that number should count the stored entries, not rows times columns"
                              : TRUNCATED_REMEDY);
}

static bool check_nothing_follows(Text *text, const Body *body, FileShape shape, int64_t declared) {
    Span line;
    if (!body->overflowed && !text_data_line(text, &line))
        return !text->failed;
    return refuse(text->reader, text->line,
                  "there is more data after the %" PRId64 " entries that line %" PRId64
                  " declares; correct the size line, or remove the extra lines",
                  declared, shape.line);
}

// The array holds the lower triangle by columns, without the diagonal if it is skew.
static bool unfold_array(const Reader *reader, Triplets *entries, FileShape shape, Dense *dense) {
    if (shape.mirror == MIRROR_NONE) {
        *dense = (Dense){shape.rows, shape.columns, entries->value, entries->is_complex};
        entries->value = NULL;
        return true;
    }
    int64_t n = shape.rows, k = 0;
    if (!dense_alloc(dense, n, n, entries->is_complex, reader->error))
        return false;
    for (int64_t j = 0; j < n; j++) {
        dense_set(dense, j, j, shape.mirror == MIRROR_SKEW ? 0 : triplet_value(entries, k++));
        const char *rule = diagonal_fault(shape.mirror, dense_at(dense, j, j));
        if (rule)
            return refuse(reader, 0, "%s, but entry (%" PRId64 ", %" PRId64 ") is not; correct the banner",
                          rule, j + 1, j + 1);
        for (int64_t i = j + 1; i < n; i++, k++) {
            dense_set(dense, i, j, triplet_value(entries, k));
            dense_set(dense, j, i, mirror_image(shape.mirror, triplet_value(entries, k)));
        }
    }
    return true;
}

static bool describe_banner(const Reader *reader, const Preamble *preamble, Content *content) {
    char *words = mm_typecode_to_str(preamble->code);
    if (!words)
        return fail(reader->error, STATUS_NO_MEMORY, "out of host memory while reading a banner");
    describe(content, "Matrix Market %s%s", strchr(words, ' ') + 1, preamble->amgx.present ? ", AMGX" : "");
    free(words);
    return true;
}

bool read_matrix_market(Text *text, const Preamble *preamble, Content *content) {
    const Reader *reader = text->reader;
    bool array = mm_is_array(preamble->code);
    if (array && mm_is_pattern(preamble->code))
        return refuse(reader, preamble->banner_line, "an array can't be a pattern; correct the banner");
    FileShape shape = {0};
    int64_t declared = 0;
    int indices = 0;
    if (!read_size(text, preamble, &shape, &declared, &indices))
        return false;
    content->size_line = shape.line;
    Layout layout = layout_of(reader, preamble, shape, indices);
    Body body = {0};
    bool shared = goes_to_ranks(reader, preamble->code, shape.rows, shape.columns);
    layout.wide = shared && reader->wide_indices && !preamble->amgx.diagonal;
    int64_t count = 0;
    bool ok = (shared ? share_body(text, &layout, shape, declared, &body, &count)
                      : read_body(text, &layout, declared, &body)) &&
              check_complete(text, &layout, shape, shared ? count : body.entries.count, declared) &&
              (array || read_amgx_tail(text, preamble, shape, &body, content)) &&
              check_nothing_follows(text, &body, shape, declared) &&
              (shared  ? assemble_shared_body(reader, &body, shape, &content->shared)
               : array ? unfold_array(reader, &body.entries, shape, &content->dense)
                       : assemble_body(reader, &body, shape, &content->sparse));
    body_free(&body);
    return ok && describe_banner(reader, preamble, content);
}
