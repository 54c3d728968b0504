#include "runtime/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/system_file.h"

typedef struct {
    const char *controller;
    int version;         // 0 until the group is found
    char path[PATH_MAX]; // within the hierarchy
    char folder[3 * PATH_MAX];
    size_t mount_length; // of the part of `folder` above which no group is visible
} Group;

static bool lists(const char *list, const char *word) {
    for (; *list; list += *list == ',') {
        const size_t length = strcspn(list, ",");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        list += length;
    }
    return false;
}

// "4:cpu,cpuacct:/slurm/job_7" in version 1, and "0::/slurm/job_7" for the controllers that it leaves to 2.
static void read_membership(Group *group, char *line, const char *root) {
    (void)root;
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line || group->version == 1 || (controllers[0] && !lists(controllers, group->controller)))
        return;
    group->version = controllers[0] ? 1 : 2;
    snprintf(group->path, sizeof group->path, "%s", line);
}

// A blank in a mount's path is written \040.
static char *unescaped(char *path) {
    char *to = path;
    for (const char *from = path; *from; to++) {
        const bool escape = from[0] == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(escape ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0') : from[0]);
        from += escape ? 4 : 1;
    }
    *to = '\0';
    return path;
}

// "37 36 0:33 /docker/1f /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu" shows the groups from /docker/1f down.
static void read_mount(Group *group, char *line, const char *root) {
    char *tail = strstr(line, group->version == 1 ? " - cgroup " : " - cgroup2 "), *field[5];
    if (!tail || (group->version == 1 && !lists(strrchr(tail, ' ') + 1, group->controller)))
        return;
    for (int i = 0; i < 5; i++)
        field[i] = strsep(&line, " ");
    if (!line)
        return;
    const char *top = strcmp(field[3], "/") == 0 ? "" : unescaped(field[3]), *mount = unescaped(field[4]);
    const char *below = strncmp(group->path, top, strlen(top)) == 0 ? group->path + strlen(top) : NULL;
    const bool shows_group = below && (below[0] == '/' || !below[0]);
    if (!shows_group && group->folder[0])
        return;
    snprintf(group->folder, sizeof group->folder, "%s%s%s", root, mount, shows_group ? below : "");
    group->mount_length = strlen(root) + strlen(mount);
}

static void read_lines(Group *group, const char *root, const char *name,
                       void (*read_line)(Group *, char *, const char *)) {
    char path[PATH_MAX], *line = NULL;
    snprintf(path, sizeof path, "%s/proc/self/%s", root, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        read_line(group, line, root);
    }
    free(line);
    fclose(file);
}

static bool find_group(Group *group, const char *root) {
    read_lines(group, root, "cgroup", read_membership);
    if (group->version)
        read_lines(group, root, "mountinfo", read_mount);
    return group->folder[0];
}

static bool go_to_parent(Group *group) {
    char *slash = strrchr(group->folder, '/');
    if (!slash || (size_t)(slash - group->folder) < group->mount_length)
        return false;
    *slash = '\0';
    return true;
}

static int64_t limit_in(const Group *group, const char *name, const char *label) {
    const int64_t limit = system_number(group->folder, name, label, 0);
    return limit < 0 ? INT64_MAX : limit;
}

static int64_t use_in(const Group *group, const char *name, const char *label) {
    return max64(0, system_number(group->folder, name, label, 0));
}

static int64_t saturated_sum(int64_t a, int64_t b) {
    return a + min64(b, INT64_MAX - a);
}

GroupMemory cgroup_memory(const char *root) {
    GroupMemory memory = {INT64_MAX, INT64_MAX, INT64_MAX};
    int64_t swap = INT64_MAX;
    Group group = {.controller = "memory"};
    for (bool more = find_group(&group, root); more; more = go_to_parent(&group)) {
        const char *stat = "memory.stat";
        int64_t limit, used;
        if (group.version == 1) { // its hierarchical limits cover the groups that a container can't see
            limit = min64(limit_in(&group, "memory.limit_in_bytes", ""),
                          limit_in(&group, stat, "hierarchical_memory_limit "));
            used = use_in(&group, stat, "total_rss ") + use_in(&group, stat, "total_shmem ");
            const int64_t both = min64(limit_in(&group, "memory.memsw.limit_in_bytes", ""),
                                       limit_in(&group, stat, "hierarchical_memsw_limit "));
            memory.unused_with_swap =
                min64(memory.unused_with_swap, max64(0, both - used - use_in(&group, stat, "total_swap ")));
        } else {
            limit = limit_in(&group, "memory.max", "");
            used = use_in(&group, stat, "anon ") + use_in(&group, stat, "shmem ");
            swap = min64(swap, max64(0, limit_in(&group, "memory.swap.max", "") -
                                            use_in(&group, "memory.swap.current", "")));
        }
        memory.limit = min64(memory.limit, limit);
        memory.unused = min64(memory.unused, max64(0, limit - used));
    }
    memory.unused_with_swap = min64(memory.unused_with_swap, saturated_sum(memory.unused, swap));
    return memory;
}

int cgroup_cores(const char *root) {
    int64_t cores = INT_MAX;
    Group group = {.controller = "cpu"};
    for (bool more = find_group(&group, root); more; more = go_to_parent(&group)) {
        const bool first = group.version == 1;
        const int64_t quota = system_number(group.folder, first ? "cpu.cfs_quota_us" : "cpu.max", "", 0);
        const int64_t period =
            system_number(group.folder, first ? "cpu.cfs_period_us" : "cpu.max", "", !first);
        if (quota > 0 && period > 0)
            cores = min64(cores, divide_up(quota, period));
    }
    return (int)cores;
}
