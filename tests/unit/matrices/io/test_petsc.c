#include "tests/unit/matrices/io/file_samples.h"

#include <stdlib.h>

enum { VECTOR = 1211214, MATRIX = 1211216, INDEX_SET = 1211218 };

static void add_big_endian(Bytes *file, uint64_t bits, int bytes) {
    for (int k = bytes - 1; k >= 0; k--)
        add_bytes(file, &(unsigned char){(unsigned char)(bits >> 8 * k)}, 1);
}

static void add_integers(Bytes *file, int bytes, const int64_t *numbers, size_t count) {
    for (size_t k = 0; k < count; k++)
        add_big_endian(file, (uint64_t)numbers[k], bytes);
}
#define ADD_INTEGERS(file, bytes, ...)                                                                       \
    add_integers(file, bytes, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static void add_values(Bytes *file, const double *values, int count) {
    for (int k = 0; k < count; k++) {
        uint64_t bits;
        memcpy(&bits, &values[k], sizeof bits);
        add_big_endian(file, bits, sizeof bits);
    }
}

static Bytes sparse_matrix(int bytes) {
    Bytes file = {0};
    ADD_INTEGERS(&file, bytes, MATRIX, 3, 3, 5, 2, 1, 2, 0, 2, 1, 0, 2);
    add_values(&file, (double[]){4.5, -1, 12.5, 0.25, 7}, 5);
    return file;
}

static Bytes then_vector(Bytes file, int bytes) {
    ADD_INTEGERS(&file, bytes, VECTOR, 3);
    add_values(&file, VECTOR_SAMPLE.values, 3);
    return file;
}

TEST(read_petsc_binary_with_either_integer) {
    Expected with_b = GENERAL_SAMPLE;
    with_b.rhs = VECTOR_SAMPLE.values;
    Expected with_more = with_b;
    with_more.warning = "1 more was left aside";
    for (int bytes = 4; bytes <= 8; bytes += 4) {
        expect_values(sparse_matrix(bytes), GENERAL_SAMPLE);
        expect_values(then_vector((Bytes){0}, bytes), VECTOR_SAMPLE);
        expect_values(gzipped(then_vector(sparse_matrix(bytes), bytes)), with_b);
        expect_values(then_vector(sparse_matrix(bytes), bytes), VECTOR_SAMPLE);
        expect_values(then_vector(then_vector(sparse_matrix(bytes), bytes), bytes), with_more);
        Bytes dense = {0};
        ADD_INTEGERS(&dense, bytes, INDEX_SET, 2, 1, 0, MATRIX, 3, 3, -1);
        add_values(&dense, GENERAL_SAMPLE.values, 9);
        ADD_INTEGERS(&dense, bytes, MATRIX, 3, 1, 3, 1, 1, 1, 0, 0, 0);
        add_values(&dense, VECTOR_SAMPLE.values, 3);
        expect_values(dense, with_b);
    }
}

TEST(read_petsc_binary_tells_complex_values_by_their_length) {
    static const double A[] = {1, 2, 0, 0, 3, 0, 0, -4}, B[] = {5, 0, 0, 6};
    const Expected system = {0, 2, 2, A, B, "read as complex", true};
    for (int bytes = 4; bytes <= 8; bytes += 4) {
        for (int dense = 0; dense < 2; dense++) {
            Bytes file = {0};
            if (dense)
                ADD_INTEGERS(&file, bytes, MATRIX, 2, 2, -1);
            else
                ADD_INTEGERS(&file, bytes, MATRIX, 2, 2, 3, 1, 2, 0, 0, 1);
            add_values(&file, A, dense ? 4 : 2);
            add_values(&file, A + 4, 4);
            ADD_INTEGERS(&file, bytes, VECTOR, 2);
            add_values(&file, B, 4);
            expect_values(file, system);
        }
    }
}

TEST(read_petsc_binary_warns_of_half_a_symmetric_matrix) {
    Bytes file = {0};
    ADD_INTEGERS(&file, 4, MATRIX, 4, 4, 9, 3, 2, 2, 2, 0, 1, 3, 0, 1, 2, 3, 2, 3);
    add_values(&file, (double[]){4, 1, 2, 1, 4, 4, 1, 1, 4}, 9);
    expect_values(file, (Expected){0, 4, 4, (double[]){4, 1, 0, 2, 1, 4, 0, 0, 0, 0, 4, 1, 0, 0, 1, 4},
                                   .warning = "SBAIJ"});
}

TEST(read_petsc_binary_refusals) {
    Bytes whole = then_vector(sparse_matrix(4), 4), alone = sparse_matrix(4);
    for (size_t size = 4; size < whole.size; size++) {
        if (size == alone.size)
            continue;
        Bytes part = {0};
        add_bytes(&part, whole.data, size);
        expect_refusal(part, 0, "truncated");
    }
    free(whole.data);
    add_values(&alone, (double[]){1, 0, 2}, 3);
    expect_refusal(alone, 0, "in double precision");
    Bytes huge = {0}, miscounted = {0}, outside = {0};
    ADD_INTEGERS(&huge, 8, MATRIX, 1, 2000000000, 1000000000000, 1000000000000, 0);
    expect_refusal(huge, 0, "truncated");
    ADD_INTEGERS(&miscounted, 4, MATRIX, 2, 2, 1, 2, -1, 0);
    expect_refusal(miscounted, 0, "don't add up");
    ADD_INTEGERS(&outside, 4, MATRIX, 1, 1, 1, 1, 1);
    add_values(&outside, (double[]){1}, 1);
    expect_refusal(outside, 0, "outside the range 0 to 0");
}

#define HEADING(type) "Mat Object: 1 MPI process\n  type: " type "\n"
#define ROWS_0_AND_1 "row 0: (0, 4.5)  (2, -1.) \nrow 1: (1, 12.5) \n"
#define ROWS ROWS_0_AND_1 "row 2: (0, 0.25)  (2, 7.) \n"
#define VECTOR_VIEW "Vec Object: b 2 MPI processes\n  type: mpi\nProcess [0]\n1.5\nProcess [1]\n-2.\n30.\n"
#define MATLAB_HEADING "%Mat Object: 1 MPI process\n%  type: seqaij\n% Size = 3 3 \n"
#define MATLAB_START MATLAB_HEADING "% Nonzeros = 5 \nzzz = zeros(5,3);\nzzz = [\n"
#define MATLAB_VECTOR "%Vec Object: 1 MPI process\n%  type: seq\nVec_0 = [\n" VECTOR_VALUES "];\n"

TEST(read_petsc_views) {
    static const FileSample MATRICES[] = {
        {HEADING("seqaij") ROWS, "six digits"},
        {"Assembled.\n" HEADING("mpiaij") "  row 0:   (0, 4.5)    (2, -1.)\r\n  row 1: (1, 12.5)\r\n  row 2: "
                                          "(2, 7.) (0, .25)\r\n",
         "six digits"},
        {HEADING("seqdense") "4.5e+00 0. -1.\n0. 12.5 0.\n0.25 0. 7.\n", NULL},
        {MATLAB_START GENERAL_ENTRIES "];\n Mat_0 = spconvert(zzz);\n", NULL},
        {MATLAB_HEADING "A = zeros(3,3);\nA = [\n4.5 0 -1\n0 12.5 0\n0.25 0 7\n];\n", NULL},
        {MATLAB_HEADING GENERAL_ENTRIES, NULL},
        {0},
    };
    static const FileSample SYSTEMS[] = {
        {HEADING("seqaij") ROWS VECTOR_VIEW, "six digits"},
        {MATLAB_START GENERAL_ENTRIES "];\n Mat_0 = spconvert(zzz);\n" MATLAB_VECTOR, NULL},
        {0},
    };
    static const FileSample VECTORS[] = {
        {VECTOR_VIEW, "six digits"},
        {"Vec Object: 1 MPI process\n  type: seq\n0: 1.5\n1: -2.\n2: 30.\n", "six digits"},
        {MATLAB_VECTOR, NULL},
        {0},
    };
    Expected with_b = GENERAL_SAMPLE, symmetric = SYMMETRIC_SAMPLE;
    with_b.rhs = VECTOR_SAMPLE.values;
    symmetric.warning = "six digits";
    expect_all_values(MATRICES, GENERAL_SAMPLE);
    expect_all_values(SYSTEMS, with_b);
    expect_all_values(VECTORS, VECTOR_SAMPLE);
    expect_values(
        bytes_of(HEADING(
            "seqsbaij") "row 0: (0, 4.5) (1, -1.)\nrow 1: (0, -1.) (1, 12.5) (2, 0.25)\nrow 2: (2, 7.)\n"),
        symmetric);
}

TEST(read_petsc_view_refusals) {
    static const FileSample SAMPLES[] = {
        {HEADING("seqaij") ROWS_0_AND_1, "truncated or not square"},
        {HEADING("seqaij") ROWS_0_AND_1 "row 2: (0, 0.2", "line 5: the PETSc view ends inside a line"},
        {HEADING("seqaij") ROWS_0_AND_1 "row 3: (0, 1.)\n", "line 5: row 3 stands where"},
        {HEADING("seqaij") ROWS_0_AND_1 "KSP converged\nrow 2: (2, 1.)\n", "line 5: 'KSP converged'"},
        {HEADING("seqsbaij") "row 0: (0, 1. + 2. i)\n", "symmetric or Hermitian"},
        {HEADING("seqaij") "row 0: (0, nan.)\n", "line 3: in this PETSc view"},
        {HEADING("seqaij") "  rows=3, cols=3\n", "only a summary"},
        {HEADING("seqaij") ROWS "Vec Object: 1 MPI process\n", "truncated"},
        {MATLAB_START "1 1 4.5\n", "ends after 1 of 5 entries"},
        {MATLAB_START GENERAL_ENTRIES, "before its ']'"},
        {MATLAB_START GENERAL_ENTRIES "3 3 1\n];\n", "line 12: '3 3 1'"},
        {0},
    };
    expect_all_refused(SAMPLES, 0);
}
