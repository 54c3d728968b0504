"""The library's texts name the command's flags. This puts Python's arguments in their place."""

import re
from collections.abc import Collection, Mapping

ARGUMENTS = re.compile(
    "atol|blas|block_size|constraints|coordinates|device|format|ilu_effort|maxiter|method|near_null|precision|precond|"
    "profile|reorder|resident|restart|sigma|spmv|storage|threads|tol|transport|true_every|x0"
)
WORD = r"[a-z][a-z0-9-]*"
FLAG = re.compile(rf"(?<![^\s(])--({WORD})(?![\w/]|\.\w)(?: ({WORD})(?: or ({WORD}))?)?")


def in_python_terms(words: str, choices: Mapping[str, Collection[str]]) -> str:
    """`--method cg or gmres` becomes `method="cg" or "gmres"`, and a flag without a choice its argument's name."""

    def reword(found: re.Match[str]) -> str:
        name, known = found[1].replace("-", "_"), choices.get(found[1], ())
        if not ARGUMENTS.fullmatch(name):
            return found[0]
        if found[2] not in known:
            return f"`{name}`{words[found.end(1) : found.end()]}"
        if found[3] in known:
            return f'{name}="{found[2]}" or "{found[3]}"'
        comma = "," if words.startswith(" --", found.end(2)) else ""
        return f'{name}="{found[2]}"{comma}{words[found.end(2) : found.end()]}'

    return FLAG.sub(reword, words) if "--" in words else words
