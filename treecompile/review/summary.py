"""What `train` says when it is done."""

from collections.abc import Sequence

from treecompile.model.model import Model
from treecompile.model.words import plain
from treecompile.notices import counted

_MOST_LISTED = 12


def summary(model: Model, base: Model | None, written: Sequence[object]) -> str:
    counts, training = model.trees[0].counts()[0], model.training
    rows = sum(counts)
    commonest = plain(model.classes[counts.index(max(counts))])
    guess = f"always guessing {commonest} gets {max(counts) / rows:.1%}"
    measured = (
        "not measured" if training.accuracy is None else f"{training.accuracy:.1%} cross-validated"
    )
    facts = {
        "Target": f"{plain(model.target)} ({counted(len(model.classes), 'class', 'classes')})",
        "Rows": f"{rows:,}",
        "Used": _some([plain(column.name) for column in model.columns]) or "no column",
        "Not needed": _some([plain(name) for name in training.unused]),
        "Left out": _some([f"{plain(name)} ({why})" for name, why in training.left_out.items()]),
        "Leaves": f"{model.n_leaves:,}",
        "Accuracy": f"{measured}; {guess}",
        "Changes": _changes(base, model) if base else "",
        "Note": _note(model),
        "Wrote": ", ".join(map(str, written)),
    }
    return "\n".join(f"{name:11} {text}" for name, text in facts.items() if text)


def _some(words: Sequence[str]) -> str:
    more = f" and {len(words) - _MOST_LISTED:,} more" * (len(words) > _MOST_LISTED)
    return ", ".join(words[:_MOST_LISTED]) + more


def _changes(base: Model, model: Model) -> str:
    was, now = ({leaf.rule or 0 for leaf in each.trees[0].leaves()} for each in (base, model))
    parts = [f"kept {len(was & now):,} of {counted(len(was), 'rule')}"]
    for verb, rules in (("dropped", was - now), ("added", now - was)):
        if rules:
            parts.append(f"{verb} {_some([str(rule) for rule in sorted(rules)])}")
    return "; ".join(parts) + ". `treecompile diff` shows the effect." * (was != now)


def _note(model: Model) -> str:
    labels = {leaf.label or 0 for leaf in model.trees[0].leaves()}
    if len(labels) > 1:
        return ""
    always = f"The tree only ever says {plain(model.classes[labels.pop()])}."
    if len(model.classes) == 1:
        return f"{always} The target has no other value; check --target."
    counts = model.trees[0].counts()[0]
    if min(counts) * 2 <= max(counts) and not model.training.balanced:
        return f"{always} To find the rarer classes, train with --balance."
    return f"{always} No split held up on held-out rows; --no-prune keeps them all the same."
