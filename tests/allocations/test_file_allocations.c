// Reading and writing, with memory that runs out.
#include <zlib.h>

#include "tests/allocations/failures.h"

static const char *input_path, *output_path;

static void matrix_life(void) {
    cgsolve_matrix *matrix = NULL;
    cgsolve_matrix_info info = CGSOLVE_INIT(cgsolve_matrix_info);
    INSIST(cgsolve_matrix_read(input_path, NULL, &matrix, &error));
    INSIST(cgsolve_matrix_inspect(matrix, 1, &info, &error));
    CHECK_THAT(info.symmetric && info.positive_diagonals > 1, "%s: the matrix is wrong", trial);
    INSIST(cgsolve_matrix_write(matrix, output_path, 1, &error));
    cgsolve_matrix_destroy(matrix);
}

static void vectors_life(void) {
    cgsolve_vectors *vectors = NULL;
    INSIST(cgsolve_vectors_write(output_path, grid.b, 3, 2, 1, &error));
    INSIST(cgsolve_vectors_read(output_path, 3, NULL, &vectors, &error));
    CHECK_THAT(cgsolve_vectors_columns(vectors) == 2 && cgsolve_vectors_values(vectors)[4] == grid.b[4],
               "%s: the vectors are wrong", trial);
    cgsolve_vectors_destroy(vectors);
}

// `mode` is zlib's.
static void fail_reading(const char *name, const char *mode, const char *text) {
    input_path = test_path(name);
    gzFile file = gzopen(input_path, mode);
    CHECK(file && gzputs(file, text) > 0 && gzclose(file) == Z_OK);
    fail_each_allocation(name, ON_HOST, matrix_life);
}

TEST_ON_CPU(files_survive_each_failed_allocation) {
    start(device, 3);
    output_path = test_path("out.mtx");
    const char *market =
        "%%MatrixMarket matrix coordinate real symmetric\n2 2 4\n2 2 1\n2 1 1\n1 1 3\n2 2 2\n";
    fail_reading("plain.mtx", "wT", market);
    fail_reading("packed.mtx.gz", "w", market);
    fail_reading("dense.mtx", "wT", "%%MatrixMarket matrix array real general\n2 2\n3\n1\n1\n3\n");
    fail_reading("triplets.txt", "wT", "1 1 3.5\n2 1 1.5\n1 2 1.5\n2 2 3.5\n");
    fail_reading("boeing.rsa", "wT",
                 "Title\n             3             1             1             1\n"
                 "RSA                        2             2             3             0\n"
                 "(3I2)           (3I2)           (3F4.1)\n 1 3 4\n 1 2 2\n 3.0 1.0 3.0\n");
    const char *generated[] = {"gen:grid2d:3", "gen:powerlaw:4", "gen:mesh3d:20"};
    for (int i = 0; i < 3; i++)
        fail_each_allocation(input_path = generated[i], ON_HOST, matrix_life);
    const char *vectors[] = {"x.mtx", "x.npy", "x.csv"};
    for (int i = 0; i < 3; i++)
        fail_each_allocation(output_path = test_path(vectors[i]), ON_HOST, vectors_life);
}
