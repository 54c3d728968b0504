"""--coordinates, --near-null and --constraints: their files, their refusals and their warnings."""

from support import ON_CPU, POISSON, ProgramTest

ROWS = 144


class Hints(ProgramTest):
    def nodes(self, count, dimensions=2):
        return self.write_vectors(*[[0.5 * i + d for i in range(count)] for d in range(dimensions)], name="nodes.mtx")

    def test_coordinates_come_in_any_table(self):
        (self.folder / "nodes.txt").write_text("".join(f"{i / 2} {i % 5} 0\n" for i in range(48)))
        (self.folder / "nodes.csv").write_text(",x,y\n" + "".join(f"{i},{i / 2},{i % 5}.5\n" for i in range(72)))
        for name, block_size in (self.nodes(ROWS), "1"), ("nodes.txt", "3"), ("nodes.csv", "2"):
            with self.subTest(name):
                done = self.solve(POISSON, "--precond", "amg", "--coordinates", name, "--block-size", block_size)
                self.assertNotIn("coordinates", done.stderr)

    def test_coordinates_of_the_wrong_shape(self):
        for shape, message in ((72, 4), "2 or 3 columns$"), ((2, 72), "transpose"), ((50, 2), "no multiple"):
            with self.subTest(shape):
                self.refused(message, POISSON, *ON_CPU, "--coordinates", self.nodes(*shape))
        self.refused("have 2 unknowns each", POISSON, *ON_CPU, "--coordinates", self.nodes(72), "--block-size", "3")

    def test_near_null_vectors_of_the_wrong_shape(self):
        for rows, columns, message in (ROWS, 13, "from 1 to 12"), (3, ROWS, "transpose"), (7, 1, "144 rows"):
            name = self.write_vectors(*[[1] * rows] * columns, name="modes.mtx")
            self.refused(message, POISSON, *ON_CPU, "--near-null", name)

    def test_constraints_are_one_column_of_marks(self):
        self.refused("entry 3 is 2", POISSON, *ON_CPU, "--constraints", self.write_vectors(range(ROWS)))
        self.refused("2 columns", POISSON, *ON_CPU, "--constraints", self.write_vectors([0] * ROWS, [1] * ROWS))

    def test_unused_hints_are_named(self):
        hints = "--coordinates", self.nodes(72), "--near-null", "ones", "--constraints", "ones"
        for command in "solve", "compare":
            warned = self.solve(command, POISSON, "--precond", "jacobi", *hints).stderr
            for what in "these coordinates", "near-null vectors", "the constraints":
                self.assertIn(f"jacobi doesn't use {what}", warned)

    def test_no_output_overwrites_a_hint(self):
        name = self.nodes(72)
        for option in "--coordinates", "--near-null", "--constraints":
            self.refused("would overwrite", POISSON, option, name, "-o", name)
