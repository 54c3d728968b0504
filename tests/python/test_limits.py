"""The interpreter outlives a lack of threads or memory."""

import os
import subprocess
import sys
import unittest

import support  # noqa: F401 (it finds the package)

# The address space is large, but nearly used up: by default, no stack of 200 MB fits.
START = """
import mmap, os, resource, cgsolve, numpy as np

taken = mmap.mmap(-1, 2**34, flags=mmap.MAP_PRIVATE, prot=0)

def solve(threads):
    a = cgsolve.read_matrix("gen:poisson3d:40", threads=threads)
    return cgsolve.solve(a, np.ones(a.shape[0]), device="cpu", threads=threads, maxiter=20).x

def limit(room=10**8):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + room, resource.RLIM_INFINITY))
"""


class Limits(unittest.TestCase):
    def output(self, script):
        environment = {**os.environ, "OMP_STACKSIZE": "200M"}
        command = [sys.executable, "-c", START + script]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_threads_that_cannot_start_are_done_without(self):
        for room in 10**8, 10**9:
            script = f"x = solve(1); limit({room}); print(np.array_equal(solve(8), x))"
            self.assertEqual(self.output(script), "True\n")

    def test_nor_can_they_start_again_after_a_fork(self):
        script = "x = solve(4); os.fork() or os._exit(0); os.wait(); limit(); print(np.array_equal(solve(4), x))"
        self.assertEqual(self.output(script), "True\n")

    def test_the_message_tells_what_is_really_free(self):
        script = "limit()\ntry: cgsolve.read_matrix('gen:poisson3d:150')\nexcept MemoryError as error: print(error)"
        needed, free = (int(text.split()[-1]) for text in self.output(script).split(" bytes")[:2])
        self.assertLessEqual(free, 10**8)
        self.assertGreater(needed, free)
