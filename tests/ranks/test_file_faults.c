// One rank's cancellation or failed allocation ends a read or a write on all, and leaves no file behind.
#include <dirent.h>
#include <endian.h>
#include <stdlib.h>

#include "matrices/io/ranks/read.h"
#include "matrices/io/write.h"
#include "tests/allocations/ledger.h"
#include "tests/ranks/file_trial.h"

static int cancel_on_last_rank(int64_t done, int64_t total, void *data) {
    (void)done, (void)total, (void)data;
    return world()->rank == world()->count - 1;
}

static bool has_temporary_file(void) {
    DIR *folder = opendir(test_path("."));
    CHECK(folder);
    bool found = false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        found |= strstr(entry->d_name, ".tmp") != NULL;
    closedir(folder);
    return found;
}

TEST(one_rank_cancels_a_read_or_a_write) {
    Bytes old = bytes_of(GENERAL_FILE);
    for (int packed = 0; packed < 2; packed++) {
        Error error = {0};
        const char *path = save_for_all(old, packed ? "kept.mtx.gz" : "kept.mtx");
        CHECK(!write_vectors(path, (double[]){1}, 1, 1,
                             &(Writer){1, cancel_on_last_rank, NULL, &error, world()}));
        CHECK_THAT(strstr(error.message, "cancelled, and nothing was changed"), "%s", error.message);
        CHECK(check_read(path, (Reader){0}) && !has_temporary_file());
        CsrPart part;
        Content own;
        error = (Error){0};
        CHECK(!read_matrix_on_ranks(
            world(), path, &(Reader){.progress = cancel_on_last_rank, .error = &error}, &part, &own));
        CHECK_THAT(strstr(error.message, "reading was cancelled"), "%s", error.message);
    }
    free(old.data);
}

static void fail_each_allocation(const char *path, const char *output, int culprit) {
    const int live = ledger_live_blocks();
    cgsolve_matrix_info info = CGSOLVE_INIT(cgsolve_matrix_info);
    for (int64_t skipped = 0, struck = 1; struck; skipped++) {
        cgsolve_error error;
        if (world()->rank == culprit)
            ledger_plan_failure(ON_HOST, skipped);
        const cgsolve_status status = read_inspect_and_write(path, world(), output, &info, &error);
        struck = ranks_any(world(), &(Error){0}, ledger_end_plan() && world()->rank == culprit);
        CHECK_THAT(status == CGSOLVE_OK || (struck && status == CGSOLVE_NO_MEMORY),
                   "allocation %" PRId64 ": %s", skipped, error.message);
        CHECK_THAT(ledger_live_blocks() == live, "allocation %" PRId64 " leaks", skipped);
    }
    CHECK(!has_temporary_file());
}

static Bytes petsc_file(void) {
    static const uint32_t WORDS[] = {1211216, 2, 2,          2, 1,          1,
                                     0,       1, 0x40000000, 0, 0x40080000, 0, // diag(2, 3)
                                     1211214, 2, 0x40000000, 0, 0x40080000, 0};
    Bytes file = bytes_of("");
    for (size_t k = 0; k < sizeof WORDS / sizeof *WORDS; k++)
        add_bytes(&file, &(uint32_t){htobe32(WORDS[k])}, sizeof(uint32_t));
    return file;
}

TEST(each_failed_allocation_in_a_file_reaches_all_ranks) {
    Bytes files[] = {bytes_of(SYMMETRIC_FILE),
                     gzipped(bytes_of(BANNER("coordinate real symmetric") "2 2 3\n1 2 1\n2 1 1\n2 2 5\n")),
                     bytes_of(GENERAL_ENTRIES), petsc_file()};
    for (size_t k = 0; k < sizeof files / sizeof *files; k++) {
        char output[PATH_MAX];
        (void)snprintf(output, sizeof output, "%s", common_path(k % 2 ? "out.mtx.gz" : "out.mtx"));
        const char *path = save_for_all(files[k], "input");
        fail_each_allocation(path, output, 0);
        fail_each_allocation(path, output, 1);
        free(files[k].data);
    }
}
