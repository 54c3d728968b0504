"""spmv, info, gen and compare."""

import math

from support import ON_CPU, POISSON, ProgramTest, skew, strict_json, tridiagonal


class Spmv(ProgramTest):
    def test_a_rectangular_matrix(self):
        self.write_matrix(tridiagonal(50), shape=(50, 70))
        report = self.report("spmv", "A.mtx", "--sigma", "8", "--precision", "single")
        self.assertEqual([report[key] for key in ("rows", "nnz", "sigma", "check")], [50, 148, 8, "pass"])
        self.assertIsNone(report["seconds"]["cusparse"])

    def test_the_text_has_the_classic_figures(self):
        text = self.solve("spmv", POISSON).stdout
        self.assertRegex(text, "(?s)double.*omega.*sigma.*allocation.*tile_ptr.*tile_desc.*transpose")
        self.assertRegex(text, "(?s)GB/s.*GFlop/s.*one CPU core.*CSR5.*pass")

    def test_the_stages_add_up_to_the_conversion(self):
        report = self.report("spmv", POISSON)
        self.assertAlmostEqual(sum(report["convert_seconds"].values()) / report["seconds"]["convert"], 1)


class Holding(ProgramTest):
    def test_every_command_says_the_same(self):
        for flags in (), ("--reorder", "off", "--storage", "full"):
            solve, spmv, info = (self.report(command, POISSON, *flags) for command in ("solve", "spmv", "info"))
            run = self.report("compare", POISSON, *flags)["runs"][0]
            for report in solve, spmv, info, run:
                self.assertEqual(report["held"], solve["held"])
                self.assertEqual((report["reorder"], report["storage"]), flags[1::2] or ("auto", "auto"))
        for words in ("-v",), ("spmv",), ("info",):
            self.assertRegex(self.solve(*words, POISSON, "--reorder", "off").stdout, "Tiles +omega.*numbered as given")

    def test_info_leaves_out_what_no_solve_could_hold(self):
        self.assertIsNone(self.report("info", self.write_matrix(tridiagonal(5), shape=(5, 7)))["held"])


class Info(ProgramTest):
    def info(self, name):
        return strict_json(self.call("info", name, "--json").stdout)

    def test_a_rectangular_matrix(self):
        report = self.info(self.write_matrix([(0, 0, 3.0), (0, 4, -4.0)], shape=(2, 5)))
        expected = {"rows": 2, "columns": 5, "nnz": 2, "frobenius_norm": 5, "symmetric": False, "empty_rows": 1}
        self.assertEqual({key: report[key] for key in expected}, expected)
        self.assertIn("not square", self.call("info", "A.mtx").stdout)

    def test_row_lengths_are_counted(self):
        text = self.call("info", POISSON).stdout
        self.assertRegex(text, r"\n +3 +4 .*\n +4 +40 .*\n +5 +100 ")
        arrow = [(0, j, 1.0) for j in range(1, 100)] + [(i, i, 1.0) for i in range(100)]
        self.assertRegex(self.call("info", self.write_matrix(arrow)).stdout, r"\n +1 +99 .*\n +100 +1\n")

    def test_the_suggestion_suits_the_matrix_and_works(self):
        mixed_signs = [(i, j, -value if i == j and i % 2 else value) for i, j, value in tridiagonal(20)]
        kinds = {"cg": tridiagonal(20), "bicgstab": tridiagonal(20, above=-0.5), "minres": mixed_signs}
        for method, entries in {**kinds, "gmres": skew(20)}.items():
            with self.subTest(method):
                flags = self.info(self.write_matrix(entries))["suggestion"].split()
                self.assertEqual(self.report("A.mtx", *flags)["method"], method)


class Gen(ProgramTest):
    def test_the_files_are_the_generated_system(self):
        self.call("gen", "convdiff3d", "4", "-o", "A.mtx", "--rhs", "b.mtx")
        self.solve("A.mtx", "b.mtx", "-o", "x.mtx")
        self.solve("gen:convdiff3d:4", "-o", "direct.mtx")
        self.assertEqual(self.read_vectors(), self.read_vectors("direct.mtx"))
        self.assertLess(math.dist(self.read_vectors()[0], [1] * 64), 1e-5)

    def test_standard_output_holds_only_the_matrix(self):
        self.call("gen", "poisson2d", "3", "-o", "A.mtx")
        self.assertEqual(self.call("gen", "poisson2d", "3", "-o", "-").stdout, self.text_of("A.mtx"))

    def test_a_bad_size_is_refused(self):
        self.refused("SIZE.*whole number", "gen", "poisson2d", "ten", "-o", "A.mtx")


class Compare(ProgramTest):
    def test_every_combination_runs_and_is_ranked(self):
        lists = "--method", "cg,bicgstab,cg", "--precond", "none,jacobi", "--precision", "double,mixed"
        runs = self.report("compare", "gen:grid2d:8", "random", *lists, "-o", "x.mtx", "--history", "h.csv")["runs"]
        self.assertEqual(len({(run["method"], run["precond"], run["precision"]) for run in runs}), 8)
        self.assertEqual(len(runs), 8)
        times = [run["seconds"]["setup"] + run["seconds"]["solve"] for run in runs]
        self.assertEqual(times, sorted(times))
        self.assertTrue(all(0 < run["spmv_share"] < 1 for run in runs))
        self.assertEqual({row["run"] for row in self.read_history()}, {run["label"] for run in runs})
        alone = self.report("gen:grid2d:8", "random", *runs[0]["flags"].split(), "-o", "alone.mtx")
        self.assertEqual(alone["iterations"], runs[0]["iterations"])
        self.assertEqual(self.text_of("alone.mtx"), self.text_of("x.mtx"))

    def test_what_stops_or_is_refused_ranks_last(self):
        words = "compare", "gen:convdiff3d:6", "--method", "cg,bicgstab", "--precond", "none,ilu", "--maxiter", "8"
        runs = self.report(*words)["runs"]
        self.assertEqual([run.get("reason") for run in runs], ["converged", "max_iterations", None, None])
        self.assertIn("symmetric", runs[-1]["error"])
        self.assertRegex(self.solve(*words).stdout, r"(?s)Not run.*Fastest +--method bicgstab --precond ilu\n$")

    def test_the_default_methods_suit_the_matrix(self):
        for matrix, methods in (POISSON, {"cg", "bicgstab"}), ("gen:convdiff3d:4", {"bicgstab", "gmres"}):
            self.assertEqual({run["method"] for run in self.report("compare", matrix)["runs"]}, methods)

    def test_exit_statuses(self):
        self.solve("compare", POISSON, "--precond", "none", "--maxiter", "1", status=1)
        self.refused("symmetric", "compare", "gen:convdiff3d:4", "--method", "cg", *ON_CPU)
