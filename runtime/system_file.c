#include "runtime/system_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int64_t system_number(const char *folder, const char *name, const char *label, int column) {
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    const int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    const ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[max64(length, 0)] = '\0';

    char *at = text;
    while (strncmp(at, label, strlen(label)) != 0) {
        at = strchr(at, '\n');
        if (!at++)
            return -1;
    }
    at += strlen(label);
    int64_t number = -1;
    for (char *end = NULL; column-- >= 0; at = end) {
        number = strtoll(at, &end, 10);
        if (end == at)
            return -1;
    }
    return number;
}
