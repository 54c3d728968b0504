// Harwell-Boeing and Rutherford-Boeing: a header of four or five lines, then compressed columns in Fortran
// formats. Rutherford-Boeing keeps other data in files of their own, with a header of three lines.
#include "matrices/io/formats/formats.h"

#include "matrices/io/formats/fortran.h"
#include "matrices/io/text/fields.h"
#include "matrices/io/text/numbers.h"

#include <math.h>

// One matrix in the file: the main one, or its right-hand sides.
typedef struct {
    FileShape shape;
    int64_t nnz;
    bool pattern, is_complex; // a complex value is two numbers
    FortranFormat pointers, indices, values;
} Section;

static Span take_line(Span *rest) {
    Span line = {rest->start, rest->start};
    while (line.end < rest->end && !is_line_end(*line.end))
        line.end++;
    rest->start = line.end + (line.end < rest->end) + span_starts_with((Span){line.end, rest->end}, "\r\n");
    return span_trim(line);
}

static bool is_matrix_type(Span line) {
    return span_length(line) > 3 && is_one_of(lower_case(line.start[0]), "rcipq") &&
           is_one_of(lower_case(line.start[1]), "suhzr") && is_one_of(lower_case(line.start[2]), "ae") &&
           is_blank(line.start[3]) && is_digit(line.end[-1]);
}

typedef struct {
    const char *type, *meaning;
    bool has_vectors;
} Supplement;

// The second line of such a file is (A3, 2A1, 1X, A8, 1X, A1, 3(1X, I13)): the type, the side, the
// organisation, a case, the field, and the rows, vectors and entries. Only right-hand sides have an
// organisation, and the entries may be left out.
static const Supplement *supplement_of(Span line) {
    static const Supplement SUPPLEMENTS[] = {
        {"rhs", "right-hand sides", true},
        {"sln", "solutions", true},
        {"est", "estimates", true},
        {"evc", "eigenvectors", true},
        {"svc", "singular vectors", true},
        {"sbv", "Schur basis vectors", true},
        {"geo", "coordinates", true},
        {"avl", "auxiliary values", true},
        {"ord", "orderings", false},
        {"evl", "eigenvalues", false},
        {"svl", "singular values", false},
        {"lvl", "Laplacian values", false},
        {"sbm", "a Schur basis matrix", false},
        {"sbp", "Schur basis parameters", false},
        {"ipt", "a partition", false},
        {"icv", "a covering", false},
    };
    for (size_t k = 0; k < sizeof SUPPLEMENTS / sizeof *SUPPLEMENTS; k++)
        if (span_length(line) > 5 && span_starts_with(line, SUPPLEMENTS[k].type) && is_digit(line.end[-1]))
            return &SUPPLEMENTS[k];
    return NULL;
}

bool is_harwell_boeing(Span start) {
    take_line(&start);
    Span second = take_line(&start), third = take_line(&start);
    return (is_matrix_type(third) && second.start < second.end && is_digit(*second.start)) ||
           (supplement_of(second) && span_starts_with(third, "("));
}

static bool header_line(Text *text, Span *line) {
    if (text_line(text, line))
        return true;
    return !text->failed &&
           refuse(text->reader, text->line, "the file ends inside its header: " TRUNCATED_REMEDY);
}

// Reads the whole numbers at the end of a header line: at least `least`, and at most `most`.
static bool parse_counts(const Text *text, Span line, int least, int most, int64_t *counts) {
    enum { ROOM = 8 };
    Span fields[ROOM];
    int64_t found = take_fields((Fields){.rest = span_trim(line)}, fields, ROOM), first = found, ignored;
    while (found <= ROOM && first > 0 && found - first < most && parse_whole(fields[first - 1], &ignored))
        first--;
    for (int k = 0; k < found - first; k++)
        parse_whole(fields[first + k], &counts[k]);
    return found - first >= least ||
           refuse(text->reader, text->line,
                  "this Harwell-Boeing header line should end with %d counts; correct it", least);
}

static bool take_format(const Text *text, Span *rest, FortranFormat *format) {
    Span given = span_trim(*rest);
    return take_fortran_format(rest, format) ||
           refuse(text->reader, text->line,
                  "expected a Fortran format like (16I5) or (4E20.12) at '%s'; correct it",
                  excerpt(given).text);
}

static bool take_formats(const Text *text, Span *rest, Section *section) {
    return take_format(text, rest, &section->pointers) && take_format(text, rest, &section->indices) &&
           (section->pattern || take_format(text, rest, &section->values));
}

// The array grows with the values that exist, whatever the header declares.
static bool read_values(FortranRun *run, Triplets *into) {
    for (into->count = 0; into->count < run->total; into->count++) {
        int64_t grown = min64(2 * into->count + 1024, run->total);
        if ((into->count == into->capacity &&
             !triplets_reserve_values(into, grown, run->text->reader->error)) ||
            !next_fortran_value(run, &into->value[into->count]))
            return false;
    }
    return true;
}

static bool read_pointers(Text *text, const Section *section, Triplets *pointers) {
    FortranRun run = {text, section->pointers, "column pointers", .total = section->shape.columns + 1};
    int64_t line = text->line + 1;
    if (!read_values(&run, pointers))
        return false;
    for (int64_t j = 0; j < pointers->count; j++) {
        double pointer = pointers->value[j];
        bool in_order = j == 0 ? pointer == 1 : pointer >= pointers->value[j - 1];
        if (!in_order || pointer != floor(pointer) ||
            (j + 1 == pointers->count && pointer != (double)section->nnz + 1))
            return refuse(text->reader, line + j / section->pointers.per_line,
                          "column pointer %" PRId64 " is %.17g, but the pointers must rise from 1 to %" PRId64
                          ", one more than the entries; %s",
                          j + 1, pointer, section->nnz + 1,
                          j == 0 && pointer == 0 ? "the file looks 0-based: add 1 to each pointer and index"
                                                 : "write the file again");
    }
    return true;
}

static bool read_indices(Text *text, const Section *section, const double *pointers, Body *body) {
    FortranRun run = {text, section->indices, "row indices", .total = section->nnz};
    Triplets *entries = &body->entries;
    for (int32_t column = 0; entries->count < section->nnz; entries->count++) {
        int64_t k = entries->count;
        double row;
        if ((k == entries->capacity &&
             !triplets_reserve(entries, min64(2 * k + 1024, section->nnz), text->reader->error)) ||
            !next_fortran_value(&run, &row))
            return false;
        if (row < 1 || row > (double)section->shape.rows || row != floor(row))
            return refuse(text->reader, text->line,
                          "the row index %.17g is outside the range 1 to %" PRId64 "; correct it or the size",
                          row, section->shape.rows);
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a checked size has column pointers
        while (pointers[column + 1] <= (double)k + 1)
            column++;
        entries->row[k] = (int32_t)row - 1;
        entries->column[k] = column;
        if (entries->row[k] != column)
            body->first_line[entries->row[k] < column ? SEEN_ABOVE : SEEN_BELOW] = text->line;
    }
    return true;
}

static bool read_entry_values(Text *text, const Section *section, const Triplets *entries) {
    FortranRun run = {text, section->values, "values",
                      .total = section->nnz * value_parts(section->is_complex)};
    for (int64_t k = 0; k < entries->count; k++) {
        double real = 1, imaginary = 0;
        if ((!section->pattern && !next_fortran_value(&run, &real)) ||
            (section->is_complex && !next_fortran_value(&run, &imaginary)))
            return false;
        set_triplet_value(entries, k, complex_of(real, imaginary));
        const char *rule = entries->row[k] == entries->column[k]
                               ? diagonal_fault(section->shape.mirror, triplet_value(entries, k))
                               : NULL;
        if (rule)
            return refuse(text->reader, text->line,
                          "%s, but entry (%d, %d) is not; store the whole matrix as type %cUA", rule,
                          entries->row[k] + 1, entries->row[k] + 1, section->is_complex ? 'C' : 'R');
    }
    return true;
}

static bool read_sparse(Text *text, const Section *section, Csr *a) {
    Triplets pointers = {0};
    Body body = {.entries.is_complex = section->is_complex};
    bool ok = read_pointers(text, section, &pointers) && read_indices(text, section, pointers.value, &body) &&
              read_entry_values(text, section, &body.entries) &&
              assemble_body(text->reader, &body, section->shape, a);
    triplets_free(&pointers);
    body_free(&body);
    return ok;
}

static bool read_dense(Text *text, const Section *section, Dense *dense) {
    FileShape shape = section->shape;
    const int64_t column = shape.rows * value_parts(section->is_complex);
    FortranRun run = {text, section->values, "right-hand side values", .total = column * shape.columns,
                      .record = column};
    Triplets values = {0};
    bool ok = read_values(&run, &values);
    *dense = (Dense){shape.rows, shape.columns, values.value, section->is_complex};
    return ok;
}

static bool check_section(const Text *text, const Section *section) {
    return check_declared_size(text->reader, text->line, section->shape.rows, section->shape.columns,
                               section->nnz);
}

static bool read_vectors_of(Text *text, const Section *section, bool sparse, Dense *vectors) {
    if (!sparse)
        return read_dense(text, section, vectors);
    Content held = {.size_line = section->shape.line};
    bool ok = read_sparse(text, section, &held.sparse) &&
              content_make_columns(text->reader, section->shape.rows, &held);
    *vectors = held.dense;
    return ok;
}

// The letter before the counts.
static char field_of(Span type) {
    while (!is_letter(type.end[-1]))
        type.end--;
    return is_blank(type.end[-2]) ? lower_case(type.end[-1]) : 'r';
}

static bool check_vector_type(const Text *text, Span type) {
    const Supplement *supplement = supplement_of(type);
    if (!supplement->has_vectors)
        return refuse(
            text->reader, text->line,
            "this Rutherford-Boeing file holds %s (%s); give the matrix, or a file of type rhs, sln or est",
            supplement->meaning, supplement->type);
    if (lower_case(type.start[4]) == 'e')
        return refuse(text->reader, text->line, "elemental vectors are not supported; export them assembled");
    if (field_of(type) == 'c' && !text->reader->allow_complex)
        return refuse(text->reader, text->line, COMPLEX_REMEDY);
    if (is_one_of(field_of(type), "pq"))
        return refuse(text->reader, text->line,
                      "these vectors have a pattern but no values; export them with values");
    if (span_starts_with(type, "rhsl"))
        warn_about(text->reader, text->line,
                   "these right-hand sides are meant for the transpose of the matrix");
    return true;
}

static bool read_vector_file(Text *text, Span type, Content *content) {
    int64_t counts[3] = {0};
    bool sparse = lower_case(type.start[4]) == 's';
    if (!check_vector_type(text, type) || !parse_counts(text, type, sparse ? 3 : 2, 3, counts))
        return false;
    Section section = {.shape = {counts[0], counts[1], MIRROR_NONE, text->line},
                       .nnz = counts[2],
                       .is_complex = field_of(type) == 'c'};
    Span formats;
    content->size_line = text->line;
    describe(content, "Rutherford-Boeing vectors");
    return check_section(text, &section) && header_line(text, &formats) &&
           (sparse ? take_formats(text, &formats, &section) : take_format(text, &formats, &section.values)) &&
           read_vectors_of(text, &section, sparse, &content->dense);
}

static bool parse_matrix_type(const Text *text, Span line, Section *section) {
    char field = lower_case(line.start[0]), symmetry = lower_case(line.start[1]);
    int64_t counts[4] = {0};
    if (field == 'c' && !text->reader->allow_complex)
        return refuse(text->reader, text->line, COMPLEX_REMEDY);
    if (field == 'q' || lower_case(line.start[2]) == 'e')
        return refuse(text->reader, text->line,
                      "type %.3s is not supported; export the assembled matrix with its values", line.start);
    if (!parse_counts(text, line, 3, 4, counts))
        return false;
    Mirror mirror = symmetry == 'z'                   ? MIRROR_SKEW
                    : symmetry == 'h' && field == 'c' ? MIRROR_HERMITIAN
                    : is_one_of(symmetry, "sh")       ? MIRROR_SYMMETRIC
                                                      : MIRROR_NONE;
    *section = (Section){.shape = {counts[0], counts[1], mirror, text->line},
                         .nnz = counts[2],
                         .pattern = field == 'p',
                         .is_complex = field == 'c'};
    if (mirror != MIRROR_NONE && counts[0] != counts[1])
        return refuse(text->reader, text->line,
                      "only a square matrix can be symmetric; correct the type or the size");
    return check_section(text, section);
}

// The fifth line of the header. `formats` is what the fourth has left.
static bool read_rhs_header(Text *text, Span formats, const Section *matrix, Section *rhs, bool *sparse) {
    *rhs = (Section){.shape = {.rows = matrix->shape.rows},
                     .is_complex = matrix->is_complex,
                     .pointers = matrix->pointers,
                     .indices = matrix->indices};
    Span line;
    int64_t counts[2] = {0};
    if (!take_format(text, &formats, &rhs->values) || !header_line(text, &line) ||
        !parse_counts(text, line, 1, 2, counts))
        return false;
    *sparse = span_starts_with(span_trim(line), "m");
    rhs->shape.columns = counts[0];
    rhs->shape.line = text->line;
    rhs->nnz = counts[1];
    return check_section(text, rhs);
}

static bool read_matrix_file(Text *text, Span cards, Content *content) {
    enum { RHS_CARDS = 4 };
    int64_t counts[5] = {0};
    Section matrix = {0}, rhs = {0};
    Span line;
    bool sparse_rhs = false;
    if (!parse_counts(text, cards, 3, 5, counts) || !header_line(text, &line))
        return false;
    line = span_trim(line);
    if (!is_matrix_type(line))
        return refuse(text->reader, text->line, "expected a type like RUA and the sizes; correct the header");
    describe(content, "Harwell-Boeing %.3s", line.start);
    content->size_line = text->line;
    bool has_rhs = counts[RHS_CARDS] > 0;
    // Guesses and solutions may follow the right-hand sides. They are not needed.
    return parse_matrix_type(text, line, &matrix) && header_line(text, &line) &&
           take_formats(text, &line, &matrix) &&
           (!has_rhs || read_rhs_header(text, line, &matrix, &rhs, &sparse_rhs)) &&
           read_sparse(text, &matrix, &content->sparse) &&
           (!has_rhs || read_vectors_of(text, &rhs, sparse_rhs, &content->rhs));
}

bool read_harwell_boeing(Text *text, Content *content) {
    Span title, line;
    if (!header_line(text, &title) || !header_line(text, &line))
        return false;
    line = span_trim(line);
    return supplement_of(line) ? read_vector_file(text, line, content)
                               : read_matrix_file(text, line, content);
}
