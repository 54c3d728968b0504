// A SuiteSparse bundle: a tar archive with NAME/NAME.mtx or .rb, perhaps NAME_b.mtx, and other NAME_* files.
// The archive passes only once and in any order, so each role keeps its best member so far.
#include "matrices/io/formats/formats.h"

#include "matrices/io/input/tar.h"

#include <stdio.h>

// NOLINTBEGIN(misc-no-recursion): wrappers nest, up to MAX_WRAPPINGS

typedef struct {
    char stem[TAR_NAME_ROOM]; // empty while no member has the role
    char name[TAR_NAME_ROOM]; // for messages
    Content content;
    Error error; // counts only if the member keeps the role
    Warnings warnings;
} BundleRole;

typedef struct {
    const Reader *reader;
    BundleRole matrix, rhs;
    bool matrix_names_folder;
    Excerpt second_matrix; // another matrix, with an unrelated name
} TarBundle;

static Span last_component(Span path) {
    const char *slash = memrchr(path.start, '/', (size_t)span_length(path));
    return (Span){slash ? slash + 1 : path.start, path.end};
}

// The file's name without its suffix. Empty for notes, pictures and hidden files.
static Span stem_of(Span file) {
    static const char *const SUFFIXES[] = {".mtx", ".mm",  ".rb",  ".hb",  ".rua",
                                           ".rsa", ".rza", ".rra", ".psa", ".pua"};
    file.end -= span_ends_with(file, ".gz") ? 3 : 0;
    for (size_t k = 0; k < sizeof SUFFIXES / sizeof *SUFFIXES; k++)
        if (span_ends_with(file, SUFFIXES[k]) && *file.start != '.')
            return (Span){file.start, file.end - strlen(SUFFIXES[k])};
    return (Span){file.start, file.start};
}

// Whether `name` is `base`, an underscore and something more.
static bool derives_from(Span name, Span base) {
    int64_t length = span_length(base);
    return length > 0 && span_length(name) > length && name.start[length] == '_' &&
           memcmp(name.start, base.start, (size_t)length) == 0;
}

static Reader reader_for(const TarBundle *bundle, BundleRole *role) {
    Reader reader = *bundle->reader;
    reader.name = role->name;
    reader.error = &role->error;
    reader.warnings = &role->warnings;
    return reader;
}

static void give_role(const TarBundle *bundle, BundleRole *role, TarMember *member, Span stem) {
    content_free(&role->content);
    *role = (BundleRole){0};
    memcpy(role->stem, stem.start, (size_t)span_length(stem));
    (void)snprintf(role->name, sizeof role->name, "%s(%s)", bundle->reader->name,
                   excerpt(last_component(span_of(member->name))).text);
    Reader reader = reader_for(bundle, role);
    reader.vector_rows = role == &bundle->rhs ? bundle->matrix.content.sparse.rows : 0;
    read_content(&member->source, &reader, &role->content);
}

// In SuiteSparse, NAME_B is another matrix of the problem. Only a name all in capitals may mean NAME_b by it.
static bool names_rhs(Span file, Span stem) {
    return span_is(stem, "b") || (span_ends_with(stem, "_b") && (stem.end[-1] == 'b' || file.end[-1] < 'a'));
}

static void consider(TarBundle *bundle, TarMember *member) {
    Span path = span_of(member->name), file = last_component(path), stem = stem_of(file);
    Span folder = last_component((Span){path.start, file.start - (file.start > path.start)});
    Span matrix = span_of(bundle->matrix.stem), rhs = span_of(bundle->rhs.stem);
    if (stem.start == stem.end)
        return;
    bool names_folder = span_length(stem) == span_length(folder) &&
                        memcmp(stem.start, folder.start, (size_t)span_length(stem)) == 0;
    if (!names_folder && names_rhs(file, stem)) {
        if (rhs.start == rhs.end || span_length(stem) < span_length(rhs))
            give_role(bundle, &bundle->rhs, member, stem);
    } else if (names_folder ? !bundle->matrix_names_folder
                            : matrix.start == matrix.end || derives_from(matrix, stem)) {
        give_role(bundle, &bundle->matrix, member, stem);
        bundle->matrix_names_folder = names_folder;
        if (names_folder)
            bundle->second_matrix.text[0] = '\0';
    } else if (names_folder || (!bundle->matrix_names_folder && !derives_from(stem, matrix))) {
        bundle->second_matrix = excerpt(stem);
    }
}

static bool accept_role(const Reader *reader, const BundleRole *role) {
    if (role->error.status != STATUS_OK)
        return fail(reader->error, role->error.status, "%s", role->error.message);
    for (int k = 0; k < role->warnings.count; k++)
        add_warning(reader->warnings, "%s", role->warnings.text[k]);
    return true;
}

static bool attach_rhs(TarBundle *bundle, Content *content) {
    BundleRole *role = &bundle->rhs;
    Span stem = span_of(role->stem), matrix = span_of(bundle->matrix.stem);
    if (!span_is(stem, "b") && !(derives_from(stem, matrix) && span_length(stem) == span_length(matrix) + 2))
        return true;
    if (!accept_role(bundle->reader, role))
        return false;
    Reader reader = reader_for(bundle, role);
    if (content_make_columns(&reader, content->sparse.rows, &role->content)) {
        dense_free(&content->rhs);
        content->rhs = role->content.dense;
        role->content.dense = (Dense){0};
    } else if (role->error.status == STATUS_BAD_INPUT) {
        add_warning(bundle->reader->warnings, "not used: %s", role->error.message);
    } else {
        return accept_role(bundle->reader, role);
    }
    return true;
}

static bool finish_bundle(TarBundle *bundle, Content *content) {
    const Reader *reader = bundle->reader;
    if (!bundle->matrix.stem[0])
        return refuse(reader, 0,
                      "the archive holds no matrix (a .mtx or .rb file); unpack it and name the file");
    if (bundle->second_matrix.text[0])
        return refuse(reader, 0,
                      "the archive holds several matrices, such as '%s' and '%s'; unpack it and name one",
                      excerpt(span_of(bundle->matrix.stem)).text, bundle->second_matrix.text);
    *content = bundle->matrix.content;
    bundle->matrix.content = (Content){0};
    content->size_line = 0;
    describe(content, ", tar");
    return accept_role(reader, &bundle->matrix) && content_make_sparse(reader, content) &&
           attach_rhs(bundle, content);
}

bool read_bundle(Source *source, const Reader *reader, Content *content) {
    TarBundle bundle = {.reader = reader};
    TarMember member = {0};
    // A fault of the archive itself is recorded by the reader of the source that met it.
    bool intact = true;
    while (intact && tar_next(source, reader, &member)) {
        consider(&bundle, &member);
        intact = !member.source.failed;
    }
    bool ok =
        intact && !source->failed && reader->error->status == STATUS_OK && finish_bundle(&bundle, content);
    content_free(&bundle.matrix.content);
    content_free(&bundle.rhs.content);
    return ok;
}

// NOLINTEND(misc-no-recursion)
