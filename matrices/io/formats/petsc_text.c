// PETSc's ASCII viewer. Each object has a heading like "Mat Object: 1 MPI process" and its type, then
//   by default: lines like "row 0: (0, 4.)  (1, -1.)", or of plain values
//   for MATLAB: the heading as comments, "% Size = 4 4", and "zzz = [" with triplets or "NAME = [" with
//   values
#include "matrices/io/formats/petsc.h"

#include "matrices/io/input/arrays.h"
#include "matrices/io/text/complex_text.h"

typedef struct {
    int64_t line; // of the heading; 0 before the first
    bool is_vector, is_dense_type, upper_triangle;
    bool bracketed;      // "[" has come, and "]" not yet
    int64_t size[2];     // as declared; 0 where it isn't
    int64_t triplets[2]; // the lines and the fields of zzz
    int64_t rows, width; // so far; the width is 0 unless they are plain values
    Body body;
} PetscView;

typedef struct {
    Text *text;
    PetscView view;
    PetscObjects objects;
} PetscDump;

static Span uncommented(Span line) {
    while (line.start < line.end && (is_blank(*line.start) || *line.start == '%'))
        line.start++;
    return line;
}

static bool is_vector_heading(Span line) {
    return span_starts_with(line, "vec object:") || span_starts_with(line, "vector object:");
}

static bool is_heading(Span line) {
    return is_vector_heading(line) || span_starts_with(line, "mat object:") ||
           span_starts_with(line, "matrix object:");
}

// Headings that are comments prove nothing, since people keep them above the bare triplets.
bool is_petsc_text(Span start) {
    if (span_contains(start, "matrixmarket"))
        return false;
    bool commented_heading = false;
    for (Span line = {start.start, start.start}; line.end < start.end;
         line.start = line.end += line.end < start.end) {
        while (line.end < start.end && !is_line_end(*line.end))
            line.end++;
        Span words = span_trim(line);
        if (is_heading(words) || span_starts_with(words, "row 0: (") ||
            span_starts_with(words, "zzz = zeros(") || (commented_heading && span_ends_with(words, "= [")))
            return true;
        commented_heading |= is_heading(uncommented(line));
    }
    return false;
}

// What stands before `mark`, which `rest` moves past. Without the mark, that is all of it.
static Span take_until(Span *rest, char mark) {
    const char *at = memchr(rest->start, mark, (size_t)span_length(*rest));
    Span taken = span_trim((Span){rest->start, at ? at : rest->end});
    *rest = span_trim((Span){at ? at + 1 : rest->end, rest->end});
    return taken;
}

static bool refuse_line(const Text *text, Span line) {
    if (text->unterminated && text->at == text->lines_end)
        return refuse(text->reader, text->line, "the PETSc view ends inside a line: " TRUNCATED_REMEDY);
    return refuse(text->reader, text->line,
                  "'%s' doesn't belong here in a PETSc view; remove other output, or use a binary viewer",
                  excerpt(span_trim(line)).text);
}

// Complex values are printed like "1. + 2. i", but as real ones where they have no imaginary part.
static bool parse_value(const Text *text, Span field, Complex *value) {
    Number parts[2];
    Error fault;
    fault.status = STATUS_OK;
    if (!parse_complex(field, parts, &fault))
        return refuse(text->reader, text->line, "in this PETSc view, %s", fault.message);
    *value = complex_of(parts[0].value, parts[1].value);
    if (parts[1].value != 0 && !text->reader->allow_complex)
        return refuse(text->reader, text->line, COMPLEX_REMEDY);
    return (parts[0].mark != ',' && parts[1].mark != ',') || refuse_line(text, field);
}

static bool append(const Text *text, PetscView *view, int64_t column, Complex value) {
    Triplets *entries = &view->body.entries;
    int64_t k = entries->count;
    if (k == entries->capacity && !reserve_entries(text->reader, entries, 2 * k + 1024))
        return false;
    if (imaginary_part(value) != 0 && !entries->is_complex && !triplets_widen(entries, text->reader->error))
        return false;
    entries->row[k] = (int32_t)view->rows;
    entries->column[k] = (int32_t)column;
    set_triplet_value(entries, entries->count++, value);
    return true;
}

static bool read_row(const Text *text, PetscView *view, Span line) {
    Span rest = {line.start + strlen("row"), line.end};
    int64_t row, column;
    Complex value = 0;
    if (!parse_whole(take_until(&rest, ':'), &row) || view->width || view->is_vector || view->bracketed)
        return refuse_line(text, line);
    if (row != view->rows || row >= MAX_DIMENSION)
        return refuse(text->reader, text->line,
                      "row %" PRId64 " stands where PETSc's row %" PRId64 " should; write the file again",
                      row, view->rows);
    while (rest.start < rest.end) {
        if (*rest.start++ != '(' || !span_has(rest, ')'))
            return refuse_line(text, line);
        Span pair = take_until(&rest, ')');
        if (!parse_whole(take_until(&pair, ','), &column) || column < 0 || column >= MAX_DIMENSION)
            return refuse_line(text, line);
        // The diagonal blocks of a symmetric type are printed whole.
        if (!parse_value(text, pair, &value) ||
            ((column >= row || !view->upper_triangle) && !append(text, view, column, value)))
            return false;
    }
    view->rows++;
    return true;
}

static bool read_plain_values(const Text *text, PetscView *view, Span line) {
    Span rest = line;
    if (view->rows && !view->width)
        return refuse_line(text, line);
    if (span_has(rest, ':')) // the format ascii_index numbers the values
        take_until(&rest, ':');
    Fields fields = {.rest = rest};
    int64_t width = 0;
    Complex value = 0;
    for (Span field; next_complex_field(&fields, &field); width++)
        if (!parse_value(text, field, &value) || !append(text, view, width, value))
            return false;
    if (width == 0 || view->rows == MAX_DIMENSION ||
        width != (view->is_vector ? 1
                  : view->rows    ? view->width
                                  : width))
        return refuse_line(text, line);
    view->width = width;
    view->rows++;
    return true;
}

static bool read_triplets(Text *text, PetscView *view) {
    const int64_t declared = view->triplets[0];
    if (!text_fill(text) && text->failed)
        return false;
    // Older versions print the values like 1 + 2i, and newer ones in two columns.
    const bool literals = text->at < text->lines_end && looks_complex(line_content(line_at(text->at)));
    const bool pairs = view->triplets[1] == 4 && !literals;
    Layout layout = {.indices = 2,
                     .parts = 1 + pairs,
                     .is_complex = (pairs || literals) && text->reader->allow_complex,
                     .rows = view->size[0],
                     .columns = view->size[1],
                     .base = 1};
    if (view->rows || !view->size[0] || !view->triplets[1])
        return refuse(text->reader, text->line,
                      "PETSc's lines '%% Size' and 'zzz = zeros' are missing above; write the file again");
    if (!check_declared_size(text->reader, text->line, view->size[0], view->size[1], declared) ||
        !read_body(text, &layout, declared, &view->body))
        return false;
    view->rows = view->size[0];
    view->upper_triangle = false;
    return view->body.entries.count == declared ||
           refuse(text->reader, text->line,
                  "the PETSc view ends after %" PRId64 " of %" PRId64 " entries: " TRUNCATED_REMEDY,
                  view->body.entries.count, declared);
}

// Only PETSc knew whether its triangle was that of a symmetric or a Hermitian matrix.
static bool check_triangle(const Text *text, const PetscView *view) {
    return !view->upper_triangle || !view->body.entries.is_complex ||
           refuse(text->reader, view->line,
                  "a complex SBAIJ matrix may be symmetric or Hermitian, and its view doesn't say which; "
                  "MatConvert it to AIJ before writing it");
}

// The default view doesn't say how many columns there are.
static bool check_columns(const Text *text, const PetscView *view, int64_t columns) {
    const Triplets *entries = &view->body.entries;
    for (int64_t k = 0; k < entries->count; k++)
        if (entries->column[k] >= columns)
            return refuse(text->reader, text->line,
                          "the PETSc view ends after %" PRId64
                          " rows, but has an entry in column %d, so it is truncated or not "
                          "square; write it again, with a binary viewer",
                          view->rows, entries->column[k]);
    return true;
}

static bool build_object(const Text *text, PetscView *view, Content *object) {
    const Reader *reader = text->reader;
    Triplets *entries = &view->body.entries;
    FileShape shape = {view->rows,
                       view->width         ? view->width
                       : view->triplets[1] ? view->size[1]
                                           : view->rows,
                       view->upper_triangle ? MIRROR_SYMMETRIC : MIRROR_NONE, view->line};
    if (view->size[0] && (view->size[0] != shape.rows || view->size[1] != shape.columns))
        return refuse(reader, view->line,
                      "this PETSc matrix doesn't have the size that it declares; write the file again");
    if (!check_declared_size(reader, view->line, shape.rows, shape.columns, 0))
        return false;
    if (!view->width)
        return check_columns(text, view, shape.columns) && check_triangle(text, view) &&
               assemble_body(reader, &view->body, shape, &object->sparse);
    NumberArray values = packed_values(HOST_DOUBLE, entries->value, entries->count, entries->is_complex);
    return dense_from_array(reader, &values, shape, false, &object->dense);
}

static bool finish_object(PetscDump *dump, bool rounded) {
    PetscView *view = &dump->view;
    Content object = {0};
    bool ok = !view->rows || build_object(dump->text, view, &object);
    if (ok && view->rows) {
        if (rounded)
            warn_about(dump->text->reader, 0,
                       "PETSc's default view keeps six digits of each value; a binary viewer or ascii_matlab "
                       "keeps all");
        petsc_take_object(&dump->objects, &object, view->is_vector);
    }
    content_free(&object);
    body_free(&view->body);
    *view = (PetscView){0};
    return ok;
}

static bool finish_unbracketed(PetscDump *dump) {
    if (dump->view.bracketed)
        return refuse(dump->text->reader, dump->text->line,
                      "the PETSc view ends before its ']': " TRUNCATED_REMEDY);
    return finish_object(dump, !dump->view.is_dense_type);
}

static bool parse_pair(const Text *text, Span line, Span numbers, int64_t pair[2]) {
    Span fields[2];
    return (take_fields(split_fields(numbers, false), fields, 2) == 2 && parse_whole(fields[0], &pair[0]) &&
            parse_whole(fields[1], &pair[1])) ||
           refuse_line(text, line);
}

// Lines that describe the object. Those that aren't known say nothing about its values.
static bool read_description(const Text *text, PetscView *view, Span line) {
    Span words = uncommented(line);
    if (span_starts_with(words, "type:")) {
        view->upper_triangle = span_contains(words, "sbaij");
        view->is_dense_type = span_contains(words, "dense");
    } else if (span_starts_with(words, "size =")) {
        take_until(&words, '=');
        return parse_pair(text, line, words, view->size);
    } else if (span_starts_with(words, "zzz = zeros(")) {
        take_until(&words, '(');
        return parse_pair(text, line, take_until(&words, ')'), view->triplets);
    }
    return true;
}

static bool begins_with_value(Span line) {
    return is_one_of(*line.start, "0123456789+-.") || names_no_number(take_until(&line, ' '));
}

static bool read_line(PetscDump *dump, Span line) {
    Text *text = dump->text;
    PetscView *view = &dump->view;
    if (is_heading(uncommented(line))) {
        bool ok = finish_unbracketed(dump);
        view->line = text->line;
        view->is_vector = is_vector_heading(uncommented(line));
        return ok;
    }
    Span content = line_content(line);
    if (content.start == content.end || span_starts_with(content, "process ["))
        return view->rows || read_description(text, view, line);
    if (span_starts_with(content, "row "))
        return read_row(text, view, content);
    if (span_ends_with(content, "= [") && !view->rows) {
        view->bracketed = true;
        return !span_starts_with(content, "zzz =") || read_triplets(text, view);
    }
    if (span_is(content, "]") && view->bracketed)
        return finish_object(dump, false);
    if (view->line && !view->triplets[1] && begins_with_value(content))
        return read_plain_values(text, view, content);
    return view->rows || view->bracketed ? refuse_line(text, line) : read_description(text, view, line);
}

bool read_petsc_text(Text *text, Content *content) {
    PetscDump dump = {.text = text};
    bool intact = true;
    for (Span line; intact && text_line(text, &line);) {
        int64_t rows = dump.view.rows;
        intact = read_line(&dump, line);
        if (dump.view.rows > rows)
            text->bytes_without_data = 0;
    }
    // A heading with nothing under it is what a cut leaves.
    if (intact && !text->failed && dump.view.line && !dump.view.rows)
        intact = refuse(text->reader, dump.view.line,
                        "this PETSc object has no values, so it is truncated or only a summary; write it "
                        "again, with a binary viewer");
    intact = intact && !text->failed && finish_unbracketed(&dump);
    body_free(&dump.view.body);
    bool ok = petsc_finish(text->reader, &dump.objects, intact, content);
    describe(content, "PETSc text");
    return ok;
}
