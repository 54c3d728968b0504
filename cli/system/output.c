#include "cli/system/output.h"

#include "cli/system/console.h"
#include "cli/system/process.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_standard_stream(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool output_is_input(const char *output, const char *input) {
    struct stat written, read;
    if (is_standard_stream(output) || stat(output, &written) != 0 || !S_ISREG(written.st_mode))
        return false;
    int missing = is_standard_stream(input) ? fstat(STDIN_FILENO, &read) : stat(input, &read);
    return !missing && same_inode(&written, &read);
}

static bool stat_folder_of(const char *path, struct stat *folder) {
    char *name = must_print("%.*s.", (int)(base_name(path) - path), path);
    bool found = stat(name, folder) == 0;
    free(name);
    return found;
}

bool outputs_collide(const char *first, const char *second) {
    if (is_standard_stream(first) || is_standard_stream(second))
        return is_standard_stream(first) && is_standard_stream(second);
    char a[PATH_MAX], b[PATH_MAX];
    struct stat file_a, file_b;
    cgsolve_file_check(first, a, sizeof a, NULL);
    cgsolve_file_check(second, b, sizeof b, NULL);
    if (a[0] && b[0])
        return strcmp(base_name(a), base_name(b)) == 0 && stat_folder_of(a, &file_a) &&
               stat_folder_of(b, &file_b) && same_inode(&file_a, &file_b);
    /* Replacing a file loses what was added to it through a descriptor. */
    return (a[0] || b[0]) && stat(first, &file_a) == 0 && stat(second, &file_b) == 0 &&
           same_inode(&file_a, &file_b);
}

int output_check(const char *path, cgsolve_content content) {
    cgsolve_error error;
    if (cgsolve_file_check_suffix(path, content, &error) || cgsolve_file_check(path, NULL, 0, &error))
        return complain_of(&error, NULL);
    return EXIT_DONE;
}
