#include "matrices/io/text/numbers.h"
#include "tests/unit/matrices/io/file_samples.h"

#include <math.h>
#include <stdlib.h>

static double parsed(const char *text) {
    Number number;
    CHECK_THAT(parse_number(span_of(text), &number), "%s", text);
    return number.value;
}

TEST(numbers_agree_with_strtod_and_read_back) {
    uint64_t state = 3;
    for (int trial = 0; trial < 20000; trial++) {
        double value = ldexp(test_uniform(&state) - 0.5, (int)(test_random(&state) % 2100) - 1076);
        char text[64];
        *write_double(text, value) = '\0';
        CHECK_THAT(same_bits(&(double){parsed(text)}, &value, 1), "%s", text);
        (void)snprintf(text, sizeof text, "%.*e", trial % 30, value);
        CHECK_THAT(parsed(text) == strtod(text, NULL), "%s", text);
    }
}

TEST(numbers_round_correctly_at_the_edges) {
    CHECK(parsed("4.9e-324") == 0x1p-1074 && parsed("2e-324") == 0 && parsed("1e-99999999999999999999") == 0);
    CHECK(isinf(parsed("1.8e308")) && parsed("0e99999999999999999999") == 0 && parsed("1.0-100") == 1e-100);
    // Halfway between two doubles, until a digit a thousand places on decides.
    Bytes text = bytes_of("9007199254740993.");
    add_text(&text, "%01000d", 0);
    CHECK(parsed(text.data) == 0x1p53);
    add_text(&text, "1");
    CHECK(parsed(text.data) == 0x1p53 + 2);
    free(text.data);
    char index[NUMBER_ROOM];
    *write_index(index, UINT32_MAX) = '\0';
    CHECK(strcmp(index, "4294967295") == 0);
}
