#include "matrices/io/read.h"

#include "matrices/generate.h"

#include <unistd.h>

static void narrow(double **values, int64_t count, bool *is_complex, Ranks *ranks, Error *error) {
    if (!*is_complex || ranks_any(ranks, error, has_imaginary_part(*values, count)))
        return;
    drop_imaginary_parts(values, count);
    *is_complex = false;
}

void narrow_matrix(Csr *a, Ranks *ranks, Error *error) {
    narrow(&a->value, a->nnz, &a->is_complex, ranks, error);
}

void narrow_vectors(Dense *d, Ranks *ranks, Error *error) {
    narrow(&d->values, d->rows * d->columns, &d->is_complex, ranks, error);
}

bool read_source(Source *source, const Reader *reader, Content *content) {
    bool ok = read_content(source, reader, content) &&
              (reader->vector_rows ? content_make_columns(reader, reader->vector_rows, content)
                                   : content_make_sparse(reader, content));
    if (!ok)
        content_free(content);
    narrow_matrix(&content->sparse, NULL, reader->error);
    narrow_vectors(&content->dense, NULL, reader->error);
    narrow_vectors(&content->rhs, NULL, reader->error);
    return ok;
}

Reader reader_of_file(const Reader *given, const char *path, char first_rank[PATH_MAX]) {
    // hypre's users name a matrix without the rank that its files end with.
    bool standard = strcmp(path, "-") == 0;
    if (!standard && access(path, F_OK) != 0 && snprintf(first_rank, PATH_MAX, "%s.00000", path) < PATH_MAX &&
        access(first_rank, F_OK) == 0)
        path = first_rank;
    Reader reader = *given;
    reader.path = standard ? NULL : path;
    if (!reader.name)
        reader.name = standard ? "standard input" : path;
    return reader;
}

static bool read_file(const char *path, const Reader *given, Content *content) {
    char first_rank[PATH_MAX];
    Reader reader = reader_of_file(given, path, first_rank);
    FileSource file;
    if (!file_source_open(&file, reader.path ? reader.path : path, &reader))
        return false;
    bool ok = read_source(&file.source, &reader, content);
    close(file.descriptor);
    return ok;
}

bool names_generated_vector(const char *path) {
    return strcmp(path, "ones") == 0 || strcmp(path, "random") == 0;
}

bool generate_vector(const char *path, const Reader *reader, int64_t first, int64_t rows, Dense *vector) {
    bool ones = strcmp(path, "ones") == 0;
    if (!dense_alloc(vector, rows, 1, false, reader->error))
        return false;
    if (!ones)
        generate_random_rows(vector->values, first, rows, reader->threads);
    for (int64_t i = 0; ones && i < rows; i++)
        vector->values[i] = 1;
    return true;
}

const char *generator_named_by(const char *path) {
    static const char PREFIX[] = "gen:";
    return strncmp(path, PREFIX, strlen(PREFIX)) == 0 ? path + strlen(PREFIX) : NULL;
}

bool check_generated(const char *path, const Reader *reader, const Csr *a) {
    return !a->is_complex || reader->allow_complex ||
           fail(reader->error, STATUS_BAD_INPUT, "%s: " COMPLEX_REMEDY, path);
}

bool read_path(const char *path, const Reader *reader, Content *content) {
    *content = (Content){0};
    if (reader->vector_rows && names_generated_vector(path))
        return generate_vector(path, reader, 0, reader->vector_rows, &content->dense);
    if (reader->vector_rows || !generator_named_by(path))
        return read_file(path, reader, content);
    describe(content, "generated");
    if (generate_named_matrix(generator_named_by(path), reader->threads, &content->sparse, reader->error) &&
        check_generated(path, reader, &content->sparse))
        return true;
    content_free(content);
    return false;
}
