"""Has the Makefile build the library and the command, and puts them into the wheel.

The Makefile's variables, such as CUDA=0 and CUDA_ARCH=90, reach it through the environment.
"""

# mypy: allow-subclassing-any

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py
from setuptools.command.install_scripts import install_scripts

BUILD = Path(os.environ.get("CGSOLVE_BUILD", "build"))


def copy_without_debug_data(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    objcopy = os.environ.get("OBJCOPY", "objcopy")
    subprocess.run([objcopy, "--strip-debug", source, folder / source.name], check=True)


def builds_with_mpi() -> bool:
    """As make/mpi.mk decides."""
    compiler = os.environ.get("MPICC", "mpicc").partition(" ")[0]
    return (os.environ.get("MPI") or ("1" if shutil.which(compiler) else "0")) == "1"


class BuildWithLibrary(build_py):
    def run(self) -> None:
        flags = os.environ.get("MAKEFLAGS", "")
        # An outer make's job server doesn't reach through pip.
        jobs = [] if "-j" in flags and "--jobserver" not in flags else [f"-j{len(os.sched_getaffinity(0))}"]
        subprocess.run(["make", *jobs, f"BUILD={BUILD}", "program", "libraries"], check=True)
        super().run()
        package = Path(self.build_lib, "cgsolve")
        copy_without_debug_data(BUILD / "libcgsolve.so", package)
        (package / "libcgsolve_mpi.so").unlink(missing_ok=True)  # an earlier build's
        if builds_with_mpi():
            copy_without_debug_data(BUILD / "libcgsolve_mpi.so", package)


class InstallCommand(install_scripts):
    """The command is the program itself: a Python wrapper would slow every start."""

    def run(self) -> None:
        super().run()
        copy_without_debug_data(BUILD / "cgsolve", Path(self.install_dir))


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class PlatformWheel(bdist_wheel):
    """One wheel serves every Python, since ctypes loads the library."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=re.findall(r'CGSOLVE_VERSION "(.*)"', Path("solver/cgsolve.h").read_text())[0],
    distclass=NativeDistribution,
    cmdclass={"build_py": BuildWithLibrary, "install_scripts": InstallCommand, "bdist_wheel": PlatformWheel},
)
