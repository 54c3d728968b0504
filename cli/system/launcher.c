#include "cli/system/launcher.h"

#include "cli/peers/peers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_ANCESTORS 4

/* The ancestor that is mpiexec, or 0 where that runs on another machine, or none does. */
static long find_launcher(void) {
    static const char *const names[] = {"(mpiexec", "(mpirun", "(orterun", "(prterun", NULL};
    long process = getppid();
    for (int step = 0; step < MOST_ANCESTORS; step++) {
        char path[64], line[128] = ""; /* like "123 (name) S 45", where 45 is the parent */
        snprintf(path, sizeof path, "/proc/%ld/stat", process);
        FILE *file = fopen(path, "re");
        const char *name_end = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
        if (file)
            fclose(file);
        if (!name_end || strlen(name_end) < strlen(") S "))
            return 0;
        for (const char *const *name = names; *name; name++)
            if (strstr(line, *name))
                return process;
        process = strtol(name_end + strlen(") S "), NULL, 10);
    }
    return 0;
}

bool reaches_terminal(int descriptor) {
    static long launcher = -1;
    if (!peers_use_mpi())
        return isatty(descriptor);
    if (launcher < 0)
        launcher = find_launcher();
    if (!launcher) /* Open MPI's daemons make standard output a terminal, and standard error a pipe */
        return isatty(descriptor) && isatty(STDERR_FILENO);
    char path[64], target[64] = "";
    snprintf(path, sizeof path, "/proc/%ld/fd/%d", launcher, descriptor);
    return readlink(path, target, sizeof target - 1) > 0 &&
           (strncmp(target, "/dev/pts/", strlen("/dev/pts/")) == 0 ||
            strncmp(target, "/dev/tty", strlen("/dev/tty")) == 0);
}
