#include "tests/unit/matrices/io/file_samples.h"

#include <stdlib.h>

#define GENERAL BANNER("coordinate real general")
#define SYMMETRIC BANNER("coordinate real symmetric")
#define SKEW BANNER("coordinate real skew-symmetric")
#define ARRAY BANNER("array real general")

TEST(read_matrix_market_headers_as_they_are_written) {
    static const FileSample SAMPLES[] = {
        {SYMMETRIC_FILE, NULL},
        {"%%MATRIXMARKET MATRIX COORDINATE REAL SYMMETRIC\n3 3 5\n" LOWER_ENTRIES, NULL},
        {"%matrixmarket matrix coordinate double hermitian\n3 3 5\n" LOWER_ENTRIES, NULL},
        {"\xef\xbb\xbf" SYMMETRIC_FILE, NULL},
        {"\n% MatrixMarket export\n  " SYMMETRIC "%\n\n% 9 9 9\n# more\n\t3\t3 5 % sizes\n" LOWER_ENTRIES,
         NULL},
        {"\xef\xbb\xbf\xef\xbb\xbf" SYMMETRIC_FILE, NULL},
        {"# was: matrix coordinate real general\n" SYMMETRIC SYMMETRIC_FILE, NULL},
        {SYMMETRIC "% " GENERAL "3 3 5\n" LOWER_ENTRIES, NULL},
        {"Exported today\n" SYMMETRIC_FILE, NULL},
        {"%%MatrixMarket,matrix,coordinate,real,symmetric\n3,3,5,,\n" LOWER_ENTRIES ",,,,\n", NULL},
        {BANNER("coordinate integer symmetric") "3.0 3e0 5\n" LOWER_ENTRIES, NULL},
        {BANNER("array real symmetric") "3 3\n4.5\n-1\n0\n12.5\n0.25\n7\n", NULL},
        {0},
    };
    expect_all_values(SAMPLES, SYMMETRIC_SAMPLE);
}

TEST(read_matrix_market_entries_as_they_are_written) {
    static const FileSample SAMPLES[] = {
        {BANNER("coordinate real") "3 3 5\n" GENERAL_ENTRIES "\n% end\n\x1a", NULL},
        {GENERAL "3 3 5\r\n1 1 4.5\r1 3 -1\r\r\n2 2 12.5\n\n% c\r3 1 0.25 # c\r\n3 3 7\r", NULL},
        {GENERAL "3 3 5\n+1 01 0.45D+01\n1 3 -1.\n2 2 +125q-1\n3 1 .25\n3 3 0.07+002\n", NULL},
        {GENERAL "3 3 5\n1.0e+00 1. 4.5\n1 3.000 \xe2\x88\x92"
                 "1\n2 2 12.5\n0.3E1 1 0.25\n3 3 7\n",
         NULL},
        {GENERAL "3 3 5\n1,1,4.5\n1, 3, -1\n2;2;12.5\n\"3\",\"1\",\"0.25\"\n3 3 7;\n", NULL},
        {GENERAL "3 3 5\n1 1 4,500\n1 3 -1\n2;2;12,5\n3,1,\"0,25\"\n3 3 7\n", NULL},
        {GENERAL "3 3 8\n3 3 3\n2 2 12.5\n1 3 -1\n3 1 0.25\n3 3 4\n1 1 4.5\n2 1 0\n1 2 1e-400\n", NULL},
        {BANNER("coordinate complex general") "3 3 5\n1 1 4.5 0\n1 3 -1 0\n2 2 12.5 -0\n3 1 .25 0\n3 3 7 0\n",
         NULL},
        {ARRAY "3 3\n4.5\n0\n0.25\n0\n12.5\n0\n-1\n0\n7\n", NULL},
        {GENERAL "3 3 5\n1 1 4.5\n1 3 -1\n2 2 12.5\n3 1 0.25\n3 3 7",
         "line 7: the last line has no line end"},
        {0},
    };
    expect_all_values(SAMPLES, GENERAL_SAMPLE);
}

TEST(read_matrix_market_either_or_both_triangles) {
    static const FileSample SAMPLES[] = {
        {SYMMETRIC "3 3 5\n1 1 4.5\n1 2 -1\n2 2 12.5\n2 3 0.25\n3 3 7\n", NULL},
        {SYMMETRIC "3 3 5\n1 1 4.5\n1 2 -1\n2 2 12.5\n3 2 0.25\n3 3 7\n", NULL},
        {SYMMETRIC "3 3 7\n" LOWER_ENTRIES "1 2 -1\n2 3 0.25\n", "2 matching pairs"},
        {SYMMETRIC "3 3 7\n" LOWER_ENTRIES "1 2 -0.5\n1 2 -0.5\n", "1 matching pairs"},
        {SYMMETRIC "3 3 6\n" LOWER_ENTRIES "1 2 -1.0000000000000002\n", "both triangles"},
        {0},
    };
    expect_all_values(SAMPLES, SYMMETRIC_SAMPLE);
}

TEST(read_matrix_market_skew_pattern_and_empty) {
    static const FileSample SAMPLES[] = {
        {SKEW "3 3 2\n2 1 5\n3 2 -2\n", NULL},
        {SKEW "3 3 3\n1 2 -5\n2 2 0\n2 3 2\n", NULL},
        {SKEW "3 3 3\n1 2 -5\n2 1 5\n2 3 2\n", "both triangles"},
        {BANNER("array real skew-symmetric") "3 3\n5\n0\n-2\n", NULL},
        {0},
    };
    expect_all_values(SAMPLES, (Expected){0, 3, 3, .values = (double[]){0, -5, 0, 5, 0, 2, 0, -2, 0}});
    expect_values(bytes_of(BANNER("coordinate pattern general") "2 3 2\n1 3\n2 1\n"),
                  (Expected){0, 2, 3, .values = (double[]){0, 0, 1, 1, 0, 0}});
    expect_values(bytes_of(GENERAL "1 2 0\n"), (Expected){0, 1, 2, .values = (double[]){0, 0}});
}

TEST(read_matrix_market_refuses_bad_headers) {
    static const FileSample SAMPLES[] = {
        {GENERAL, "line 1: the file ends before its size line"},
        {BANNER("coordinat real general") "1 1 0\n",
         "line 1: the banner has the unknown or repeated word 'coordinat'"},
        {BANNER("coordinate real skew symmetric") "1 1 0\n", "word 'skew'"},
        {BANNER("real general") "1 1 0\n", "neither 'coordinate' nor 'array'"},
        {"%%MatrixMarkt matrix coordinate real symmetric\n3 3 5\n" LOWER_ENTRIES,
         "line 1: the banner is misspelt"},
        {"%%MatrixMarket\xc2\xa0matrix\xc2\xa0"
         "coordinate\xc2\xa0real\xc2\xa0symmetric\n3 3 5\n" LOWER_ENTRIES,
         "line 1: '%%MatrixMarket\\xc2\\xa0matrix"},
        {"\"%%MatrixMarket matrix coordinate real symmetric\"\n3 3 5\n" LOWER_ENTRIES, "damaged banner"},
        {"#MatrixMarket matrix coordinate real symmetric\n3 3 5\n" LOWER_ENTRIES, "damaged banner"},
        {"%Matrix Market matrix coordinate real symmetric\n3 3 5\n" LOWER_ENTRIES, "damaged banner"},
        {"% MatrixMarket matrix coordinate real symetric\n3 3 5\n" LOWER_ENTRIES, "damaged banner"},
        {"%%MatrixMarkt\tmatrix\tcoordinate\treal\tsymmetric\n3 3 5\n" LOWER_ENTRIES, "damaged banner"},
        {GENERAL SYMMETRIC_FILE, "line 2: this banner contradicts the one in line 1"},
        {BANNER("array pattern general") "1 1\n", "can't be a pattern"},
        {GENERAL "3 3\n" GENERAL_ENTRIES, "line 2: the size line should hold three"},
        {GENERAL "3 3 -5\n", "line 2: a size is negative"},
        {GENERAL "0 0 0\n", "empty"},
        {GENERAL "3000000000 3 1\n", "limit of 2147483646 rows"},
        {GENERAL "2147483647 3 1\n", "limit of 2147483646 rows"},
        {GENERAL "3 3 1e30\n", "limit of 1099511627776 entries"},
        {GENERAL "3 3 1000000000000\n" GENERAL_ENTRIES, "line 7: the file ends after 5 of the 1000000000000"},
        {ARRAY "1000000 1000000\n1\n", "ends after 1 of the 1000000000000"},
        {GENERAL "2000000000 2000000000 5\n" GENERAL_ENTRIES,
         "line 2: the size is 2000000000 x 2000000000, but"},
        {SYMMETRIC "3 4 5\n" LOWER_ENTRIES, "only a square matrix"},
        {ARRAY "3 3 5\n" GENERAL_ENTRIES, "should say 'coordinate'"},
        {0},
    };
    expect_all_refused(SAMPLES, 0);
}

TEST(read_matrix_market_refuses_bad_bodies) {
    static const FileSample SAMPLES[] = {
        {GENERAL "3 3 6\n" GENERAL_ENTRIES, "line 7: the file ends after 5 of the 6 entries"},
        {GENERAL "3 3 9\n" GENERAL_ENTRIES, "not rows times columns"},
        {GENERAL "3 3 6\n" GENERAL_ENTRIES "2 1", "may be truncated"},
        {GENERAL "3 3 3\n" GENERAL_ENTRIES, "line 6: there is more data after the 3 entries"},
        {GENERAL_FILE "\n% c\njunk\n", "line 10: there is more data"},
        {ARRAY "2 1\n1 2 3\n", "line 3: there is more data"},
        {ARRAY "2 2\n1 2\n3 4\n", "line 3: expected 1 field (value) but found 2"},
        {BANNER("coordinate pattern general") "3 3 5\n" GENERAL_ENTRIES, "should say 'real'"},

        {SKEW "2 2 2\n2 1 1\n2 2 1\n", "line 4: a skew-symmetric matrix has a zero diagonal"},
        {SKEW "2 2 2\n2 1 1\n1 2 1\n", "line 4: the header says skew-symmetric"},
        {SYMMETRIC "3 3 6\n% c\n" LOWER_ENTRIES "\n2 3 0.2500001\n",
         "line 10: the header says symmetric, but both"},
        {GENERAL "1 1 2\n1 1 1e308\n1 1 1e308\n", "duplicates of entry (1, 1)"},
        {GENERAL "2 2 2\n1 1 1,234\n2 2 5\n", "line 3: the comma in a number like 1,234"},
        {GENERAL "2 2 2\n1 1 1.234\n2 2 5,5\n", "line 4: a number has a comma, while line 3"},
        {0},
    };
    expect_all_refused(SAMPLES, 0);
}

TEST(read_matrix_market_names_the_fault_in_an_entry) {
    static const FileSample LINES[] = {
        {"0 1 2", "the row index is 0, so the file looks 0-based"},
        {"2000001 1 2", "the row index 2000001 is outside the range 1 to 2000000"},
        {"1 -1 2", "the column index -1 is outside"},
        {"18446744073709551617 1 2", "the row index 18446744073709551617 is outside"},
        {"1 1.5 2", "the column index '1.5' is not a whole number"},
        {"1,000 1 2", "the row index '1,000' is not a whole number"},
        {"1.23457e+06 1 2", "the row index 1.23457e+06 has lost its last digits"},
        {"1 1", "expected 3 fields (row, column, value) but found 2"},
        {"1 1-2", "expected 3 fields"},
        {"1 1 2 3", "expected 3 fields (row, column, value) but found 4"},
        {"1,1,2,5", "expected 3 fields"},
        {"1 1 nan", "'nan' is not a finite number"},
        {"1 1 -Infinity", "'-Infinity' is not a finite number"},
        {"1 1 1.#INF", "'1.#INF' is not a finite number"},
        {"1 1 1e999", "'1e999' is too large"},
        {"1 1 *****", "'*****' is not a number: Fortran"},
        {"1 1 (1+2j)", "'(1+2j)' is complex"},
        {"1 1 50%", "'50%' is not a number"},
        {"1 1 0x10", "'0x10' is not a number"},
        {"1 1 2.5-10", "'2.5-10' is not a number"},
        {"1 1 1e", "'1e' is not a number"},
        {"1 1 1,234.5", "'1,234.5' is not a number"},
        {"1 1 \x1b[2J", "'\\x1b[2J' is not a number"},
    };
    for (size_t k = 0; k < sizeof LINES / sizeof *LINES; k++) {
        Bytes file = bytes_of(GENERAL "2000000 2000000 3\r\n1 1 1\r\n\r\n"),
              message = bytes_of("sample: line 5: ");
        add_text(&file, "%s\r\noops\r\n", LINES[k].text);
        add_text(&message, "%s", LINES[k].message);
        expect_refusal(file, 0, message.data);
        free(message.data);
    }
}

TEST(read_amgx_extensions) {
    static const FileSample SAMPLES[] = {
        {GENERAL "%%AMGX rhs\n3 3 5\n" GENERAL_ENTRIES VECTOR_VALUES, NULL},
        {GENERAL "%%NVAMG 1 1 sorted rhs solution\n3 3 5\n" GENERAL_ENTRIES "3\n" VECTOR_VALUES
                 "3\n0\n0\n0\n",
         NULL},
        {GENERAL "%%NVAMG 1 1 rhs solution\n3 3 5\n" GENERAL_ENTRIES "3\n" VECTOR_VALUES "0\n", NULL},
        {GENERAL "%%AMGX base0 diagonal rhs\n3 3 2\n0 2 -1\n2 0 0.25\n4.5\n12.5\n7\n" VECTOR_VALUES, NULL},
        {GENERAL "%%AMGX 3 3 diagonal rhs\n3 3 0\n4.5 0 -1 0 12.5 0 0.25 0 7\n1.5 -2 30\n", NULL},
        {0},
    };
    Expected expected = GENERAL_SAMPLE;
    expected.rhs = VECTOR_SAMPLE.values;
    expect_all_values(SAMPLES, expected);
    expect_values(bytes_of(GENERAL "%%AMGX solution\n3 3 5\n" GENERAL_ENTRIES VECTOR_VALUES), GENERAL_SAMPLE);
    expect_refusal(bytes_of(GENERAL "%%AMGX rhs\n3 3 5\n" GENERAL_ENTRIES "1\n2\n"), 0,
                   "3 values in all, but 2 follow");
    expect_refusal(bytes_of(GENERAL "%%AMGX 2 diagonal\n3 3 5\n" GENERAL_ENTRIES), 0, "blocks don't fit");
}

TEST(read_matrix_market_vectors) {
    static const FileSample SAMPLES[] = {
        {VECTOR_FILE, NULL},
        {ARRAY "1 3\n1.5 -2 30\n", NULL},
        {ARRAY "3\n1,5\n-2\n30\n", NULL},
        {ARRAY "3 1 3\n" VECTOR_VALUES, NULL},
        {"%%MatrixMarket vector array real general\n3\n" VECTOR_VALUES, NULL},
        {"%%MatrixMarket vector coordinate real general\n3 3\n3 30\n1 1.5\n2 -2\n", NULL},
        {"%%MatrixMarket vector coordinate real\n3 1 3\n3 1 30\n1 1 1.5\n2 1 -2\n", NULL},
        {GENERAL "3 1 4\n3 1 10\n1 1 1.5\n2 1 -2\n3 1 20\n", NULL},
        {GENERAL "1 3 3\n1 1 1.5\n1 2 -2\n1 3 30\n", NULL},
        {0},
    };
    static const FileSample REFUSED[] = {
        {ARRAY "2 1\n1\n2\n", "line 2: the vector has 2 values, but the matrix has 3 rows"},
        {ARRAY "2 3\n" VECTOR_VALUES VECTOR_VALUES, "save the transpose"},
        {GENERAL_FILE, "give the matrix first"},
        {GENERAL "3 4000000 1\n1 1 1\n", "nearly empty columns"},
        {0},
    };
    expect_all_values(SAMPLES, VECTOR_SAMPLE);
    expect_all_refused(REFUSED, 3);
    expect_values(bytes_of(GENERAL "3 2 2\n3 1 5\n1 2 6\n"),
                  (Expected){3, 3, 2, .values = (double[]){0, 6, 0, 0, 5, 0}});
}

TEST(mmio_reads_and_writes_headers) {
    FILE *file = tmpfile();
    MM_typecode written, read;
    mm_initialize_typecode(&written);
    CHECK(file && !mm_is_valid(written) && mm_write_banner(file, written) == MM_UNSUPPORTED_TYPE);
    mm_set_matrix(&written);
    mm_set_coordinate(&written);
    mm_set_integer(&written);
    mm_set_skew(&written);
    CHECK(mm_is_valid(written) && mm_write_banner(file, written) == 0);
    CHECK(fprintf(file, "%%\n\n%%%2000s\r\n", "long") > 0 && mm_write_mtx_crd_size(file, 7, 8, 9) == 0);
    CHECK(mm_write_mtx_array_size(file, 5, 6) == 0 &&
          mm_write_mtx_crd_size(file, 1, 1, INT64_C(1) << 40) == 0);
    rewind(file);
    int rows, columns, nnz;
    CHECK(mm_read_banner(file, &read) == 0 && memcmp(read, written, sizeof read) == 0);
    CHECK(mm_read_mtx_crd_size(file, &rows, &columns, &nnz) == 0 && rows == 7 && columns == 8 && nnz == 9);
    CHECK(mm_read_mtx_array_size(file, &rows, &columns) == 0 && rows == 5 && columns == 6);
    CHECK(mm_read_mtx_crd_size(file, &rows, &columns, &nnz) == MM_COULD_NOT_READ_FILE);
    CHECK(mm_read_mtx_array_size(file, &rows, &columns) == MM_PREMATURE_EOF && fclose(file) == 0);
    char *words = mm_typecode_to_str(read);
    CHECK(strcmp(words, "matrix coordinate integer skew-symmetric") == 0);
    free(words);
}
