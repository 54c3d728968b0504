"""Every parallel region asks runtime/threads.h for its threads."""

import re
import unittest

from test_includes import LAYERS, ROOT, sources


def unguarded(text):
    regions = re.findall(r"omp parallel.*", re.sub(r'\\\n|"\s*\\\n\s*"', "", text))
    return [region for region in regions if not re.search(r"num_threads\(\s*(threads|team)_granted\(", region)]


class Regions(unittest.TestCase):
    def test_the_rule_refuses_what_it_should(self):
        self.assertTrue(unguarded("#pragma omp parallel for num_threads(threads)"))
        self.assertFalse(unguarded("#pragma omp parallel for \\\n num_threads(threads_granted(threads, rows))"))

    def test_no_region_starts_threads_by_itself(self):
        paths = [path for folder in LAYERS for path in sources(folder) if path != ROOT / "runtime/threads.c"]
        self.assertEqual([(path, region) for path in paths for region in unguarded(path.read_text())], [])
