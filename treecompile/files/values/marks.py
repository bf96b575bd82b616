"""The words that stand for a missing number. Generated code lists them too."""

MISSING_MARKS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "none", "nil", "missing", "<na>", "\\n", "(null)"}
    | {"?", "-", "--", "–", "—", ".", "#n/a", "#na", "#null!"}
)
