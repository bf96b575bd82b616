"""Scores, rates and amounts as people read them, and how sure they are."""

from math import floor, log10, sqrt

from treecompile.model.words import percent

SCORE_NAMES = {
    "auc": "AUC",
    "gini": "Gini",
    "ks": "KS",
    "log_loss": "log loss",
    "brier": "Brier score",
    "accuracy": "accuracy",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
}
_Z = 1.959964
"""Of a 95% interval."""

Interval = tuple[float, float]


def share_interval(share: float, rows: int) -> Interval:
    """Wilson's, which stays wide for a few rows that all agree."""
    pull = _Z**2 / rows
    middle = (share + pull / 2) / (1 + pull)
    half = sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return (middle - half if share > 0 else 0.0), (middle + half if share < 1 else 1.0)


def mean_interval(mean: float, spread: float, rows: int) -> Interval | None:
    """With the first term of Student's correction, which matters for few rows."""
    if rows < 3:
        return None
    half = (_Z + (_Z**3 + _Z) / 4 / (rows - 2)) * spread / sqrt(rows - 1)
    return mean - half, mean + half


def amount(number: float, scale: float | None = None) -> str:
    """To four digits of `scale`, by default its own size."""
    size = abs(scale or number)
    if not size or not 1e-4 <= max(size, abs(number)) < 1e15:
        return f"{number:.4g}"
    return f"{number:,.{min(max(3 - floor(log10(size)), 0), 12)}f}"


def figure(value: float | None, scale: float | None) -> str:
    """An amount on that `scale`, or without one a rate."""
    return "-" if value is None else percent(value) if scale is None else amount(value, scale)


def span(interval: Interval | None, scale: float | None) -> str:
    return " to ".join(figure(end, scale) for end in interval) if interval else "-"


def score_text(name: str, score: float | None) -> str:
    if score is None:
        return "-"
    if name in ("rmse", "mae"):
        return amount(score)
    return f"{score:.1%}" if name == "accuracy" else f"{score:.{4 if name == 'brier' else 3}f}"
