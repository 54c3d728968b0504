#include "cli/system/output.h"

#include "cli/system/console.h"
#include "cli/system/gzip.h"
#include "cli/system/process.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40

bool is_standard_stream(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The path of `name` in the folder that holds `path`. */
static char *beside(const char *path, const char *name) {
    return must_print("%.*s%s", (int)(base_name(path) - path), path, name);
}

/* Where `path` leads, even if nothing is there yet. A link is written through, not replaced. */
static char *follow_links(const char *path) {
    char *target = must_print("%s", path);
    char link[PATH_MAX];
    for (int depth = 0; depth < MAX_LINKS; depth++) {
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            break;
        link[length] = '\0';
        char *next = beside(link[0] == '/' ? "" : target, link);
        free(target);
        target = next;
    }
    return target;
}

static bool same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool names_descriptor(const char *path) {
    static const char *const prefixes[] = {"/dev/stderr", "/dev/fd/", "/proc/self/fd/"};
    for (int i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* A pipe, a device or a file that the shell has opened. These are added to, never replaced. */
static bool is_special(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && (!S_ISREG(file.st_mode) || names_descriptor(path));
}

bool output_is_input(const char *output, const char *input) {
    struct stat written, read;
    if (is_standard_stream(output) || stat(output, &written) != 0 || !S_ISREG(written.st_mode))
        return false;
    int missing = is_standard_stream(input) ? fstat(STDIN_FILENO, &read) : stat(input, &read);
    return !missing && same_inode(&written, &read);
}

static bool stat_folder_of(const char *path, struct stat *folder) {
    char *name = beside(path, ".");
    bool found = stat(name, folder) == 0;
    free(name);
    return found;
}

bool outputs_collide(const char *first, const char *second) {
    if (is_standard_stream(first) || is_standard_stream(second))
        return is_standard_stream(first) && is_standard_stream(second);
    if (is_special(first))
        return false;
    char *a = follow_links(first);
    char *b = follow_links(second);
    struct stat folder_a, folder_b;
    bool same = strcmp(base_name(a), base_name(b)) == 0 && stat_folder_of(a, &folder_a) &&
                stat_folder_of(b, &folder_b) && same_inode(&folder_a, &folder_b);
    free(a);
    free(b);
    return same;
}

static int cannot_write(const char *path, int cause) {
    return complain(EXIT_FAILED, "can't write %s: %s", path,
                    cause == ENOENT ? "its directory doesn't exist" : strerror(cause));
}

/* Returns an errno value. Only trying tells whether a folder takes new files. */
static int try_folder_of(const char *path) {
    char *target = follow_links(path);
    char *trial = beside(target, ".cgsolve-XXXXXX");
    int descriptor = mkstemp(trial);
    int cause = descriptor < 0 ? errno : 0;
    if (descriptor >= 0) {
        close(descriptor);
        unlink(trial);
    }
    free(trial);
    free(target);
    return cause;
}

int output_check(const char *path) {
    if (is_standard_stream(path))
        return EXIT_DONE;
    struct stat file;
    if (stat(path, &file) == 0) {
        if (S_ISDIR(file.st_mode))
            return cannot_write(path, EISDIR);
        if (access(path, W_OK) != 0)
            return cannot_write(path, errno);
    } else if (errno != ENOENT) {
        return cannot_write(path, errno);
    }
    int cause = is_special(path) ? 0 : try_folder_of(path);
    return cause ? cannot_write(path, cause) : EXIT_DONE;
}

static mode_t mode_for(const char *target) {
    struct stat old;
    if (stat(target, &old) == 0)
        return old.st_mode & 0777;
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

typedef struct {
    void (*write_to)(FILE *stream, const void *data);
    const void *data;
    bool compressed;
} content;

/* These two return an errno value. */
static int fill_and_close(FILE *stream, content what) {
    if (stream && what.compressed)
        stream = gzip_onto(stream);
    if (!stream)
        return errno;
    what.write_to(stream, what.data);
    int cause = ferror(stream) ? (errno ? errno : EIO) : 0;
    return fclose(stream) != 0 ? errno : cause;
}

static int replace_file(const char *target, content what) {
    char *draft = beside(target, ".cgsolve-XXXXXX");
    int descriptor = mkstemp(draft);
    int cause = descriptor < 0 ? errno : 0;
    if (descriptor >= 0) {
        fchmod(descriptor, mode_for(target)); /* some file systems have no modes */
        cause = fill_and_close(fdopen(descriptor, "w"), what);
        if (!cause && rename(draft, target) != 0)
            cause = errno;
        if (cause)
            unlink(draft);
    }
    free(draft);
    return cause;
}

int output_write(const char *path, void (*write_to)(FILE *stream, const void *data), const void *data) {
    if (is_standard_stream(path)) {
        write_to(stdout, data); /* checked when the program ends */
        return EXIT_DONE;
    }
    const char *suffix = strrchr(path, '.');
    content what = {write_to, data, suffix && strcasecmp(suffix, ".gz") == 0};
    char *target = follow_links(path);
    int cause = is_special(path) ? fill_and_close(fopen(path, "a"), what) : replace_file(target, what);
    free(target);
    return cause ? cannot_write(path, cause) : EXIT_DONE;
}
