"""Options, help, completion, and the refusals that the command line itself makes."""

import os
import shutil
import subprocess
import unittest

from support import ON_CPU, POISSON, PROGRAM, ROOT, ProgramTest, tridiagonal

MISTAKES = [
    ("Did you mean '--tol'", POISSON, "--tolerance", "1"),
    ("Did you mean '--tol'", POISSON, "--rtol=1e-3"),
    ("Did you mean '--maxiter'", POISSON, "--max-iter", "3"),
    ("Did you mean '--method'", POISSON, "--mehtod", "cg"),
    ("Did you mean '--precond'", POISSON, "--precon", "ilu"),
    ("Did you mean '--output'", POISSON, "-output", "x.mtx"),
    ("Did you mean '--tol'", POISSON, "-tol", "1e-3"),
    ("unknown option '--zzzzzz'.*--help", POISSON, "--zzzzzz"),
    ("Did you mean 'bicgstab'", POISSON, "--method", "BiCGStab"),
    ("Did you mean 'jacobi'", POISSON, "--precond", "jacoby"),
    ("Did you mean 'gpu'", POISSON, "--device", "GPU"),
    ("choices are double, single, mixed", POISSON, "--precision", "half"),
    ("Did you mean 'info'", "inof", POISSON),
    ("Did you mean 'poisson2d'", "gen", "poison2d", "4", "-o", "A.mtx"),
    ("gen needs -o", "gen", "poisson2d", "4"),
    ("--tol takes a number.*'-1'", POISSON, "--tol", "-1"),
    ("--tol takes a number", POISSON, "--tol", "nan"),
    ("--tol takes a number", POISSON, "--tol", "1e-8x"),
    ("--tol takes a number", POISSON, "--tol="),
    ("--maxiter takes a whole number", POISSON, "--maxiter", "2.5"),
    ("--maxiter takes a whole number", POISSON, "--maxiter", "1e30"),
    ("from 0 to 3", POISSON, "--ilu-effort", "4"),
    ("gpu:N", POISSON, "--device", "gpu:x"),
    ("--tol needs a value", POISSON, "--tol"),
    ("--output needs a value", POISSON, "-o", "--json"),
    ("needs a file name", POISSON, "-o", ""),
    ("--json takes no value", POISSON, "--json=yes"),
    ("should end in .svg", POISSON, "--plot", "curve.png"),
    ("'cgsolve compare' takes a list", POISSON, "--method", "cg,gmres"),
    ("--tol doesn't apply to 'info'", "info", POISSON, "--tol", "1"),
    ("'x.mtx' is one argument too many", POISSON, "ones", "x.mtx"),
    ("no matrix was given",),
    ("standard input can't be both", "-", "-"),
    ("both write to standard output", POISSON, "--json", "-o", "-"),
]


class Options(ProgramTest):
    def test_mistakes_are_named(self):
        for pattern, *words in MISTAKES:
            with self.subTest(words):
                self.refused(pattern, *words)

    def test_gnu_habits(self):
        self.write_matrix(tridiagonal(4), name="-A.mtx")
        self.call("--tol=0.5", "-qox.mtx", "--device=cpu", "--maxiter", "1e3", "--", "-A.mtx")
        self.assertEqual(len(self.read_vectors()[0]), 4)
        self.assertEqual(self.report("--tol", "1", "solve", POISSON, "--tol", "1e-3")["tol"], 1e-3)

    def test_plot_leaves_an_operand_alone(self):
        self.assertEqual(self.report(POISSON, "--plot", "ones")["b"], "ones")

    def test_version(self):
        self.assertRegex(self.call("--version").stdout, r"^cgsolve \d+\.\d+\.\d+\n$")

    def test_help_fits_its_command_and_the_screen(self):
        self.assertIn("poisson2d", self.call("gen", "--help").stdout)
        self.assertNotIn("--tol", self.call("help", "info").stdout)
        for command in [], ["compare"], ["spmv"], ["info"]:
            self.assertLessEqual(max(map(len, self.call(*command, "--help").stdout.splitlines())), 80)


class Systems(ProgramTest):
    def test_a_rectangular_matrix_is_refused(self):
        self.write_matrix(tridiagonal(3), shape=(3, 4))
        self.refused("A.mtx: .*3 x 4.*square", "A.mtx", "-o", "x.mtx", *ON_CPU)

    def test_swapped_operands_are_named(self):
        self.write_matrix(tridiagonal(4))
        (self.folder / "b.txt").write_text("1.5\n2.5\n3.5\n4.5\n")
        for b in self.write_vectors([1, 2, 3, 4]), "b.txt", "ones":
            with self.subTest(b):
                self.refused("swapped", b, "A.mtx", *ON_CPU)

    def test_a_damaged_matrix_is_not_taken_for_a_swap(self):
        self.write_matrix(tridiagonal(4))
        (self.folder / "bad.mtx").write_text(self.text_of("A.mtx").replace("2.5", "oops"))
        self.refused("bad.mtx.*oops", "bad.mtx", "A.mtx", *ON_CPU)

    def test_the_matrix_is_not_taken_as_b(self):
        self.refused("same file", self.write_matrix(tridiagonal(4)), "A.mtx", *ON_CPU)

    def test_one_triangle_is_solved_with_a_warning(self):
        for entries in tridiagonal(5, above=0), tridiagonal(5, below=0):
            self.assertRegex(self.solve(self.write_matrix(entries)).stderr, "warning: A.mtx: only one triangle")
        for entries in tridiagonal(5), tridiagonal(5, below=0, above=0):
            self.assertEqual(self.solve(self.write_matrix(entries)).stderr, "")

    def test_stored_zeros_belong_to_no_triangle(self):
        diagonal = [(0, 0, 2.0), (1, 1, 2.0)]
        self.assertEqual(self.solve(self.write_matrix([*diagonal, (1, 0, 0.0)])).stderr, "")
        self.assertIn("one triangle", self.solve(self.write_matrix([*diagonal, (1, 0, 1.0), (0, 1, 0.0)])).stderr)

    def test_cg_on_one_triangle_says_both_things_at_once(self):
        self.write_matrix(tridiagonal(5, above=0))
        self.refused("A.mtx: .*symmetric.*one triangle", "A.mtx", "--method", "cg", "-o", "x.mtx", *ON_CPU)

    def test_a_refused_column_is_named_and_nothing_is_written(self):
        self.write_matrix([(0, 0, 1.0), (2, 2, 1.0)])
        self.write_vectors([1, 0, 1], [1, 1, 1])
        self.refused("column 2 of b.*row 2", "A.mtx", "b.mtx", "-o", "x.mtx", "--history", "h.csv", *ON_CPU)

    def test_a_first_guess_must_fit(self):
        self.write_vectors([1] * 4, [2] * 4, name="x0.mtx")
        self.refused("x0.mtx: .*2 columns", self.write_matrix(tridiagonal(4)), "--x0", "x0.mtx", *ON_CPU)


@unittest.skipUnless(shutil.which("bash"), "needs bash")
class Completion(ProgramTest):
    def complete(self, *words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _cgsolve; echo "${COMPREPLY[@]}"'
        command = ["bash", "-c", script, os.fspath(ROOT / "cli/cgsolve.bash"), PROGRAM, *words]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True).stdout.split()

    def test_commands_options_and_values(self):
        self.assertEqual(self.complete("comp"), ["compare"])
        self.assertEqual(self.complete("A.mtx", "--pre"), ["--precond", "--precision"])
        self.assertEqual(self.complete("info", "--t"), ["--threads"])
        self.assertEqual(self.complete("--precond", "b"), ["block-jacobi"])
        self.assertEqual(self.complete("--resident", "=", "o"), ["off"])
        self.assertEqual(self.complete("info", "--storage", ""), ["auto", "full"])
        self.assertEqual(self.complete("spmv", "--reorder", ""), ["auto", "off"])
        self.assertEqual(self.complete("compare", "--method", "cg,g"), ["cg,gmres"])
        self.assertEqual(self.complete("gen", "poisson"), ["poisson2d", "poisson3d"])
