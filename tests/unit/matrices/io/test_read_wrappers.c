// gzip, tar and wide characters, and files that are something else.
#include "tests/unit/matrices/io/file_samples.h"

#include <stdlib.h>

enum { BLOCK = 512 };

static Bytes cut(Bytes file, size_t size) {
    file.size = size;
    return file;
}

static Bytes flipped(Bytes file, size_t from_end) {
    file.data[file.size - from_end] ^= 1;
    return file;
}

static Bytes joined(Bytes first, Bytes second) {
    add_bytes(&first, second.data, second.size);
    free(second.data);
    return first;
}

TEST(read_gzip) {
    expect_values(gzipped(bytes_of(GENERAL_FILE)), GENERAL_SAMPLE);
    expect_values(gzipped(gzipped(bytes_of(VECTOR_FILE))), VECTOR_SAMPLE);
    Bytes members =
        joined(gzipped(bytes_of("1.5\n-")), joined(gzipped(bytes_of("")), gzipped(bytes_of("2\n30\n"))));
    add_bytes(&members, "\0\0\0", 3);
    expect_values(members, VECTOR_SAMPLE);
    expect_refusal(flipped(gzipped(bytes_of(GENERAL_FILE)), 6), 0, "corrupt");
    expect_refusal(joined(gzipped(bytes_of(GENERAL_FILE)), bytes_of("junk")), 0, "corrupt");
    Bytes nested = bytes_of(GENERAL_FILE);
    for (int depth = 0; depth <= MAX_WRAPPINGS; depth++)
        nested = gzipped(nested);
    expect_refusal(nested, 0, "nest beyond the limit");
}

static Bytes widened(const char *text, int width, bool big_endian, bool mark) {
    Bytes wide = {0};
    for (int k = -mark; k < 0 || text[k]; k++)
        for (int byte = 0; byte < width; byte++)
            add_bytes(
                &wide,
                &(char){(char)((k < 0 ? 0xfeff : text[k]) >> 8 * (big_endian ? width - 1 - byte : byte))}, 1);
    return wide;
}

TEST(read_wide_characters) {
    for (int form = 0; form < 8; form++)
        expect_values(widened(GENERAL_FILE, form & 1 ? 2 : 4, form & 2, form & 4), GENERAL_SAMPLE);
    expect_values(gzipped(widened(VECTOR_VALUES, 2, false, true)), VECTOR_SAMPLE);
    expect_refusal(cut(widened(GENERAL_FILE, 2, false, true), 101), 0, "inside a character");
}

static void add_member(Bytes *archive, const char *name, char type, Bytes member) {
    char header[BLOCK] = {0};
    (void)snprintf(header, 100, "%s", name);
    (void)snprintf(header + 124, 12, "%011o", (unsigned)member.size);
    (void)snprintf(header + 148, 10, "        %c", type);
    (void)snprintf(header + 257, 8, "ustar  ");
    unsigned sum = 0;
    for (int k = 0; k < BLOCK; k++)
        sum += (unsigned char)header[k];
    (void)snprintf(header + 148, 8, "%06o", sum);
    add_bytes(archive, header, BLOCK);
    add_bytes(archive, member.data, member.size);
    add_bytes(archive, (char[BLOCK]){0}, -member.size % BLOCK);
    free(member.data);
}

// Pairs of a name and a text, then NULL.
static Bytes tar(const char *const *members) {
    Bytes archive = {0};
    for (; *members; members += 2)
        add_member(&archive, members[0], '0', bytes_of(members[1]));
    add_bytes(&archive, (char[BLOCK]){0}, BLOCK);
    return archive;
}
#define TAR(...) tar((const char *[]){__VA_ARGS__, NULL})

TEST(read_bundles) {
    Expected with_b = GENERAL_SAMPLE, unused_b = GENERAL_SAMPLE;
    with_b.rhs = VECTOR_SAMPLE.values;
    unused_b.warning = "not used: sample(m_b.mtx)";
    expect_values(gzipped(TAR("m/m.mtx", GENERAL_FILE, "m/m_b.mtx", VECTOR_FILE, "m/m_x.mtx", "junk")),
                  with_b);
    expect_values(TAR("m/._m.mtx", "junk", "m/m_b.mtx", VECTOR_FILE, "m/other.mtx", "junk", "m/README.txt",
                      "words", "m/m.mtx", GENERAL_FILE),
                  with_b);
    expect_values(
        TAR("m_coord.mtx", "junk", "m_M_b.mtx", "junk", "m.mtx", GENERAL_FILE, "m_b.mtx", VECTOR_FILE),
        with_b);
    expect_values(TAR("m_b/m_b.mtx", GENERAL_FILE, "m_b/m_b_b.mtx", VECTOR_FILE), with_b);
    expect_values(TAR("m/m.mtx", GENERAL_FILE, "m/m_B.mtx", "7\n8\n9\n", "m/m_b.mtx", VECTOR_FILE), with_b);
    expect_values(TAR("m/m_B.mtx", VECTOR_FILE, "m/m.mtx", GENERAL_FILE), GENERAL_SAMPLE);
    expect_values(TAR("M.MTX", GENERAL_FILE, "M_B.MTX", VECTOR_FILE), with_b);
    expect_values(TAR("m.mtx", GENERAL_FILE, "n_b.mtx", VECTOR_FILE), GENERAL_SAMPLE);
    expect_values(TAR("m.mtx", GENERAL_FILE, "m_b.mtx", "1\n2\n"), unused_b);
    expect_values(TAR("m.mtx", GENERAL_FILE, "m_b.mtx", VECTOR_FILE), VECTOR_SAMPLE);

    expect_values(TAR("x.mtx", "junk", "b.mtx", VECTOR_FILE, "A.mtx", GENERAL_FILE), with_b);
    expect_values(TAR("b.csv", "1.5,-2,30\n", "run.txt", "words", "A.txt", GENERAL_ENTRIES), with_b);
    expect_values(TAR("case_A.mtx", GENERAL_FILE, "case_b.mtx", VECTOR_FILE), with_b);
    expect_values(TAR("README.txt", "words", "stiffness.dat", GENERAL_FILE), GENERAL_SAMPLE);
    expect_values(TAR("b.mtx", VECTOR_FILE), VECTOR_SAMPLE);
    expect_values(TAR("load.csv", VECTOR_VALUES), VECTOR_SAMPLE);

    Bytes archive = {0};
    add_member(&archive, "m/", '5', bytes_of(""));
    add_member(&archive, "././@LongLink", 'L', bytes_of("m/m.mtx.gz"));
    add_member(&archive, "cut", '0', gzipped(bytes_of(GENERAL_FILE)));
    add_member(&archive, "PaxHeader", 'x', bytes_of("11 mtime=1\n18 path=m/m_b.mtx\n"));
    expect_values(joined(archive, TAR("cut", VECTOR_FILE)), with_b);
}

TEST(read_bundle_refusals) {
    expect_refusal(TAR("README", "words"), 0, "holds no matrix");
    expect_refusal(TAR("a.mtx", GENERAL_FILE, "c.mtx", GENERAL_FILE), 0,
                   "several matrices, such as 'a' and 'c'");
    expect_refusal(TAR("m/m.mtx", GENERAL_FILE "1\n"), 0, "sample(m.mtx): line 8: there is more data");
    expect_refusal(TAR("m.mtx", GENERAL_FILE, "m_b.mtx", "1\nnan\n"), 0, "sample(m_b.mtx): line 2");
    expect_refusal(TAR("A.00000", "0 0 0 0\n0 0 1\n", "A.00001", "1 1 1 1\n1 1 1\n"), 0, "unpack it");
    expect_refusal(flipped(TAR("m.mtx", GENERAL_FILE), 3 * (size_t)BLOCK), 0, "corrupt");
}

TEST(read_bundle_trusts_no_declared_size) {
    Bytes archive = {0}, start = bytes_of(BANNER("coordinate real general") "9 9 100000000000\n");
    while (start.size < 1 << 17)
        add_text(&start, "1 1 1\n");
    add_member(&archive, "PaxHeader", 'x', bytes_of("22 size=9000000000000\n"));
    add_member(&archive, "m.mtx", '0', start);
    expect_refusal(archive, 0, "the tar archive ends too early");
}

TEST(read_refuses_every_truncated_wrapper) {
    Bytes whole[] = {TAR("m.mtx", GENERAL_FILE, "m_b.mtx", VECTOR_FILE), gzipped(bytes_of(GENERAL_FILE))};
    for (int k = 0; k < 2; k++) {
        for (size_t size = k == 0 ? 263 : 2; size < whole[k].size; size += k == 0 ? 37 : 1) {
            Bytes part = {0};
            add_bytes(&part, whole[k].data, size);
            expect_refusal(part, 0, "truncated");
        }
        free(whole[k].data);
    }
}

TEST(read_names_foreign_files) {
    static const FileSample SAMPLES[] = {
        {"", "the file is empty"},
        {"\n <!DOCTYPE html>\n<html>", "web page"},
        {"\xef\xbb\xbf<?xml version='1.0'?>", "web page"},
        {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
        {"BZh91AY", "bzip2"},
        {"\3757zXZ", "xz"},
        {"PK\3\4", "zip archive"},
        {"MATLAB 5.0 MAT-file", "MAT"},
        {"MATLAB 7.3 MAT-file", "MAT"},
        {"Octave-1-L", "save -v7"},
        {0},
    };
    expect_all_refused(SAMPLES, 0);
    expect_refusal(gzipped(bytes_of("<html>")), 3, "web page");
    Bytes unfinished = bytes_of(BANNER("array real general") "2 1\n1\n");
    add_bytes(&unfinished, (char[64]){0}, 64);
    expect_refusal(unfinished, 2, "line 4: '\\x00");
}
