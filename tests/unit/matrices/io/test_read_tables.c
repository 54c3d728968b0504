// Files without a banner, and NumPy's.
#include "tests/unit/matrices/io/file_samples.h"

#include <math.h>

static const double TWO_COLUMNS[] = {1, 2, 3, 4, 5, 6};

TEST(read_headerless_matrices) {
    static const FileSample SAMPLES[] = {
        {GENERAL_ENTRIES, NULL},
        {"3 3 0\n" GENERAL_ENTRIES, NULL},
        {"# name: A\n 1.0e+00 1.0e+00 4.5e+00\n1,3,-1\n2 2 12.5\n3 1 0.25\n3 3 7\n", NULL},
        {"% exported\n3 3 5\n" GENERAL_ENTRIES, "line 2: there is no banner"},
        {"# a real matrix in coordinate form\n" GENERAL_ENTRIES, NULL},
        {"4.5 0 -1\n0 12.5 0\n0.25 0 7\n", "read as a dense 3 x 3"},
        {"# A\n4.5e+00,0,-1\r\n0,12.5,0\r\n\r\n0.25,0,7\r\n\r\n", "read as a dense 3 x 3"},
        {"row,col,value\n" GENERAL_ENTRIES, "line 1: skipped as a heading"},
        {"# Created by Octave 9\n# name: A\n# nnz: 5\n" GENERAL_ENTRIES "\n\n", NULL},
        {"# column major order\n# row col value\n" GENERAL_ENTRIES, NULL},
        {0},
    };
    expect_all_values(SAMPLES, GENERAL_SAMPLE);
    expect_values(bytes_of("1.0,2\n3,4\n"), (Expected){0, 2, 2, .values = TWO_COLUMNS});
    expect_values(bytes_of("1 1 1\n2 2 2\n1 2 3\n"),
                  (Expected){0, 2, 2, (double[]){1, 3, 0, 2}, .warning = "not as a dense 3 x 3"});
}

TEST(read_refuses_unclear_headerless_matrices) {
    static const FileSample SAMPLES[] = {
        {"3 3 9\n" GENERAL_ENTRIES,
         "line 1: this looks like a size line that declares 9 entries, but 5 follow"},
        {"0 0 1\n1 1 2\n", "line 1: the row index is 0"},
        {"0 0 1\n1 1 2\n2 2 3\n", "line 1: the row index is 0"},
        {"4 1 0\n1 4 1\n0 1 4\n", "not as a dense 3 x 3 matrix; --format dense"},
        {"3 3 5\n1 2 1\n1 1 2\n", "not as a dense 3 x 3 matrix; --format dense"},
        {"# Created by Octave 9\n# nnz: 2\n1 1 1\n2 2 2\n# name: M\n# nnz: 2\n1 1 1\n2 2 2\n",
         "line 7: this Octave text file holds several"},
        {"# Created by Octave 9\n# nnz: 6\n" GENERAL_ENTRIES, "truncated"},
        {"1 1 1\n2 -2 2\n3 3 3\n4 4 0.5\n", "line 2: the column index -2"},
        {"i j v\n1 1 1\n2 -2 2\n3 3 3\n", "line 3: the column index -2"},
        {",0,1\n0,1.5,2\n1,3,4\n", "index=False"},
        {"0,1\n1.5,2\n3,4\n", "header=False"},
        {"a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\n" GENERAL_ENTRIES, "line 11: more than 10 lines begin with words"},
        {"l 1 4.5\n2 2 1\n", "line 1: the row index 'l'"},
        {"col,row,value\n" GENERAL_ENTRIES, "the order row, column, value"},
        {"# A\n# col row value\n" GENERAL_ENTRIES, "line 2: this comment names the fields in another order"},
        {"% data, i, j\n" GENERAL_ENTRIES, "line 1: this comment names the fields in another order"},
        {"a b c\n1 1 2 0.5\n2 2 3 0.5\n", "neither triplets"},
        {"1 1 1\n2000000000 2000000000 0.5\n", "nearly all rows"},
        {"Dear reader,\nthis is a letter.\n", "there are words here"},
        {"% nothing\n\n", "empty but for comments"},
        {0},
    };
    expect_all_refused(SAMPLES, 0);
}

TEST(read_text_vectors) {
    static const FileSample SAMPLES[] = {
        {VECTOR_VALUES, NULL},
        {"1.5 -2 30\n", NULL},
        {"1.5,-2,30\r\n", NULL},
        {"1.5 -2\n30\n", NULL},
        {"1,5\n-2\n30\n", NULL},
        {"1,5;\n-2,0;\n30,0;\n", NULL},
        {"load\n1,5\n-2,0\n30,0\n", NULL},
        {"\xef\xbb\xbf"
         "Loads, by node\n\n\"b\"\n" VECTOR_VALUES,
         NULL},
        {"MATLAB export\n\"\"\nload\n" VECTOR_VALUES, NULL},
        {"x\n1 1.5\n2 -2\n3 30\n", "line 1: the first column has no name and counts the rows"},
        {",0\n0,1.5\n1,-2\n2,30\n", NULL},
        {"\"x\"\n\"1\" 1.5\n\"2\" -2\n\"3\" 30\n", NULL},
        {"load;Index\nkN;-\n1,5;1\n-2;2\n30;3\n", NULL},
        {"3\n" VECTOR_VALUES, "line 1: this line was taken for the length"},
        {"3 1\n" VECTOR_VALUES, "line 1: this line was taken for the length"},
        {0},
    };
    expect_all_values(SAMPLES, VECTOR_SAMPLE);
}

TEST(read_text_with_several_columns) {
    static const FileSample SAMPLES[] = {
        {"1 2\n3 4\n5 6\n", NULL},
        {"1,2\n3,4\n5,6.0\n", NULL},
        {"a,b\n1,2\n3,4\n5,6\n", NULL},
        {",0,1\n0,1,2\n1,3,4\n2,5,6\n", NULL},
        {0},
    };
    expect_all_values(SAMPLES, (Expected){3, 3, 2, .values = TWO_COLUMNS});
    expect_values(bytes_of("1 7\n2 8\n3 9\n"), (Expected){3, 3, 2, (double[]){1, 7, 2, 8, 3, 9},
                                                          .warning = "first column counts the rows"});
}

TEST(read_refuses_unclear_text_vectors) {
    static const FileSample SAMPLES[] = {
        {"1,5\n2,5\n3,5\n", "line 1: '1,5' could be one number with a decimal comma, or two columns"},
        {"1\n2\n", "the vector has 2 values, but the matrix has 3 rows"},
        {"1 2\n3\n5 6\n", "line 2: this line doesn't have the 2 values"},
        {"1.0,2,3\n4,,6\n7,8,9\n", "line 2: a value is missing"},
        {"1\n#DIV/0!\n3\n", "line 2: '#DIV/0!' is not a number"},
        {"NaN\n1\n2\n3\n", "line 1: 'NaN' is not a finite number"},

        {"load\n\"\"\n2\n3\n", "line 1: only 2 rows follow this heading"},
        {"l.5\n2\n3\n", "line 1: only 2 rows follow this heading"},
        {"0\n" VECTOR_VALUES, "header=False"},
        {"index,b\n2,1.5\n0,2\n1,3\n", "doesn't count up"},
        {"index,b\n0,\n1,\n2,\n", "no values stand beside it"},
        {0},
    };
    expect_all_refused(SAMPLES, 3);
}

static Bytes npy(const char *type, const char *order, const char *shape, const void *data, size_t size) {
    enum { DICTIONARY_BYTES = 118 };
    Bytes file = {0};
    add_bytes(&file, (char[]){'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, DICTIONARY_BYTES, 0}, 10);
    add_text(&file, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }", type, order, shape);
    add_text(&file, "%*s\n", (int)(10 + DICTIONARY_BYTES - 1 - file.size), "");
    add_bytes(&file, data, size);
    return file;
}

TEST(read_npy_types_and_orders) {
    Expected pair = {3, 3, 2, .values = TWO_COLUMNS};
    expect_values(npy("'<f8'", "False", "(3,)", VECTOR_SAMPLE.values, 24), VECTOR_SAMPLE);
    expect_values(npy("'<f4'", "False", "(1L, 3L)", (float[]){1.5F, -2, 30}, 12), VECTOR_SAMPLE);
    expect_values(npy("'>f2'", "False", "(3, 1)", "\x3e\0\xc0\0\x4f\x80", 6), VECTOR_SAMPLE);
    expect_values(npy("'<c16'", "False", "(3,)", (double[]){1.5, 0, -2, 0, 30, 0}, 48), VECTOR_SAMPLE);
    expect_values(npy("'<c16'", "False", "(3,)", TWO_COLUMNS, 48),
                  (Expected){3, 3, 1, TWO_COLUMNS, .is_complex = true});
    expect_values(npy("'<c8'", "True", "(2, 2)", (float[]){1, 2, 3, 4, 5, 6, 7, 8}, 32),
                  (Expected){0, 2, 2, (double[]){1, 2, 5, 6, 3, 4, 7, 8}, .is_complex = true});
    expect_values(npy("'>c8'", "False", "(1,)", "\x3f\xc0\0\0\xc0\0\0\0", 8),
                  (Expected){1, 1, 1, (double[]){1.5, -2}, .is_complex = true});
    expect_values(npy("'<f8'", "False", "(3, 2)", TWO_COLUMNS, 48), pair);
    expect_values(npy("'|u1'", "True", "(3, 2)", "\1\3\5\2\4\6", 6), pair);
    expect_values(npy("'>i2'", "False", "(2, 1)", "\xff\xfe\1\0", 4),
                  (Expected){2, 2, 1, .values = (double[]){-2, 256}});
    expect_values(npy("'<f8'", "False", "(3, 3)", GENERAL_SAMPLE.values, 72), GENERAL_SAMPLE);
}

TEST(read_npy_refusals) {
    expect_refusal(npy("'<f8'", "False", "(3,)", TWO_COLUMNS, 23), 3, "truncated");
    expect_refusal(npy("'<f8'", "False", "(2000000000, 2000000000)", TWO_COLUMNS, 8), 3, "truncated");
    expect_refusal(npy("'<f8'", "False", "(3,)", TWO_COLUMNS, 32), 3, "more data follows");
    expect_refusal(npy("'<f8'", "False", "(3,)", (double[]){1, NAN, 3}, 24), 3, "value 2 is not a finite");
    expect_refusal(npy("'<c16'", "False", "(1,)", (double[]){1, NAN}, 16), 1, "value 1 is not a finite");
    expect_refusal(npy("'|O'", "False", "()", "", 0), 3, "plain numbers");
    expect_refusal(npy("[('a', '<f8')]", "False", "(3,)", TWO_COLUMNS, 24), 3, "plain numbers");
    expect_refusal(npy("'<f8'", "False", "(3, 1, 2)", TWO_COLUMNS, 48), 3, "one or two dimensions");
}
