"""Run the unit tests and every tests/*/test_*.py, and end with one line of totals.

`make test` sets CGSOLVE (the program) and CGSOLVE_BUILD (the build folder) and calls this.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import unittest
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).resolve().parent
TOTALS = re.compile(r"^(\d+) passed, (\d+) failed, (\d+) skipped$", re.MULTILINE)
QUIET_LINE = re.compile(r"\S+ \.\.\. (ok|skipped) ")


def run_and_count(name, command):
    """Run a command that prints its totals. Ending badly in any other way counts as a failure."""
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, errors="replace", check=False)
    for line in done.stdout.splitlines():
        if not QUIET_LINE.match(line) and not TOTALS.match(line):
            print(line)
    passed, failed, skipped = map(int, (TOTALS.findall(done.stdout) or [(0, 1, 0)])[-1])
    if done.returncode != 0:
        failed = max(failed, 1)
    verdict = f"FAILED (exit status {done.returncode})" if failed else "skipped" if skipped and not passed else "ok"
    print(f"{name}: {verdict}, {passed + failed} run, {skipped} left out", flush=True)
    return Counter(passed=passed, failed=failed, skipped=skipped)


def print_totals(totals):
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")


class CountingResult(unittest.TestResult):
    passed = 0

    def addSuccess(self, test):
        self.passed += 1


def run_folder(folder, words):
    """Run one folder's tests in this process, with the folder and the repository importable."""
    sys.path.insert(0, str(TESTS.parent))
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in words] or None
    result = CountingResult()
    loader.discover(str(folder), top_level_dir=str(folder)).run(result)
    problems = result.failures + result.errors + [(test, "passed unexpectedly") for test in result.unexpectedSuccesses]
    for test, report in problems:
        print(f"FAILED {test}\n{report}")
    for reason in sorted({reason for _, reason in result.skipped}):
        print(f"tests/{Path(folder).name}: left out: {reason}")
    return Counter(passed=result.passed, failed=len(problems), skipped=len(result.skipped))


def run_everything(words, folders):
    totals = Counter()
    if "unit" in folders:
        totals += run_and_count("tests/unit", [Path(os.environ["CGSOLVE_BUILD"]) / "unit", *words])
    for folder in sorted({path.parent for path in TESTS.glob("*/test_*.py")}):
        if folder.name in folders:
            # A process each, so that folders may reuse module names and a crash takes only one.
            command = [sys.executable, __file__, "--inside", folder, *words]
            totals += run_and_count(f"tests/{folder.name}", command)
    return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the tests whose names contain one of these")
    folders = sorted(path.name for path in TESTS.iterdir() if path.is_dir())
    parser.add_argument("--folder", action="append", choices=folders, help="run only this folder (repeatable)")
    parser.add_argument("--without", action="append", default=[], choices=folders, help="leave this folder out")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    os.chdir(TESTS.parent)
    os.environ.setdefault("CGSOLVE_BUILD", str(TESTS.parent / "build"))
    os.environ.setdefault("CGSOLVE", os.path.join(os.environ["CGSOLVE_BUILD"], "cgsolve"))
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # tests use more threads than a small machine has
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore the tests' Ctrl-C
    if arguments.inside:
        totals = run_folder(arguments.inside, arguments.words)
    else:
        totals = run_everything(arguments.words, set(arguments.folder or folders) - set(arguments.without))
    print_totals(totals)
    return 1 if totals["failed"] or not (arguments.inside or totals["passed"]) else 0


if __name__ == "__main__":
    sys.exit(main())
