#include "matrices/io/read.h"

#include "matrices/generate.h"

#include <limits.h>
#include <unistd.h>

bool read_source(Source *source, const Reader *reader, Content *content) {
    bool ok = read_content(source, reader, content) &&
              (reader->vector_rows ? content_make_columns(reader, reader->vector_rows, content)
                                   : content_make_sparse(reader, content));
    if (!ok)
        content_free(content);
    return ok;
}

static bool read_file(const char *path, Reader reader, Content *content) {
    // hypre's users name a matrix without the rank that its files end with.
    char first_rank[PATH_MAX];
    bool standard = strcmp(path, "-") == 0;
    if (!standard && access(path, F_OK) != 0 && snprintf(first_rank, PATH_MAX, "%s.00000", path) < PATH_MAX &&
        access(first_rank, F_OK) == 0)
        path = first_rank;
    reader.path = standard ? NULL : path;
    if (!reader.name)
        reader.name = standard ? "standard input" : path;
    FileSource file;
    if (!file_source_open(&file, path, &reader))
        return false;
    bool ok = read_source(&file.source, &reader, content);
    close(file.descriptor);
    return ok;
}

static bool generate_vector(bool ones, const Reader *reader, Dense *vector) {
    if (!dense_alloc(vector, reader->vector_rows, 1, reader->error))
        return false;
    if (!ones)
        generate_random_vector(vector->values, vector->rows, reader->threads);
    for (int64_t i = 0; ones && i < vector->rows; i++)
        vector->values[i] = 1;
    return true;
}

bool read_path(const char *path, const Reader *reader, Content *content) {
    static const char PREFIX[] = "gen:";
    *content = (Content){0};
    if (reader->vector_rows && (strcmp(path, "ones") == 0 || strcmp(path, "random") == 0))
        return generate_vector(strcmp(path, "ones") == 0, reader, &content->dense);
    if (reader->vector_rows || strncmp(path, PREFIX, strlen(PREFIX)) != 0)
        return read_file(path, *reader, content);
    describe(content, "generated");
    return generate_named_matrix(path + strlen(PREFIX), reader->threads, &content->sparse, reader->error);
}
