#include "matrices/io/read.h"

#include "matrices/generate.h"

#include <unistd.h>

bool read_source(Source *source, const Reading *reading, Content *content) {
    *content = (Content){0};
    bool ok = read_content(source, reading, content) &&
              (reading->vector_rows ? content_make_columns(reading, reading->vector_rows, content)
                                    : content_make_sparse(reading, content));
    if (!ok)
        content_free(content);
    return ok;
}

static bool read_file(const char *path, Reading reading, Content *content) {
    if (!reading.name)
        reading.name = strcmp(path, "-") == 0 ? "standard input" : path;
    FileSource file;
    if (!file_source_open(&file, path, &reading))
        return false;
    bool ok = read_source(&file.source, &reading, content);
    close(file.descriptor);
    return ok;
}

static bool generate_vector(bool ones, const Reading *reading, Dense *vector) {
    if (!dense_alloc(vector, reading->vector_rows, 1, reading->error))
        return false;
    if (!ones)
        generate_random_vector(vector->values, vector->rows, reading->threads);
    for (int64_t i = 0; ones && i < vector->rows; i++)
        vector->values[i] = 1;
    return true;
}

bool read_path(const char *path, const Reading *reading, Content *content) {
    static const char PREFIX[] = "gen:";
    *content = (Content){0};
    if (reading->vector_rows && (strcmp(path, "ones") == 0 || strcmp(path, "random") == 0))
        return generate_vector(strcmp(path, "ones") == 0, reading, &content->dense);
    if (reading->vector_rows || strncmp(path, PREFIX, strlen(PREFIX)) != 0)
        return read_file(path, *reading, content);
    describe(content, "generated");
    return generate_named_matrix(path + strlen(PREFIX), reading->threads, &content->sparse, reading->error);
}
