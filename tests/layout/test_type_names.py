"""No two types of the library and the command share a name."""

import re
import unittest
from collections import defaultdict

from test_includes import LAYERS, ROOT, sources

# Each engine or precision defines these for itself, and the methods are written in them.
ONE_FOR_EACH_ENGINE = {"Real", "Pack", "PackSum", "Coefficient", "Row"}

NOT_CODE = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'""", re.DOTALL)
TAG = re.compile(r"\b(?:struct|class|union|enum)\s+(?:\w+\([^()]*\)\s+)?(\w+)\s*(?::[^{};()]*)?\{")
ALIAS = re.compile(r"\busing\s+(\w+)\s*=")
BRACES = re.compile(r"\{[^{}]*\}")
TYPEDEF = re.compile(r"\btypedef\b([^;]*);")
DECLARED = re.compile(r"(\w+)\s*(?:\)|\((?!\s*\*)|\[|$)")


def defined_types(source):
    """The structs, classes, unions and enums with a body, and the aliases and typedefs at file scope."""
    code = NOT_CODE.sub(" ", source).replace("extern   {", "")
    code = re.sub(r"\bnamespace\s*\w*\s*\{", "", code)
    names = set(TAG.findall(code))
    while BRACES.search(code):
        code = BRACES.sub(" @ ", code)
    names.update(ALIAS.findall(code))
    for declaration in TYPEDEF.findall(code):
        if not re.fullmatch(r"\s*(?:struct|union)\s+(\w+)\s+\1\s*", declaration):  # that only announces one
            names.add(DECLARED.search(declaration.partition("__attribute__")[0].strip())[1])
    return names


class TypeNames(unittest.TestCase):
    def test_the_rule_finds_each_kind_of_definition(self):
        source = """
            extern "C" {
            typedef struct { struct { int a; } inner; } Plain; // typedef int Commented;
            typedef struct Announced Announced;
            typedef enum { ONE } Choice;
            typedef bool Function(int size);
            typedef int (*Pointer)(void *data);
            typedef char Array[4];
            typedef float Lanes __attribute__((vector_size(32)));
            }
            template <class T> struct alignas(16) Tagged : Base { using Member = T; };
            using Alias = float;
            struct Elsewhere variable = {0};
        """
        expected = {"Plain", "Choice", "Function", "Pointer", "Array", "Lanes", "Tagged", "Alias"}
        self.assertEqual(defined_types(source), expected)

    def test_no_two_types_share_a_name(self):
        files = defaultdict(list)
        for folder in LAYERS:
            for path in sorted(sources(folder)):
                for name in defined_types(path.read_text()) - ONE_FOR_EACH_ENGINE:
                    files[name].append(str(path.relative_to(ROOT)))
        self.assertEqual(files["Csr"], ["matrices/csr.h"])
        shared = [f"{name}: {', '.join(paths)}" for name, paths in sorted(files.items()) if len(paths) > 1]
        self.assertEqual(len(shared), 0, "\n" + "\n".join(shared))
