#include "tests/unit/tree.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/unit/test.h"

void tree_write(const char *name, const char *text) {
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - name), name);
        mkdir(test_path(folder), S_IRWXU);
    }
    FILE *file = fopen(test_path(name), "w");
    CHECK(file);
    const bool written = fputs(text, file) >= 0;
    CHECK(fclose(file) == 0 && written);
}
