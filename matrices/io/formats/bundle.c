// A system in a tar or zip archive: SuiteSparse's NAME/NAME.mtx with NAME_b.mtx, files named A and b, or
// NumPy's arrays. The archive passes only once and in any order, so each role keeps its best member so far.
#include "matrices/io/formats/npy.h"

#include "matrices/io/input/tar.h"
#include "matrices/io/input/unpack.h"

#include <stdlib.h>

// NOLINTBEGIN(misc-no-recursion): wrappers nest, up to MAX_WRAPPINGS

typedef struct {
    char stem[MEMBER_NAME_ROOM]; // empty while no member has the role
    char name[PART_NAME_ROOM];   // for messages
    bool named;                  // as A, or after its folder
    Excerpt rival;               // another member that could as well have the role
    Content content;
    Error error; // counts only if the member keeps the role
    Warnings warnings;
} MatrixRole;

// Its bytes wait for the matrix, since how they are read depends on its size.
typedef struct {
    char stem[MEMBER_NAME_ROOM], name[PART_NAME_ROOM];
    Reader reader;
    HeldBytes bytes;
} RhsRole;

typedef struct {
    Source *source;
    const Reader *reader;
    MatrixRole matrix; // among the members with a matrix format's suffix
    MatrixRole other;  // among those that might hold anything; it counts only without the first
    RhsRole rhs;
    NpzMember *arrays;
    bool is_document;
} Bundle;

static const char *const MATRIX_SUFFIXES[] = {".mtx", ".mm",  ".rb",  ".hb",  ".rua", ".rsa",
                                              ".rza", ".rra", ".psa", ".pua", NULL};
static const char *const DATA_SUFFIXES[] = {".npy", ".npz", ".mat", ".petsc", ".bin",   ".dat", ".txt",
                                            ".csv", ".tsv", ".m",   ".csr",   ".00000", NULL};

static Span last_component(Span path) {
    const char *slash = memrchr(path.start, '/', (size_t)span_length(path));
    return (Span){slash ? slash + 1 : path.start, path.end};
}

static bool same_text(Span a, Span b) {
    return span_length(a) == span_length(b) && span_starts_with_bytes(a, b.start, (size_t)span_length(b));
}

// Whether `name` is `base`, an underscore and something more.
static bool derives_from(Span name, Span base) {
    int64_t length = span_length(base);
    return length > 0 && span_length(name) > length && name.start[length] == '_' &&
           memcmp(name.start, base.start, (size_t)length) == 0;
}

static void set_stem(char to[MEMBER_NAME_ROOM], Span stem) {
    (void)snprintf(to, MEMBER_NAME_ROOM, "%.*s", (int)span_length(stem), stem.start);
}

static void offer_matrix(const Bundle *bundle, MatrixRole *role, Member *member, Span stem, bool named) {
    Span held = span_of(role->stem);
    if (named ? role->named : held.start < held.end && (role->named || !derives_from(held, stem))) {
        if (named || (!role->named && !derives_from(stem, held)))
            role->rival = excerpt(stem);
        return;
    }
    content_free(&role->content);
    *role = (MatrixRole){.named = named, .rival = named ? (Excerpt){{0}} : role->rival};
    set_stem(role->stem, stem);
    Reader reader = reader_of_part(bundle->reader, last_component(span_of(member->name)), role->name);
    reader.error = &role->error;
    reader.warnings = &role->warnings;
    if (role == &bundle->matrix || named)
        reader.vector_rows = 0;
    read_content(&member->source, &reader, &role->content);
}

// In SuiteSparse, NAME_B is another matrix of the problem. Only a name all in capitals may mean NAME_b by it.
static bool names_rhs(Span file, Span stem) {
    return span_is(stem, "b") || span_is(stem, "rhs") || span_ends_with(stem, ".b") ||
           (span_ends_with(stem, "_b") && (stem.end[-1] == 'b' || file.end[-1] < 'a'));
}

// Where two are as good, the one in a matrix format wins.
static bool offer_rhs(Bundle *bundle, Member *member, Span stem, bool in_matrix_format) {
    RhsRole *role = &bundle->rhs;
    if (role->stem[0] && span_length(stem) >= span_length(span_of(role->stem)) + in_matrix_format)
        return true;
    set_stem(role->stem, stem);
    role->reader = reader_of_part(bundle->reader, last_component(span_of(member->name)), role->name);
    return source_hold(&member->source, INT64_MAX, &role->bytes);
}

static bool is_later_rank(Span file) {
    enum { DIGITS = 5 };
    int digits = 0;
    while (digits < span_length(file) && is_digit(file.end[-1 - digits]))
        digits++;
    return digits == DIGITS && span_length(file) > DIGITS && file.end[-1 - DIGITS] == '.';
}

static bool consider(Bundle *bundle, Member *member) {
    static const char *const NOTES[] = {"readme", "license", "licence", "copying", "notes", NULL};
    Span path = span_of(member->name), file = last_component(path), stem = file;
    Span folder = last_component((Span){path.start, file.start - (file.start > path.start)});
    bundle->is_document |= span_is(path, "[content_types].xml") || span_is(path, "mimetype");
    if (file.start == file.end || *file.start == '.')
        return true;
    if (span_ends_with(file, ".npy"))
        return npz_hold(&bundle->arrays, &member->source, (Span){file.start, file.end - strlen(".npy")});
    span_drop_suffix(&stem, COMPRESSION_SUFFIXES);
    bool in_matrix_format = span_drop_suffix(&stem, MATRIX_SUFFIXES);
    if (!in_matrix_format && !span_drop_suffix(&stem, DATA_SUFFIXES) && span_has(stem, '.')) {
        if (is_later_rank(stem))
            bundle->other.rival = excerpt(stem);
        return true;
    }
    bool named = same_text(stem, folder) || same_text(stem, span_of("A"));
    if (!named && names_rhs(file, stem))
        return offer_rhs(bundle, member, stem, in_matrix_format);
    if (in_matrix_format)
        offer_matrix(bundle, &bundle->matrix, member, stem, named);
    else if (!bundle->matrix.stem[0] && !span_is_among(stem, NOTES))
        offer_matrix(bundle, &bundle->other, member, stem, named);
    return true;
}

// NAME_b goes with NAME and with NAME_A, and a plain b with any matrix.
static bool rhs_belongs_to(Span rhs, Span matrix) {
    if (rhs.start == rhs.end || span_is(rhs, "b") || span_is(rhs, "rhs"))
        return rhs.start < rhs.end;
    matrix.end -=
        span_ends_with(matrix, "_a") || span_ends_with(matrix, ".a") ? 2 * !derives_from(rhs, matrix) : 0;
    return same_text((Span){rhs.start, rhs.end - 2}, matrix);
}

static bool read_rhs(Bundle *bundle, int64_t rows, Content *content) {
    RhsRole *role = &bundle->rhs;
    role->reader.vector_rows = rows;
    role->reader.format = FILE_AUTO;
    MemorySource memory = memory_source(held_span(&role->bytes), &role->reader, bundle->source);
    return read_content(&memory.source, &role->reader, content);
}

static bool attach_rhs(Bundle *bundle, Content *content) {
    Content b = {0};
    bool ok =
        read_rhs(bundle, content->sparse.rows, &b) && content_attach_rhs(&bundle->rhs.reader, content, &b);
    content_free(&b);
    return ok;
}

static bool accept_matrix(const Reader *reader, MatrixRole *role, Content *content) {
    if (role->rival.text[0])
        return refuse(reader, 0,
                      "the archive holds several matrices, such as '%s' and '%s'; unpack it and name one",
                      excerpt(span_of(role->stem)).text, role->rival.text);
    if (role->error.status != STATUS_OK)
        return fail(reader->error, role->error.status, "%s", role->error.message);
    for (int k = 0; k < role->warnings.count; k++)
        add_warning(reader->warnings, "%s", role->warnings.text[k]);
    *content = role->content;
    role->content = (Content){0};
    content->size_line = 0;
    return true;
}

// Loose files beside NumPy's arrays are notes, unless their names say otherwise or they did read as a matrix.
static MatrixRole *choose_matrix(Bundle *bundle) {
    MatrixRole *other = &bundle->other;
    if (bundle->matrix.stem[0])
        return &bundle->matrix;
    return other->stem[0] && (!bundle->arrays || other->named || other->content.sparse.rows) ? other : NULL;
}

static bool finish_bundle(Bundle *bundle, Content *content) {
    const Reader *reader = bundle->reader;
    MatrixRole *matrix = choose_matrix(bundle);
    bool has_rhs =
        bundle->rhs.stem[0] && (!matrix || rhs_belongs_to(span_of(bundle->rhs.stem), span_of(matrix->stem)));
    if (bundle->is_document)
        return refuse(reader, 0, "this is a spreadsheet or another Office document; save the data as CSV");
    if (reader->vector_rows && has_rhs)
        return read_rhs(bundle, reader->vector_rows, content);
    if (!matrix && !bundle->arrays)
        return refuse(
            reader, 0,
            "the archive holds no matrix (a .mtx or .rb file, or one named A); unpack it and name the file");
    if (!matrix)
        return check_format(reader, FILE_NUMPY) && read_npz(reader, bundle->arrays, content) &&
               (!has_rhs || attach_rhs(bundle, content));
    if (!accept_matrix(reader, matrix, content))
        return false;
    if (reader->vector_rows && !bundle->arrays)
        return true;
    return content_make_sparse(reader, content) &&
           (has_rhs ? attach_rhs(bundle, content)
                    : !bundle->arrays || read_npz(reader, bundle->arrays, content));
}

bool read_bundle(Source *source, Unpacker *zip, const Reader *reader, Content *content) {
    Bundle bundle = {.source = source, .reader = reader};
    Member member = {0};
    // A fault of the archive itself is recorded by the reader of the source that met it.
    bool intact = true;
    while (intact && (zip ? unpacker_next(zip, &member) : tar_next(source, reader, &member)))
        intact = consider(&bundle, &member) && !member.source.failed;
    bool ok =
        intact && !source->failed && reader->error->status == STATUS_OK && finish_bundle(&bundle, content);
    describe(content, zip ? ", zip" : ", tar");
    content_free(&bundle.matrix.content);
    content_free(&bundle.other.content);
    free(bundle.rhs.bytes.data);
    npz_free(bundle.arrays);
    return ok;
}

// NOLINTEND(misc-no-recursion)
