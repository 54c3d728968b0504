"""Nothing of the user's is lost: not to a slip, a full disk or Ctrl-C."""

import math
import os
import resource
import signal
import subprocess

from support import ENDLESS, ON_CPU, PATIENCE, POISSON, PROGRAM, ProgramTest, Terminal, strict_json, tridiagonal

OUTPUTS = {"-o": "x.mtx", "--history": "h.csv", "--plot": "p.svg", "--report": "r.html"}


class Outputs(ProgramTest):
    def test_an_input_is_never_overwritten(self):
        system = self.write_matrix(tridiagonal(4)), self.write_vectors([1] * 4), *ON_CPU
        (self.folder / "link.svg").symlink_to("A.mtx")
        for option in OUTPUTS:
            for path in "./A.mtx", "b.mtx", "link.svg":
                with self.subTest(option=option, path=path):
                    self.refused("would overwrite", *system, f"{option}={path}")
        self.refused("would overwrite the first guess", "A.mtx", "--x0", "b.mtx", "--history", "b.mtx")
        with open(self.folder / "A.mtx") as matrix:
            self.refused("would overwrite the matrix", "-", "-o", "A.mtx", stdin=matrix)

    def test_two_outputs_cannot_share_a_file(self):
        self.refused("both write", POISSON, "-o", "x", "--history", "./x")
        self.refused("both write", "gen", "poisson2d", "3", "-o", "x", "--rhs", "x")
        (self.folder / "link").symlink_to("x")
        self.refused("both write", POISSON, "-o", "x", "--history", "link")
        self.solve(POISSON, "-o", "/dev/null", "--history", "/dev/null")

    def test_paths_are_checked_before_the_matrix_is_read(self):
        for option, name in OUTPUTS.items():
            with self.subTest(option):
                self.refused(f"nowhere/{name}: .*doesn't exist", "missing.mtx", option, f"nowhere/{name}", status=3)
        self.refused("directory", "missing.mtx", "-o", ".", status=3)

    def test_a_failed_write_keeps_the_old_file(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

        for option, name in *OUTPUTS.items(), ("--report", "r.html.gz"):
            with self.subTest(name):
                (self.folder / name).write_text("precious")
                before = self.snapshot()
                done = self.solve(POISSON, "random", option, name, status=3, preexec_fn=limit_file_size)
                self.assertIn(name, done.stderr)
                self.assertEqual(self.snapshot(), before)

    def test_one_failed_output_does_not_lose_the_others(self):
        done = self.solve(POISSON, "-o", "/dev/full", "--history", "h.csv", status=3)
        self.assertIn("No space", done.stderr)
        self.assertIn("converged", done.stdout)
        self.assertTrue(self.read_history())

    def test_a_full_standard_output_is_a_failure(self):
        with open("/dev/full", "w") as full:
            for words in ["--json"], ["--history", "-"], ["-o", "-"]:
                self.assertIn("standard output", self.solve(POISSON, *words, stdout=full, status=3).stderr)

    def test_a_file_that_the_shell_opened_is_added_to(self):
        for option in "-o", "--history":
            (self.folder / "log").write_text("keep\n")
            with open(self.folder / "log", "a") as log:
                self.solve(POISSON, option, f"/dev/fd/{log.fileno()}", pass_fds=[log.fileno()])
            self.assertRegex(self.text_of("log"), r"\Akeep\n(%%MatrixMarket|iteration)")

    def test_a_link_to_a_descriptor_is_added_to(self):
        starts = {"-o": "%%MatrixMarket", "--history": "iteration", "--plot": "<", "--report": "<!DOCTYPE"}
        commands = [((POISSON, option), start) for option, start in starts.items()]
        commands += [(("compare", POISSON, "--history"), "iteration")]
        commands += [(("gen", "poisson2d", "3", *words), "%%MatrixMarket") for words in (["-o"], ["-o", "A", "--rhs"])]
        log, link = self.folder / "log", self.folder / "link.svg"
        for words, start in commands:
            log.write_text("keep\n")
            with self.subTest(words), open(log, "a") as opened:
                link.unlink(missing_ok=True)
                link.symlink_to(f"/dev/fd/{opened.fileno()}")
                self.call(*words, link.name, pass_fds=[opened.fileno()])
                self.assertRegex(log.read_text("utf-8"), rf"\Akeep\n{start}")
                self.assertTrue(link.is_symlink() and os.path.samestat(log.stat(), os.fstat(opened.fileno())))

    def test_a_file_cannot_be_both_replaced_and_added_to(self):
        with open(self.folder / "log", "a") as log:
            descriptor = f"/dev/fd/{log.fileno()}"
            for first, second in ("log", descriptor), (descriptor, "log"):
                self.refused("both write", POISSON, "-o", first, "--history", second, pass_fds=[log.fileno()])

    def test_a_log_behind_a_descriptor_is_added_to(self):
        for option, start in ("--history", "iteration"), ("-o", "%%MatrixMarket"):
            (self.folder / "log").write_text("precious\n")
            with self.subTest(option), open(self.folder / "log", "a") as log:
                self.solve(POISSON, option, "/dev/stderr", stderr=log)
                self.assertRegex(self.text_of("log"), f"^precious\n{start}")

    def test_links_and_modes_survive(self):
        private = self.folder / "private.csv"
        private.write_text("old")
        private.chmod(0o640)
        (self.folder / "h.csv").symlink_to(private.name)
        self.solve(POISSON, "--history", "h.csv", "--plot", "p.svg", umask=0o022)
        self.assertTrue(private.read_text().startswith("iteration"))
        self.assertEqual(private.stat().st_mode & 0o777, 0o640)
        self.assertEqual((self.folder / "p.svg").stat().st_mode & 0o777, 0o644)


class Interrupts(ProgramTest):
    def interrupt(self, *words, signals=(signal.SIGINT,)):
        with Terminal(self.folder, [*words, "--json"]) as terminal:
            terminal.wait_for("iteration")
            for number in signals:
                terminal.process.send_signal(number)
            status, piped = terminal.finish()
        self.assertEqual(status, 130)
        self.assertRegex(terminal.shown.decode(), r"\r[^\r]*iteration [\d,]+, residual \d\.\de.*\r\033\[K$")
        return strict_json(piped)

    def test_the_best_x_and_the_history_are_kept(self):
        report = self.interrupt(*ENDLESS, "-o", "x.mtx", "--history", "h.csv", signals=[signal.SIGTERM] * 2)
        self.assertEqual(report["reason"], "interrupted")
        self.assertEqual(len(self.read_history()), report["iterations"] + 1)
        again = self.report(*ENDLESS, "--x0", "x.mtx", "--maxiter", "0", "--method", "cg", status=1)
        self.assertTrue(math.isclose(again["relative_residual"], report["relative_residual"]))

    def test_later_columns_are_not_begun(self):
        b = self.write_vectors(*[[i % 7 for i in range(300 * 300)]] * 3)
        report = self.interrupt(ENDLESS[0], b, *ENDLESS[2:])
        self.assertEqual([column["reason"] for column in report["columns"]], ["interrupted"] * 3)
        self.assertEqual([column["iterations"] for column in report["columns"][1:]], [0, 0])

    def test_a_comparison_reports_what_it_has(self):
        self.assertEqual(len(self.interrupt("compare", *ENDLESS)["runs"]), 1)

    def test_a_blocked_read_ends_at_once(self):
        os.mkfifo(self.folder / "A.mtx")
        command = [PROGRAM, "A.mtx", "-o", "x.mtx", *ON_CPU]
        with subprocess.Popen(command, cwd=self.folder) as process, open(self.folder / "A.mtx", "w"):
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(PATIENCE), 130)
        self.assertEqual(self.snapshot(), {})
