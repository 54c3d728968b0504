#include "tests/unit/matrices/io/file_samples.h"

#define TITLE "A sample                                                                KEY\n"
#define CARDS(rhs) "             4             1             1             2             " #rhs "\n"
#define SIZES(type) #type "                        3             3             5             0\n"
#define HEADER(type, values) TITLE CARDS(0) SIZES(type) "(4I3)           (5I1)           " values "\n"
#define RHS_HEADER(kind)                                                                                     \
    TITLE CARDS(1) SIZES(RUA) "(4I3)           (5I1)           (5F6.2)             (2E9.2)\n" kind "\n"
#define PATTERN "  1  3  4  6\n13213\n"
#define VALUES "  4.50  0.25 12.50 -1.00  7.00\n"

TEST(read_harwell_boeing_formats) {
    static const FileSample SAMPLES[] = {
        {HEADER(RUA, "(5F6.2)") PATTERN VALUES, NULL},
        {HEADER(RUA, "(2X,5F4.1)") PATTERN "  4.500.2512.5-1.07.00\n", NULL},
        {HEADER(RUA, "(5E25.16)") PATTERN "4.5 0.25 12.5 -1. 0.7E+01", "no line end"},
        {HEADER(rua, "(1P,3D9.2)") PATTERN "+4.50D+00+2.50D-01+1.25D 01\r\n-1.00D+00+0.70+001\r\n", NULL},
        {HEADER(RUA, "(1P5F6.1)") PATTERN "  45.0   2.5 125.0 -10.0  70.0\n", NULL},
        {HEADER(RRA, "(3(1X,ES24.16E3))") PATTERN "4.5 0.25 12.5\n-1. 7.\n", NULL},
        {HEADER(RUA, "(5F6.2)") PATTERN "  4.50  0.25 12.50 -1.00  7.00"
                                        "                                          SEQ00007\n",
         NULL},
        {HEADER(RUA, "(5E15.7)") PATTERN
         " 4.5000000E+00 2.5000000E-01 1.2500000E+01-1.0000000E+00 7.0000000E+00\n",
         NULL},
        {"<untitled>\n 4 1 1 2\nrua 3 3 5\n(4I3) (5I1) (5F6.2)\n" PATTERN VALUES, NULL},
        {"\n 4 1 1 2\nrua 3 3 5\n(4I3) (5I1) (5F6.2)\n" PATTERN VALUES, NULL},
        {0},
    };
    expect_all_values(SAMPLES, GENERAL_SAMPLE);
    expect_values(bytes_of(HEADER(RSA, "(5F6.2)") "  1  3  5  6\n12233\n  4.50 -1.00 12.50  0.25  7.00\n"),
                  SYMMETRIC_SAMPLE);
    expect_values(bytes_of(HEADER(PUA, "") PATTERN),
                  (Expected){0, 3, 3, .values = (double[]){1, 0, 1, 0, 1, 0, 1, 0, 1}});
    expect_values(bytes_of(TITLE CARDS(0) "iza 2 2 1 0\n(3I2) (1I2) (1I2)\n 1 2 2\n 2\n 5\n"),
                  (Expected){0, 2, 2, .values = (double[]){0, -5, 5, 0}});
}

TEST(read_harwell_boeing_right_hand_sides) {
    static const FileSample SAMPLES[] = {
        {RHS_HEADER("FGX 1 0") PATTERN VALUES " 0.15E+01-0.20E+01\n 0.30E+02\n 0.00E+00 0.00E+00\n", NULL},
        {RHS_HEADER("MNN 1 3") PATTERN VALUES "  1  4\n123\n 0.15E+01-0.20E+01\n 0.30E+02\n", NULL},
        {0},
    };
    static const FileSample TWO[] = {
        {RHS_HEADER("F   2") PATTERN VALUES "1. 3.\n5. 2.\n4. 6.\n", NULL},
        {RHS_HEADER("F   2") PATTERN VALUES "1. 3.\n5.\n2. 4.\n6.\n", NULL},
        {TITLE "rhsrd case1    r 3 2 6\n(6F3.0)\n 1. 3. 5. 2. 4. 6.\n", NULL},
        {TITLE "slnr  CASE1    r             3             2             6\n(4F3.0)\n 1. 3. 5. 2.\n 4. 6.\n",
         NULL},
        {TITLE
         "estr  7        r             3             2             0\n(2F3.0)\n 1. 3.\n 5. 2.\n 4. 6.\n",
         NULL},
        {TITLE "GEOS           I             3             2\n(6I2)\n 1 3 5 2 4 6\n", NULL},
        {TITLE "rhsld case1    r 3 2 6\n(6F3.0)\n 1. 3. 5. 2. 4. 6.\n", "for the transpose"},
        {TITLE "rhsrs case1    r 3 2 6\n(3I2) (6I1) (6F3.0)\n 1 4 7\n123123\n 1. 3. 5. 2. 4. 6.\n", NULL},
        {0},
    };
    Expected expected = GENERAL_SAMPLE;
    expected.rhs = VECTOR_SAMPLE.values;
    expect_all_values(SAMPLES, expected);
    expect_all_values(TWO, (Expected){3, 3, 2, .values = (double[]){1, 2, 3, 4, 5, 6}});
}

TEST(read_harwell_boeing_refusals) {
    static const FileSample SAMPLES[] = {
        {HEADER(CUA, "(5F6.2)") PATTERN VALUES, "ends after 5 of 10 values"},
        {HEADER(RUE, "(5F6.2)"), "line 3: type RUE is not supported"},
        {HEADER(RUA, "(5A6)"), "line 4: expected a Fortran format"},
        {TITLE CARDS(0) SIZES(RUA), "ends inside its header"},
        {HEADER(RUA, "(5F6.2)") "  0  2  3  5\n", "line 5: column pointer 1 is 0"},
        {HEADER(RUA, "(5F6.2)") "  1  4  3  6\n", "column pointer 3 is 3"},
        {HEADER(RUA, "(5F6.2)") "  1  3  4  7\n", "column pointer 4 is 7"},
        {HEADER(RUA, "(5F6.2)") "  1  3  4  6\n14213\n", "line 6: the row index 4 is outside"},
        {HEADER(RUA, "(5F6.2)") "  1  3  4  6\n132131\n", "line 6: there are more row indices"},
        {HEADER(RUA, "(5F6.2)") PATTERN, "ends after 0 of 5 values"},
        {HEADER(RUA, "(5F6.2)") PATTERN "  4.50  0.25 12.50 -1.00  7.0",
         "line 7: the file ends inside a line"},
        {HEADER(RUA, "(5F6.2)") PATTERN "  4.50  0.25       -1.00  7.00\n", "line 7: among the values"},
        {HEADER(RUA, "(5F6.2)") PATTERN "   450  0.25 12.50 -1.00  7.00\n", "'450' has no decimal point"},
        {HEADER(RUA, "(5F6.2)") PATTERN "  4. 5  0.25 12.50 -1.00  7.00\n", "'4. 5' is not a number"},
        {HEADER(RZA, "(5F6.2)") PATTERN VALUES, "zero diagonal"},
        {HEADER(RSA, "(5F6.2)") PATTERN VALUES, "both triangles"},
        {RHS_HEADER("F 1 0") PATTERN VALUES "1. 2.\n", "ends after 2 of 3 right-hand side values"},
        {TITLE CARDS(0) "RUA 2000000000 2000000000 1000000000000\n(1I1) (1I1) (1F2.0)\n1\n",
         "ends after 1 of"},
        {0},
    };
    expect_all_refused(SAMPLES, 0);
}

TEST(read_rutherford_boeing_names_other_supplements) {
    static const FileSample SAMPLES[] = {
        {TITLE "ords  CASE1    i             3             1\n(3I2)\n 3 1 2\n", "holds orderings"},
        {TITLE "evl   CASE1    r             3             1             0\n(3F3.0)\n 3. 1. 2.\n",
         "eigenvalues"},
        {TITLE "rhsre CASE1    r             3             1             3\n(3F3.0)\n 3. 1. 2.\n",
         "elemental"},
        {TITLE "slnr  CASE1    c             3             1             3\n(3F3.0)\n 3. 1. 2.\n",
         "ends after 3 of 6"},
        {TITLE "rhsrs CASE1    p             3             1             1\n(2I2) (1I2)\n 1 2\n 1\n",
         "no values"},
        {TITLE "slnr  CASE1    r             3             2             6\n(3F3.0)\n 3. 1. 2.\n",
         "ends after 3 of 6"},
        {0},
    };
    expect_all_refused(SAMPLES, 3);
}
