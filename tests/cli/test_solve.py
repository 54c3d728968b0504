"""What a solve reports must be true of the x that it writes."""

import gzip
import itertools
import math
import re

from support import POISSON, ProgramTest, relative_residual, skew, strict_json, tridiagonal

ONE_ATTEMPT = ("--method", "cg", "--precond", "jacobi")


class Solve(ProgramTest):
    def setUp(self):
        super().setUp()
        self.entries = tridiagonal(60)
        self.b = [math.sin(i * i) for i in range(60)]
        self.system = self.write_matrix(self.entries), self.write_vectors(self.b)

    def assert_residual_is_true(self, report, b, column=0):
        actual = relative_residual(self.entries, self.read_vectors()[column], b)
        self.assertAlmostEqual(report["relative_residual"], actual, delta=1e-4 * actual + 1e-15)

    def test_a_converged_solve(self):
        report = self.report(*self.system, "-o", "x.mtx")
        self.assert_residual_is_true(report, self.b)
        self.assertLessEqual(report["relative_residual"], 1e-8)
        expected = {"converged": True, "reason": "converged", "method": "cg", "precond": "jacobi", "device": "cpu"}
        expected |= {"rows": 60, "nnz": 178, "x_error": None, "shortcut": None, "warnings": []}
        self.assertEqual({key: report[key] for key in expected}, expected)
        seconds = report["seconds"]
        self.assertLessEqual(seconds["read"] + seconds["convert"] + seconds["solve"], seconds["total"])

    def test_a_stopped_solve_still_writes_everything(self):
        outputs = "-o", "x.mtx", "--history", "h.csv", "--plot", "p.svg", "--report", "r.html"
        report = self.report(*self.system, *ONE_ATTEMPT, "--maxiter", "3", *outputs, status=1)
        self.assertEqual((report["converged"], report["reason"], report["iterations"]), (False, "max_iterations", 3))
        self.assert_residual_is_true(report, self.b)
        self.assertTrue(report["advice"])
        self.assertLessEqual(set(outputs[1::2]), set(self.snapshot()))

    def test_the_summary_agrees_with_the_json(self):
        report, text = self.report(*self.system), self.solve(*self.system).stdout
        self.assertIn("A.mtx: 60 x 60, 178 nonzeros", text)
        self.assertIn(f"converged in {report['iterations']} iterations", text)
        self.assertIn(f"{report['relative_residual']:.2e}", text)

    def test_quiet_speaks_only_of_failure(self):
        done = self.solve(*self.system, "-q")
        self.assertEqual(done.stdout + done.stderr, "")
        done = self.solve(*self.system, *ONE_ATTEMPT, "-q", "--maxiter", "1", status=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("max_iterations", done.stderr)

    def test_verbose_describes_the_preconditioner(self):
        words = "gen:poisson2d:40", "--precond", "amg"
        lines = self.report(*words)["attempts"][0]["precond_description"].splitlines()
        self.assertIn(lines[0], self.solve(*words, "-v").stdout)
        self.assertNotIn(lines[0], self.solve(*words).stdout)

    def test_without_b_the_error_of_x_is_given(self):
        report = self.report("A.mtx", "--tol", "1e-3", "-o", "x.mtx")
        self.assertEqual(report["x_error"], max(abs(value - 1) for value in self.read_vectors()[0]))
        self.assertRegex(self.solve("A.mtx").stdout, r"(?s)b = A\*1.*Error of x")

    def test_rows_that_sum_to_zero_are_no_triumph(self):
        self.write_matrix([(0, 0, 1.0), (0, 1, -1.0), (1, 0, -1.0), (1, 1, 1.0)])
        report = self.report("A.mtx", "--history", "h.csv", "--plot", "p.svg")
        self.assertIn("sums to zero", report["warnings"][0])
        self.assertEqual((report["x_error"], self.read_history()[0]["relative_residual"]), (None, "0"))

    def test_a_row_sum_that_overflows_is_not_blamed_on_b(self):
        self.write_matrix([(0, 0, 1.0), (1, 0, 1e308), (1, 1, 1e308)])
        self.refused("A.mtx: the sum of row 2 overflows", "A.mtx")

    def test_a_solution_resumes_in_place(self):
        self.solve(*self.system, "-o", "x.mtx")
        first = self.text_of("x.mtx")
        self.assertEqual(self.report(*self.system, "--x0", "x.mtx", "-o", "x.mtx")["iterations"], 0)
        self.assertEqual(self.text_of("x.mtx"), first)

    def test_standard_streams(self):
        self.solve(*self.system, "-o", "x.mtx")
        done = self.solve("-", "b.mtx", "-o", "-", input=self.text_of("A.mtx"))
        self.assertEqual(done.stdout, self.text_of("x.mtx"))
        self.assertIn("standard input: 60 x 60", done.stderr)

    def test_json_stays_alone_beside_a_plot(self):
        done = self.solve(*self.system, "--json", "--plot", "-v")
        self.assertTrue(strict_json(done.stdout)["converged"])
        self.assertIn("Relative residual", done.stderr)

    def test_history(self):
        report = self.report(*self.system, "--history", "h.csv", "--true-every", "5")
        rows = self.read_history()
        self.assertEqual([int(row["iteration"]) for row in rows], list(range(report["iterations"] + 1)))
        self.assertAlmostEqual(float(rows[0]["residual"]), math.hypot(*self.b))
        self.assertAlmostEqual(float(rows[0]["relative_residual"]), 1)
        self.assertAlmostEqual(float(rows[-1]["true_relative_residual"]) / report["relative_residual"], 1)
        self.assertEqual([bool(row["true_relative_residual"]) for row in rows[1:11]], 2 * ([False] * 4 + [True]))

    def test_an_output_named_gz_is_compressed(self):
        report = self.report(*self.system, "--history", "h.csv.gz", "--report", "r.html.gz")
        history, page = (gzip.decompress((self.folder / name).read_bytes()) for name in ("h.csv.gz", "r.html.gz"))
        self.assertEqual(len(history.splitlines()), report["iterations"] + 2)
        self.assertTrue(page.rstrip().endswith(b"</html>"))

    def test_a_graph_with_a_lone_node_starts_with_cg(self):
        self.write_matrix([entry for entry in tridiagonal(6) if 2 not in entry[:2]])
        report = self.report("A.mtx")
        self.assertEqual((report["method"], len(report["attempts"])), ("cg", 1))

    def test_several_columns(self):
        columns = [0.0] * 60, self.b, [1.0] + [0.0] * 59
        report = self.report("A.mtx", self.write_vectors(*columns), "-o", "x.mtx", "--history", "h.csv")
        for column in 1, 2:
            self.assert_residual_is_true(report["columns"][column], columns[column], column)
        for key in "iterations", "relative_residual":
            self.assertEqual(report[key], max(column[key] for column in report["columns"]))
        lengths = [len(list(rows)) for _, rows in itertools.groupby(self.read_history(), lambda row: row["column"])]
        self.assertEqual(lengths, [column["iterations"] + 1 for column in report["columns"]])

    def test_columns_advance_together(self):
        columns = [[(i * c) % 7 for i in range(20**3)] for c in range(1, 5)]
        words = "gen:box3d:20", self.write_vectors(*columns), *ONE_ATTEMPT, "--device", "cpu", "--profile"
        self.assertIn(", 4 columns at once", self.solve(*words).stdout)
        report = self.report(*words)
        self.assertEqual([column["attempts"][0]["width"] for column in report["columns"]], [4] * 4)
        self.assertLess(report["profile_calls"]["spmv"], 2 * report["iterations"])

    def test_a_rectangular_matrix_is_sent_to_least_squares(self):
        for shape, equations in ((5, 2), "A'A x = A'b"), ((2, 5), "AA'y = b"):
            name = self.write_matrix([(0, 0, 3.0), (1, 1, 4.0)], shape=shape)
            self.refused(f"least squares solution, solve {equations}.*lsqr", name)

    def test_one_stopped_column_fails_the_solve(self):
        self.write_vectors([0] * 60, self.b, [0] * 60)
        report = self.report(*self.system, *ONE_ATTEMPT, "--maxiter", "2", status=1)
        self.assertEqual([column["converged"] for column in report["columns"]], [True, False, True])
        self.assertEqual(report["reason"], "max_iterations")

    def test_counts_are_grouped_for_people_only(self):
        words = "gen:poisson2d:32", "random", "--tol", "0", "--maxiter", "0", "--method", "cg", "--precond", "none"
        self.assertIn("1,024 x 1,024, 4,992 nonzeros", self.solve(*words, status=1).stdout)
        self.assertIn('"nnz": 4992', self.solve(*words, "--json", status=1).stdout)
        self.assertIn("961 x 961, 4,681 nonzeros", self.call("info", "gen:poisson2d:31").stdout)

    def test_every_attempt_is_shown_and_the_last_line_skips_them(self):
        self.write_matrix(skew(60))
        report = self.report(*self.system, "--history", "h.csv", "--plot", "p.svg")
        text = self.solve(*self.system).stdout
        self.assertGreater(len(report["attempts"]), 1)
        self.assertEqual(self.read_history()[-1]["attempt"], str(len(report["attempts"])))
        for attempt in report["attempts"]:
            name = rf"{attempt['method']}\S* \+ {attempt['precond']}"
            self.assertRegex(text, rf"{name}.* {attempt['reason']}")
            self.assertRegex(self.text_of("p.svg"), name)
        flags = re.search("--method.*", text.splitlines()[-1]).group()
        self.assertEqual(flags, report["shortcut"])
        self.assertEqual(len(self.report(*self.system, *flags.split())["attempts"]), 1)

    def test_profile(self):
        self.assertNotIn("profile", self.report(POISSON))
        report = self.report(POISSON, "--profile")
        self.assertGreaterEqual(report["profile_calls"]["spmv"], report["iterations"])
        self.assertGreater(report["profile"]["spmv"], 0)
        self.assertRegex(self.solve(POISSON, "--profile").stdout, r"(?s)% in SpMV.*GB/s.*Waiting.*Overhead")

    def test_the_condition_estimate(self):
        exact = 1 / math.tan(math.pi / (2 * 13)) ** 2
        self.assertAlmostEqual(self.report(POISSON, "random")["condition"] / exact, 1, delta=0.05)
        self.assertIsNone(self.report(POISSON, "--method", "bicgstab")["condition"])
