"""Containers, batch jobs and ulimit."""

import os
import re
import resource
import subprocess
from pathlib import Path

from support import PATIENCE, POISSON, PROGRAM, ProgramTest, environment, strict_json

MEGABYTE = 1 << 20

# In a mount namespace of its own, the program sees the test's files in place of its own two.
IN_GROUP = 'mount --bind cgroup /proc/$$/cgroup && mount --bind mountinfo /proc/$$/mountinfo && exec "$@"'


class Groups(ProgramTest):
    def join(self, version, files):
        """Make a job's group with these files, and a step inside it."""
        (self.folder / "groups/job/step").mkdir(parents=True, exist_ok=True)
        for old in (self.folder / "groups/job").glob("*.*"):
            old.unlink()
        for name, text in files.items():
            (self.folder / "groups/job" / name).write_text(f"{text}\n")
        member, kind = ("3:cpu,memory", "cgroup none rw,cpu,memory") if version == 1 else ("0:", "cgroup2 none rw")
        (self.folder / "cgroup").write_text(f"{member}:/job/step\n")
        (self.folder / "mountinfo").write_text(f"30 24 0:26 / {self.folder}/groups rw - {kind}\n")
        try:
            self.inside("true").check_returncode()
        except (OSError, subprocess.CalledProcessError):
            self.skipTest("needs user namespaces")

    def inside(self, *command, **variables):
        usual = {name: value for name, value in environment().items() if name != "OMP_NUM_THREADS"}
        return subprocess.run(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", IN_GROUP, "sh", *command],
            cwd=self.folder,
            env={**usual, **variables},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )

    def report_inside(self, *words, **variables):
        return strict_json(self.inside(PROGRAM, *words, "--device", "cpu", "--json", **variables).stdout)

    def test_the_cpu_quota_sets_the_default_threads(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("needs two cores")
        quotas = {1: {"cpu.cfs_quota_us": 50000, "cpu.cfs_period_us": 100000}, 2: {"cpu.max": "100000 100000"}}
        for version, files in quotas.items():
            self.join(version, files)
            self.assertEqual(self.report_inside(POISSON)["threads"], 1)
            self.assertEqual(self.report_inside(POISSON, "--threads", "2")["threads"], 2)
            self.assertEqual(self.report_inside(POISSON, OMP_NUM_THREADS="3")["threads"], 3)

    def test_a_matrix_beyond_the_memory_limit_is_refused(self):
        limits = {
            1: {"memory.limit_in_bytes": 50_000_000, "memory.memsw.limit_in_bytes": 50_000_000},
            2: {"memory.max": 50_000_000, "memory.swap.max": 0},
        }
        for version, files in limits.items():
            self.join(version, files)
            done = self.inside(PROGRAM, "info", "gen:poisson3d:120")
            self.assertEqual(done.returncode, 3, done.stderr)
            self.assertIn("needed, 50000000 bytes (50.0 MB) free", done.stderr)

    def test_ilu_keeps_to_the_memory_limit_whatever_is_in_use(self):
        def iterations(files):
            self.join(2, files)
            return self.report_inside("gen:convdiff3d:16", "--method", "bicgstab", "--precond", "ilu")["iterations"]

        limited = iterations({"memory.max": 2 * MEGABYTE})
        self.assertGreater(limited, iterations({"memory.max": "max"}))
        self.assertEqual(limited, iterations({"memory.max": 2 * MEGABYTE, "memory.stat": f"anon {MEGABYTE}"}))


class Ulimit(ProgramTest):
    def limited(self, kind, megabytes, *words, **settings):
        if b"__asan_init" in Path(PROGRAM).read_bytes():
            self.skipTest("AddressSanitizer reserves terabytes")
        limit = megabytes * MEGABYTE
        return self.call(*words, preexec_fn=lambda: resource.setrlimit(kind, (limit, limit)), **settings)

    def test_the_message_tells_what_is_really_free(self):
        for kind in resource.RLIMIT_AS, resource.RLIMIT_DATA:
            for megabytes in 80, 200:
                words = "gen:poisson3d:110", "--device", "cpu", "--threads", "1"
                message = self.limited(kind, megabytes, *words, status=3).stderr
                needed, free = map(int, re.findall(r"(\d+) bytes", message))
                self.assertLess(free, min(needed, megabytes * MEGABYTE), message)

    def test_threads_that_cannot_start_are_done_without(self):
        self.call("gen", "grid3d", "40", "-o", "A.mtx")
        words = "A.mtx", "--device", "cpu", "--precond", "amg", "-o", "x.mtx", "--threads"
        self.call(*words, "1")
        expected = self.snapshot()
        for stack in "2G", "200M", "32M":  # none fit, one does, and some do
            with self.subTest(stack):
                self.limited(resource.RLIMIT_AS, 1024, *words, "64", env=environment(OMP_STACKSIZE=stack))
                self.assertEqual(self.snapshot(), expected)
