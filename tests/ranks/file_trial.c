#include "tests/ranks/file_trial.h"

#include <stdlib.h>

#include "matrices/io/ranks/read.h"

static void wait_for_all(void) {
    CHECK(ranks_agree(world(), &(Error){0}));
}

const char *common_path(const char *name) {
    static char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", test_path(name));
    CHECK(ranks_broadcast(world(), &(Error){0}, 0, path, sizeof path));
    return path;
}

const char *save_for_all(Bytes file, const char *name) {
    const char *path = common_path(name);
    if (world()->rank == 0) {
        FILE *stream = fopen(path, "wb");
        CHECK(stream && fwrite(file.data, 1, file.size, stream) == file.size && fclose(stream) == 0);
    }
    wait_for_all();
    return path;
}

// Rank 1 has none.
static int64_t uneven_rows(int64_t rows) {
    return share_of((int32_t)rows, 1, UNEVEN_SHARES).count;
}

static int64_t first_of_own(int64_t own, int64_t all) {
    int64_t *offsets = ranks_offsets(world(), &(Error){0}, own);
    CHECK(offsets && offsets[world()->count] == all);
    const int64_t first = offsets[world()->rank];
    free(offsets);
    return first;
}

static void check_rows(const CsrPart *part, const Csr *whole) {
    CHECK(part->rows == whole->rows && part->columns == whole->columns && part->nnz == whole->nnz);
    CHECK(part->first_row == first_of_own(part->own.rows, whole->rows));
    Csr expected = rows_of(whole, (Share){(int32_t)part->first_row, part->own.rows});
    CHECK(same_csr(&part->own, &expected));
    csr_free(&expected);
}

static void check_vectors(const Dense *own, const Dense *whole) {
    CHECK(own->columns == whole->columns && !own->values == !whole->values &&
          own->is_complex == whole->is_complex);
    const int64_t first = first_of_own(own->rows, whole->rows), parts = value_parts(whole->is_complex);
    for (int64_t j = 0; j < whole->columns; j++)
        CHECK(same_bits(own->values + j * own->rows * parts,
                        whole->values + (j * whole->rows + first) * parts, own->rows * parts));
}

bool check_read(const char *path, Reader settings) {
    Error alone = {0}, together = {0};
    Warnings warned_alone = {0}, warned = {0};
    Content whole, own;
    CsrPart part = {0};
    Reader reader = settings;
    reader.threads = 1;
    reader.allow_complex = true;
    reader.error = &alone;
    reader.warnings = &warned_alone;
    const bool accepted = read_path(path, &reader, &whole);
    reader.error = &together;
    reader.warnings = &warned;
    reader.vector_rows = uneven_rows(settings.vector_rows);
    if (settings.vector_rows)
        read_vectors_on_ranks(world(), path, &reader, &own);
    else
        read_matrix_on_ranks(world(), path, &reader, &part, &own);
    CHECK_THAT(alone.status == together.status && (strcmp(alone.message, together.message) == 0 ||
                                                   strstr(alone.message, "limit of 2147483646 rows")),
               "alone: '%s', together: '%s'", alone.message, together.message);
    if (!accepted)
        return false;
    CHECK(strcmp(own.format, whole.format) == 0 && own.ambiguous == whole.ambiguous);
    CHECK(memcmp(&warned, &warned_alone, sizeof warned) == 0);
    if (!settings.vector_rows)
        check_rows(&part, &whole.sparse);
    check_vectors(&own.dense, &whole.dense);
    check_vectors(&own.rhs, &whole.rhs);
    CHECK(!settings.vector_rows || settings.any_length || own.dense.rows == reader.vector_rows);
    part_free(&part);
    content_free(&own);
    content_free(&whole);
    return true;
}

cgsolve_status read_inspect_and_write(const char *path, cgsolve_ranks *ranks, const char *output,
                                      cgsolve_matrix_info *info, cgsolve_error *error) {
    const cgsolve_read_options reading = {.size = sizeof reading, .threads = 1, .ranks = ranks};
    const cgsolve_write_options writing = {.size = sizeof writing, .threads = 1, .ranks = ranks};
    cgsolve_matrix *matrix = NULL;
    cgsolve_vectors *b = NULL;
    cgsolve_sparse a = CGSOLVE_INIT(cgsolve_sparse);
    cgsolve_status status = cgsolve_matrix_read(path, &reading, &matrix, error);
    cgsolve_matrix_view(matrix, &a);
    status = status ? status : cgsolve_matrix_inspect(matrix, 1, info, error);
    status = status ? status : cgsolve_vectors_read("random", a.rows, &reading, &b, error);
    status = status
                 ? status
                 : cgsolve_vectors_write_with(output, cgsolve_vectors_values(b), a.rows, 1, &writing, error);
    cgsolve_vectors_destroy(b);
    status = status ? status : cgsolve_vectors_read(output, a.rows, &reading, &b, error);
    if (!status)
        cgsolve_vectors_destroy(b);
    status = status ? status : cgsolve_matrix_write_with(matrix, output, &writing, error);
    cgsolve_matrix_destroy(matrix);
    return status;
}
