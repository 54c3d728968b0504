#include "tests/unit/matrices/io/file_samples.h"

#include <stdlib.h>

static const double PAIRS[] = {1.5, 2, -3, 0, 0, -0.25};
static const Expected COLUMN = {3, 3, 1, PAIRS, .is_complex = true};
static const Expected GENERAL = {0, 2, 2, (const double[]){1, 2, 0, 0, 3, 0, 0, -4}, .is_complex = true};

#define COMPLEX(layout, symmetry) BANNER(layout " complex " symmetry)
#define ENTRIES "1 1 1 2\n2 1 3 0\n2 2 0 -4\n"
#define BOEING(type, rhs_cards)                                                                              \
    "title\n4 1 1 2 " #rhs_cards "\n" #type " 2 2 3 0\n(3I2) (3I2) (3F4.1) (4F4.1)\n"
#define BOEING_PATTERN " 1 3 4\n 1 2 2\n"
#define PETSC(type) "Mat Object: 1 MPI process\n  type: " type "\n"
#define PETSC_FOR_MATLAB(fields)                                                                             \
    "%Mat Object: 1 MPI process\n% Size = 2 2\nzzz = zeros(3," #fields ");\nzzz = [\n"

TEST(read_complex_matrices) {
    static const FileSample SAMPLES[] = {
        {COMPLEX("coordinate", "general") "2 2 3\n" ENTRIES, NULL},
        {COMPLEX("coordinate", "general") "2 2 5\n2 2 1 -1\n2,1,3,0\n1 1 1D0 +2\n2 2 -1 -2\n2 2 0 -1\n",
         NULL},
        {COMPLEX("array", "general") "2 2\n1 2\n3 0\n0 0\n0 -4\n", NULL},
        {BOEING(CUA, 0) BOEING_PATTERN " 1.0 2.0 3.0\n 0.0 0.0-4.0\n", NULL},
        {ENTRIES, "real part, imaginary part"},
        {"row,col,re,im\n1,1,1,2\n2,1,3,0\n2,2,0,-4\n",
         "heading; the fields are read as row, column, real part"},
        {"1+0i,1+0i,1+2i\n2+0i,1+0i,3+0i\n2+0i,2+0i,0-4i\n", "three lines"},
        {"(1+0j) (1+0j) (1+2j)\n(2+0j) (1+0j) (3+0j)\n(2+0j) (2+0j) -2j\n(2e0+0e0j) 2 -2j\n", NULL},
        {"1 1 (1+2j)\n2 1 (3+0j)\n2 2 -2j\n2 2 -2j\n", NULL},
        {"# Created by Octave\n# nnz: 3\n1 1 (1,2)\n2 1 (3,0)\n2 2 (0,-4)\n", "three lines"},
        {"1+2i,0+0i\n3+0i,0-4i\n", NULL},
        {"1.0 + 2.0im\t0.0 + 0.0im\n3.0 + 0.0im\t0.0 - 4.0im\n", NULL},
        {"0 1 0 1\n0 0 1.0e+00 , 2.0e+00\n1 0 3 , 0\n1 1 0 , -4\n", NULL},
        {PETSC("seqaij") "row 0: (0, 1. + 2. i)\nrow 1: (0, 3.) (1, 0. - 4. i)\n", "six digits"},
        {PETSC("seqdense") "1e+00 + 2e+00i 0e+00 + 0e+00i \n3e+00 + 0e+00i 0e+00 + -4e+00i \n", NULL},
        {PETSC_FOR_MATLAB(4) ENTRIES "];\n", NULL},
        {PETSC_FOR_MATLAB(3) "1 1  1 + 2i \n2 1  3 + 0i \n2 2  0 + -4i \n];\n", NULL},
        {0},
    };
    expect_all_values(SAMPLES, GENERAL);
}

TEST(read_complex_mirror_images) {
    static const FileSample HERMITIAN[] =
        {
            {COMPLEX("coordinate", "hermitian") "2 2 3\n1 1 1 0\n2 1 2 3\n2 2 4 0\n", NULL},
            {COMPLEX("coordinate", "hermitian") "2 2 3\n1 1 1 0\n1 2 2 -3\n2 2 4 0\n", NULL},
            {COMPLEX("coordinate", "hermitian") "2 2 4\n1 1 1 0\n1 2 2 -3\n2 1 2 3\n2 2 4 0\n",
             "counts once"},
            {COMPLEX("array", "hermitian") "2 2\n1 0\n2 3\n4 0\n", NULL},
            {BOEING(CHA, 0) BOEING_PATTERN " 1.0 0.0 2.0\n 3.0 4.0 0.0\n", NULL},
            {0},
        },
                            SYMMETRIC[] =
                                {
                                    {COMPLEX("coordinate", "symmetric") "2 2 3\n1 1 1 5\n2 1 2 3\n2 2 4 0\n",
                                     NULL},
                                    {COMPLEX("array", "symmetric") "2 2\n1 5\n2 3\n4 0\n", NULL},
                                    {BOEING(CSA, 0) BOEING_PATTERN " 1.0 5.0 2.0\n 3.0 4.0 0.0\n", NULL},
                                    {0},
                                },
                            SKEW[] = {
                                {COMPLEX("coordinate", "skew-symmetric") "2 2 1\n2 1 2 3\n", NULL},
                                {COMPLEX("array", "skew-symmetric") "2 2\n2 3\n", NULL},
                                {0},
                            };
    expect_all_values(HERMITIAN,
                      (Expected){0, 2, 2, (double[]){1, 0, 2, -3, 2, 3, 4, 0}, .is_complex = true});
    expect_all_values(SYMMETRIC, (Expected){0, 2, 2, (double[]){1, 5, 2, 3, 2, 3, 4, 0}, .is_complex = true});
    expect_all_values(SKEW, (Expected){0, 2, 2, (double[]){0, 0, -2, -3, 2, 3, 0, 0}, .is_complex = true});
    expect_values(bytes_of(COMPLEX("coordinate", "hermitian") "3 3 2\n2 1 1 2\n2 3 3 4\n"),
                  (Expected){0, 3, 3, (double[]){0, 0, 1, -2, 0, 0, 1, 2, 0, 0, 3, 4, 0, 0, 3, -4, 0, 0},
                             .is_complex = true});
}

TEST(read_complex_vectors) {
    static const FileSample SAMPLES[] = {
        {COMPLEX("array", "general") "3 1\n1.5 2\n-3 0\n0 -0.25\n", NULL},
        {COMPLEX("array", "general") "1 3\n1.5 2\n-3 0\n0 -0.25\n", NULL},
        {COMPLEX("coordinate", "general") "3 1 3\n3 1 0 -0.25\n1 1 1.5 2\n2 1 -3 0\n", NULL},
        {" (1.5e+00+2.0e+00j)\n (-3.0e+00+0.0e+00j)\n (0.0e+00+-2.5e-01j)\n", NULL},
        {"1.5+2i\n-3\n-.25i\n", NULL},
        {"1.5 + 2i, -3 + 0i, 0 - 0.25i\n", NULL},
        {"\"\",\"x\"\n\"1\",1.5+2i\n\"2\",-3+0i\n\"3\",0-0.25i\n", NULL},
        {",b\n0,(1.5+2j)\n1,(-3+0j)\n2,-0.25j\n", NULL},
        {"1,5+2i;-3;-0,25i\n", NULL},
        {"  (1.50,2.00)\n ( -3.00 , 0.00 )\n(0,-2.5D-01)\n", NULL},
        {"(1.5,2) (-3,0) (0,-0.25)\n", NULL},
        {"3\n1.5+2*I\n-3\n-0.25*I\n", "length"},
        {"Vec Object: 1 MPI process\n  type: seq\n1.5 + 2. i\n-3.\n0. - 0.25 i\n", "six digits"},
        {"title\nrhsrd case     c 3 1 3\n(4F6.2)\n  1.50  2.00 -3.00  0.00\n  0.00 -0.25\n", NULL},
        {0},
    };
    expect_all_values(SAMPLES, COLUMN);
    expect_values(bytes_of("Vec Object: 1 MPI process\n1.\n2.\n3. + 4. i\n"),
                  (Expected){3, 3, 1, (double[]){1, 0, 2, 0, 3, 4}, NULL, "six digits", true});
}

TEST(read_complex_systems_with_their_b) {
    static const FileSample SAMPLES[] = {
        {COMPLEX("coordinate", "general") "%%AMGX rhs\n2 2 3\n" ENTRIES "2\n1.5 2\n-3 0\n", NULL},
        {COMPLEX("coordinate", "general") "%%AMGX diagonal rhs\n2 2 1\n2 1 3 0\n1 2\n0 -4\n1.5 2\n-3 0\n",
         NULL},
        {BOEING(CUA, 1) "F 1 0\n" BOEING_PATTERN " 1.0 2.0 3.0\n 0.0 0.0-4.0\n 1.5 2.0-3.0 0.0\n", NULL},
        {0},
    };
    Expected system = GENERAL;
    system.rhs = PAIRS;
    expect_all_values(SAMPLES, system);
}

TEST(read_complex_refusals) {
    static const FileSample MATRICES[] =
        {
            {COMPLEX("coordinate", "hermitian") "1 1 1\n1 1 1 2\n",
             "line 3: a Hermitian matrix has a real diagonal"},
            {COMPLEX("array", "hermitian") "2 2\n1 0\n2 3\n4 5\n", "entry (2, 2) is not"},
            {BOEING(CHA, 0) BOEING_PATTERN " 1.0 5.0 2.0\n 3.0 4.0 0.0\n", "entry (1, 1) is not"},
            {COMPLEX("coordinate", "skew-symmetric") "1 1 1\n1 1 0 2\n", "zero diagonal"},
            {COMPLEX("coordinate", "hermitian") "2 2 2\n2 1 2 3\n1 2 2 3\n", "says Hermitian"},
            {COMPLEX("coordinate", "symmetric") "2 2 2\n2 1 2 3\n1 2 2 -3\n",
             "(1, 2) is 2-3i and (2, 1) is 2+3i"},
            {COMPLEX("coordinate", "general") "2 2 3\n1 1 1 1\n2 2 0 1e308\n2 2 0 1e308\n",
             "entry (2, 2) add up"},
            {COMPLEX("coordinate", "general") "1 1 1\n1 1 2\n", "expected 4 fields"},
            {COMPLEX("coordinate", "general") "1 1 1\n1 1 2-3\n", "expected 4 fields"},
            {COMPLEX("coordinate", "general") "1 1 1\n1 1 2 inf\n", "not a finite"},
            {"1 1 2i\n2+1i 2 2i\n", "'2+1i' is not a whole number"},
            {"1 1 1 4.5\n2 2 1 -1\n3 2 2 4.5\n", "neither triplets"},
            {"0 0 4.5 1\n1 1 4.5 1\n", "indices count from 1"},
            {0},
        },
                            VECTORS[] = {
                                {"1+2i\n1+nani\n3\n", "line 2"},
                                {"1+2i\n1+1e999i\n3\n", "too large"},
                                {"1+2i\n1+2+3i\n3\n", "line 2: '1+2+3i'"},
                                {"1+2i\n(5)\n3\n", "line 2"},
                                {"1+2i\n(1,2\n3\n", "line 2"},
                                {"7\n(1,234)\n3\n", "line 2"},
                                {0},
                            };
    expect_all_refused(MATRICES, 0);
    expect_all_refused(VECTORS, 3);
    Bytes late = bytes_of("");
    for (int k = 0; k < 4000; k++)
        add_text(&late, "0.12345678901234567\n");
    add_text(&late, "1+2i\n");
    expect_refusal(late, 4001, "line 4001: '1+2i' is complex");
}

// Long rows are merged, where short ones are sorted by insertion.
TEST(read_complex_rows_in_any_order) {
    enum { COLUMNS = 101 };
    double values[2 * 2 * COLUMNS] = {0};
    Bytes file = bytes_of(COMPLEX("coordinate", "general"));
    add_text(&file, "2 %d %d\n", COLUMNS, 3 * COLUMNS);
    uint64_t state = 3;
    for (int k = 0; k < 3 * COLUMNS; k++) {
        const int64_t at = (int64_t)(test_random(&state) % (2 * COLUMNS));
        add_text(&file, "%d %d %d %d\n", (int)at / COLUMNS + 1, (int)at % COLUMNS + 1, k, 7 - 2 * k);
        values[2 * at] += k;
        values[2 * at + 1] += 7 - 2 * k;
    }
    expect_values(file, (Expected){0, 2, COLUMNS, values, .is_complex = true});
}
