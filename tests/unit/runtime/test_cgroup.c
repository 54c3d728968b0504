#include <limits.h>

#include "runtime/cgroup.h"
#include "tests/unit/test.h"
#include "tests/unit/tree.h"

#define UNIFIED "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

TEST(cgroup_limits_come_from_every_level_of_version_2) {
    tree_write("v2/proc/self/cgroup", "0::/slurm/job_7/step_0\n");
    tree_write("v2/proc/self/mountinfo", "24 1 8:1 / / rw - ext4 /dev/sda1 rw\n" UNIFIED);
    tree_write("v2/sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
    tree_write("v2/sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "max 100000\n");
    tree_write("v2/sys/fs/cgroup/slurm/job_7/memory.max", "4000\n");
    tree_write("v2/sys/fs/cgroup/slurm/job_7/memory.stat", "anon_thp 9\nanon 1000\nfile 2500\nshmem 200\n");
    tree_write("v2/sys/fs/cgroup/slurm/job_7/memory.swap.max", "50\n");
    tree_write("v2/sys/fs/cgroup/slurm/job_7/memory.swap.current", "20\n");
    tree_write("v2/sys/fs/cgroup/slurm/job_7/cpu.max", "250000 100000\n");
    tree_write("v2/sys/fs/cgroup/slurm/cpu.max", "800000 100000\n");
    tree_write("v2/sys/fs/memory.max", "1\n"); // above the mount
    GroupMemory memory = cgroup_memory(test_path("v2"));
    CHECK(memory.limit == 4000 && memory.unused == 2800 && memory.unused_with_swap == 2830);
    CHECK(cgroup_cores(test_path("v2")) == 3);

    // Other jobs have nearly filled the parent.
    tree_write("v2/sys/fs/cgroup/slurm/memory.max", "9000\n");
    tree_write("v2/sys/fs/cgroup/slurm/memory.stat", "anon 8500\n");
    memory = cgroup_memory(test_path("v2"));
    CHECK(memory.limit == 4000 && memory.unused == 500);
}

TEST(cgroup_version_1_goes_before_an_empty_version_2) {
    tree_write("v1/proc/self/cgroup", "5:cpuset:/other\n4:memory:/job/step\n3:cpu,cpuacct:/job/step\n0::/\n");
    tree_write("v1/proc/self/mountinfo", "31 24 0:27 / /my\\040groups/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                                         "32 24 0:28 / /cpuset rw - cgroup cgroup rw,cpuset\n"
                                         "33 24 0:29 / /memory rw - cgroup cgroup rw,memory\n" UNIFIED);
    tree_write("v1/my groups/cpu/job/step/cpu.cfs_quota_us", "-1\n");
    tree_write("v1/my groups/cpu/job/step/cpu.cfs_period_us", "100000\n");
    tree_write("v1/my groups/cpu/job/cpu.cfs_quota_us", "20000\n");
    tree_write("v1/my groups/cpu/job/cpu.cfs_period_us", "50000\n");
    tree_write("v1/memory/job/step/memory.limit_in_bytes", "9223372036854771712\n");
    tree_write("v1/memory/job/memory.limit_in_bytes", "6000\n");
    tree_write("v1/memory/job/memory.memsw.limit_in_bytes", "6500\n");
    tree_write("v1/memory/job/memory.stat", "rss 0\ntotal_cache 3000\ntotal_rss 1000\ntotal_swap 100\n");
    const GroupMemory memory = cgroup_memory(test_path("v1"));
    CHECK(memory.limit == 6000 && memory.unused == 5000 && memory.unused_with_swap == 5400);
    CHECK(cgroup_cores(test_path("v1")) == 1);
}

TEST(cgroup_of_a_container_is_the_top_of_its_mount) {
    tree_write("box/proc/self/cgroup", "4:memory:/docker/1f/inner\n3:cpu:/docker/1f\n");
    tree_write("box/proc/self/mountinfo", "31 24 0:27 /docker/1f /cpu ro - cgroup cgroup rw,cpu\n"
                                          "33 24 0:29 /docker/1f /memory ro - cgroup cgroup rw,memory\n"
                                          "34 24 0:29 /docker/1 /elsewhere ro - cgroup cgroup rw,memory\n");
    tree_write("box/cpu/cpu.cfs_quota_us", "200000\n");
    tree_write("box/cpu/cpu.cfs_period_us", "100000\n");
    tree_write("box/memory/inner/memory.limit_in_bytes", "7000\n");
    CHECK(cgroup_cores(test_path("box")) == 2 && cgroup_memory(test_path("box")).limit == 7000);
    tree_write("box/memory/memory.stat", "hierarchical_memory_limit 3000\n");
    CHECK(cgroup_memory(test_path("box")).limit == 3000);
}

TEST(cgroup_files_that_are_missing_or_damaged_set_no_limit) {
    CHECK(cgroup_cores(test_path("none")) == INT_MAX && cgroup_memory(test_path("none")).limit == INT64_MAX);
    tree_write("bad/proc/self/cgroup", "\nnonsense\n0::/a\n");
    tree_write("bad/proc/self/mountinfo", " - cgroup2 \n" UNIFIED);
    tree_write("bad/sys/fs/cgroup/a/cpu.max", "100000 0\n");
    tree_write("bad/sys/fs/cgroup/a/memory.max", "");
    CHECK(cgroup_cores(test_path("bad")) == INT_MAX);
    CHECK(cgroup_memory(test_path("bad")).unused_with_swap == INT64_MAX);
}
