"""What has been released keeps working. Add to these lists, and never take from them."""

import re

from support import POISSON, ROOT, ProgramTest, strict_json, tridiagonal

SOLVE_OPTIONS = {
    "--format": ["auto"],
    "--tol": ["1e-6"],
    "--atol": ["1e-30"],
    "--maxiter": ["1000"],
    "--method": ["auto", "cg", "bicgstab", "gmres", "minres", "cocg"],
    "--precond": ["auto", "jacobi", "none", "block-jacobi", "ilu", "amg"],
    "--x0": ["ones"],
    "--restart": ["20"],
    "--block-size": ["2"],
    "--coordinates": ["nodes.mtx"],
    "--near-null": ["ones"],
    "--constraints": ["marks.mtx"],
    "--ilu-effort": ["0", "3"],
    "--device": ["cpu"],
    "--precision": ["double", "single", "mixed"],
    "--blas": ["fused"],
    "--spmv": ["csr5"],
    "--resident": ["auto", "off"],
    "--reorder": ["auto", "off"],
    "--storage": ["auto", "full"],
    "--sigma": ["8"],
    "--threads": ["2"],
    "--output": ["x.mtx"],
    "--history": ["h.csv"],
    "--true-every": ["5"],
    "--plot": ["p.svg"],
    "--report": ["r.html"],
}
SWITCHES = ["--plot", "--profile", "--json", "--quiet", "--verbose", "--help", "--version", "-q", "-v", "-h"]
SWITCHES += ["--keep-precond"]
GPU_VALUES = [("--device", "auto"), ("--device", "gpu"), ("--device", "gpu:0"), ("--blas", "cublas")]
GPU_VALUES += [("--spmv", "cusparse")]

EVERY = "version matrix rows nnz complex warnings "
DEVICE = "device device_name why_not_gpu threads peak_bandwidth "
SETTINGS = "blas spmv precision reorder storage tol atol "
STOP = "converged reason iterations relative_residual method precond engine "
COLUMN = STOP + "residual b_norm condition smallest_eigenvalue largest_eigenvalue advice attempts "
COLUMN += "settled_rows rest_relative_residual "
RUN = COLUMN + SETTINGS + "x_error shortcut device_bytes held seconds "
PARTS = "spmv dot update precond wait"
HELD = "omega sigma node_size one_triangle renumbered description"
KEYS = {
    "solve": EVERY + DEVICE + RUN + "b columns profile profile_calls profile_bytes profile_overhead profile_fusion",
    "solve.seconds": "read device convert setup startup solve write total",
    "solve.held": HELD,
    "solve.profile": PARTS,
    "solve.profile_calls": PARTS,
    "solve.profile_bytes": PARTS,
    "solve.columns": COLUMN,
    "solve.attempts": STOP + "overtaken precision restart ilu_effort restarts width precond_description seconds",
    "solve.attempts.seconds": "setup solve",
    "compare": EVERY + DEVICE + "b runs seconds",
    "compare.runs": RUN + "label flags error spmv_share",
    "compare.runs.seconds": "convert setup startup solve",
    "compare.runs.held": HELD,
    "compare.seconds": "read device total",
    "spmv": EVERY + DEVICE + "columns precision omega sigma layout check wrong_rows worst_error csr_bytes csr5_bytes "
    "reorder storage held seconds convert_seconds",
    "spmv.held": HELD,
    "spmv.seconds": "cpu convert csr5 cusparse",
    "spmv.convert_seconds": "renumber allocation tile_ptr tile_desc transpose",
    "info": EVERY + "columns format frobenius_norm largest_magnitude symmetric hermitian one_triangle "
    "positive_diagonals negative_diagonals zero_diagonals dominant_rows empty_rows shortest_row median_row longest_row "
    "bandwidth solve_bytes stored_right_hand_sides suggestion reorder storage held seconds",
    "info.held": HELD,
    "info.seconds": "read total",
    "gen": EVERY,
}


class Compatibility(ProgramTest):
    def test_every_option_and_value_solves(self):
        self.write_vectors(range(72), [1] * 72, name="nodes.mtx")
        self.write_vectors([0] * 143 + [1], name="marks.mtx")
        for option, values in SOLVE_OPTIONS.items():
            for value in values:
                with self.subTest(option=option, value=value):
                    self.solve(POISSON, "--tol", "1e-4", option, value)

    def test_schur_is_taken(self):
        self.solve(POISSON, "--precond", "schur", "--constraints", self.write_vectors([0] * 143 + [1]))

    def test_every_switch_is_taken(self):
        for switch in SWITCHES:
            with self.subTest(switch):
                self.solve(POISSON, switch)

    def test_values_that_need_a_gpu_are_known(self):
        for option, value in GPU_VALUES:
            with self.subTest(option=option, value=value):
                self.call(option, value, "--version")

    def test_json_keys(self):
        system = self.write_matrix(tridiagonal(5)), self.write_vectors([1] * 5, [2] * 5)
        reports = {
            "solve": self.report(*system, "--profile"),
            "compare": self.report("compare", POISSON, "--method", "cg", "--precond", "none"),
            "spmv": self.report("spmv", POISSON),
            "info": strict_json(self.call("info", POISSON, "--json").stdout),
            "gen": strict_json(self.call("gen", "poisson2d", "3", "-o", "G.mtx", "--json").stdout),
        }
        for path, keys in KEYS.items():
            found = reports
            for step in path.split("."):
                found = found[step][0] if isinstance(found[step], list) else found[step]
            with self.subTest(path):
                self.assertEqual(set(found), set(keys.split()))

    def test_history_header(self):
        self.solve(POISSON, "--history", "h.csv")
        header = self.text_of("h.csv").splitlines()[0]
        self.assertEqual(header, "iteration,residual,relative_residual,true_relative_residual,attempt,column")

    def test_exit_statuses(self):
        """130 is in test_safety."""
        self.solve(POISSON, status=0)
        self.solve(POISSON, "--maxiter", "1", "--method", "cg", "--precond", "none", status=1)
        self.solve("missing.mtx", status=2)
        self.solve(POISSON, "--history", "/dev/full", status=3)

    def test_every_option_is_pinned_and_documented(self):
        helped = self.call("--help").stdout + self.call("gen", "--help").stdout
        options = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", helped, re.MULTILINE))
        self.assertEqual(options, {word for word in [*SOLVE_OPTIONS, *SWITCHES, "--rhs"] if word[1] == "-"})
        for name in "docs/command-line.md", "cli/cgsolve.1":
            text = (ROOT / name).read_text(encoding="utf-8").replace("\\-", "-")
            with self.subTest(name):
                self.assertEqual(options - set(re.findall(r"--[\w-]+", text)), set())

    def test_every_json_key_is_documented(self):
        documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/output.md").read_text(encoding="utf-8")))
        self.assertEqual(set(" ".join(KEYS.values()).split()) - documented, set())
