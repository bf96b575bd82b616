"""Lays Python out as black does, by handing black only the statements that overflow."""

import re
from functools import lru_cache

WIDTH = 88

_ONES = str.maketrans("023456789", "1" * 9)
_DIGIT = re.compile("[0-9]")


def formatted(source: str) -> str:
    """`source` must have each statement on one line, and be in black's style but for wrapping."""
    lines, active = [], True
    for line in source.split("\n"):
        if line.startswith("# fmt: "):
            active = line == "# fmt: on"
        # A wide character takes two places.
        if active and len(line) > (WIDTH if line.isascii() else WIDTH // 2):
            lines += _wrapped(line)
        else:
            lines.append(line)
    return "\n".join(lines)


def noted(indent: str, statement: str, note: str) -> str:
    """The note beside the statement, or on a line of its own where black would wrap to fit it."""
    line = f"{indent}{statement}  # {note}"
    if not note:
        return indent + statement
    if len(line) + sum(not char.isascii() for char in line) <= WIDTH:
        return line
    if statement.endswith(":"):
        return f"{indent}{statement}\n{indent}    # {note}"
    return f"{indent}# {note}\n{indent}{statement}"


def _wrapped(line: str) -> list[str]:
    statement = line.lstrip()
    indent = line[: len(line) - len(statement)]
    if statement.startswith(("#", "else:")):
        return [line]
    # Layout depends on the number of digits and not on which they are, so few shapes reach black.
    digits = iter(_DIGIT.findall(statement))
    shape = _black(statement.translate(_ONES), WIDTH - len(indent))
    statement = _DIGIT.sub(lambda _: next(digits), shape)
    return [indent + part for part in statement.split("\n")]


@lru_cache(maxsize=4096)
def _black(statement: str, width: int) -> str:
    import black

    before = "if _:\n    pass\n" if statement.startswith("elif ") else ""
    after = "\n    pass\n" if statement.endswith(":") else "\n"
    text = black.format_str(before + statement + after, mode=black.Mode(line_length=width))
    return text.removeprefix(before).removesuffix(after)
