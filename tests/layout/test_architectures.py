"""What suits only sm_90 stays out of the code that other cards run."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNEL = """
#include "runtime/ordered_sums.cuh"
__global__ void sum(double *x) { *x = warp_sum(*x); }
"""


@unittest.skipUnless(shutil.which("nvcc") and shutil.which("g++"), "needs nvcc")
class Architectures(unittest.TestCase):
    def test_only_sm_90_sums_on_the_tensor_cores(self):
        environment = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "EMULATE")}
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "sum.cu").write_text(KERNEL)
            keeping = f"--keep --keep-dir {folder} -fatbin -o {folder}/sum.out"
            rule = f"sum: ; $(GPU_COMPILE) $(call targets_for,{folder}/sum.cu) {keeping} {folder}/sum.cu"
            command = ["make", "-s", "CUDA=1", "CUDA_ARCH=90", "--eval", rule, "sum"]
            subprocess.run(command, cwd=ROOT, env=environment, check=True)
            texts = [path.read_text() for path in Path(folder).glob("*.ptx")]
        uses_them = {re.findall(r"\.target (\w+)", text)[0]: "mma.sync" in text for text in texts}
        self.assertEqual(uses_them, {"sm_90a": True, "sm_90": False})  # later cards compile the second
