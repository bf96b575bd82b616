"""What `train` says when it is done."""

from collections.abc import Iterator, Sequence

from treecompile.model.model import Model
from treecompile.model.training import FEWEST_ROWS, Validation
from treecompile.model.words import listed, percent, plain
from treecompile.notices import counted

_MOST_LISTED = 12


def summary(model: Model, base: Model | None, written: Sequence[object]) -> str:
    training = model.training
    facts = [
        ("Target", f"{plain(model.target)} ({_task(model)})"),
        ("Rows", f"{sum(model.class_counts):,}"),
        ("Used", _some([plain(column.name) for column in model.columns]) or "no column"),
        ("Not needed", _some([plain(name) for name in training.unused])),
        ("Left out", _some([f"{plain(name)} ({why})" for name, why in training.left_out.items()])),
        ("Rules", f"{model.n_leaves:,} in {counted(len(model.trees), 'tree')}")
        if model.ensemble
        else ("Leaves", f"{model.n_leaves:,}"),
        *_scores(model, None if base else training.validation),
        ("Changes", _changes(base, model) if base else ""),
        *(("Note", note) for note in _notes(model, base)),
        ("Wrote", ", ".join(map(str, written))),
    ]
    return "\n".join(f"{name:11} {text}" for name, text in facts if text)


def _task(model: Model) -> str:
    if model.is_regression:
        return "a number, so a regression; --task classification overrides that"
    classes = counted(len(model.classes), "class", "classes")
    if model.event is None:
        return classes
    cut = "" if model.threshold is None else f"; given from a probability of {model.threshold:g}"
    event = f"{plain(model.classes[model.event])}, {percent(model.average or 0)}"
    return f"{classes}; the event is {event}{cut}"


def _scores(model: Model, validation: Validation | None) -> Iterator[tuple[str, str]]:
    if validation is None:
        yield "R²" if model.is_regression else "Accuracy", "not measured"
        return
    scores, constant = validation.scores, validation.constant
    how = "cross-validated"
    if validation.method == "time":
        how = f"on the latest {counted(validation.rows, 'row')}"
    if validation.group:
        how += f", holding out each {plain(validation.group)} whole"
    if model.is_regression:
        if "r2" in scores:
            yield "R²", f"{scores['r2']:.3f} {how}"
        yield (
            "RMSE",
            f"{scores['rmse']:.4g} {how}; always guessing the mean gets {constant['rmse']:.4g}",
        )
        return
    if "auc" in scores:
        yield "AUC", f"{scores['auc']:.3f} {how}; a constant gets 0.500"
    if model.event is not None:
        yield (
            "Log loss",
            f"{scores['log_loss']:.3f} {how}; a constant gets {constant['log_loss']:.3f}",
        )
    guess = f"always guessing {_guess(model)} gets {constant['accuracy']:.1%}"
    yield "Accuracy", f"{scores['accuracy']:.1%} {how}; {guess}"


def _guess(model: Model) -> str:
    if model.event is not None:
        return plain(model.classes[model.event if (model.average or 0) > 0.5 else 1 - model.event])
    counts = model.class_counts
    return (
        "one class"
        if "weight" in model.training.options
        else plain(model.classes[counts.index(max(counts))])
    )


def _some(words: Sequence[str]) -> str:
    more = f" and {len(words) - _MOST_LISTED:,} more" * (len(words) > _MOST_LISTED)
    return ", ".join(words[:_MOST_LISTED]) + more


def _changes(base: Model, model: Model) -> str:
    was, now = (
        [each.rule_name(at, leaf) for at, tree in enumerate(each.trees) for leaf in tree.leaves()]
        for each in (base, model)
    )
    kept = {*was} & {*now}
    parts = [f"kept {len(kept):,} of {counted(len(was), 'rule')}"]
    for verb, rules in (("dropped", was), ("added", now)):
        if changed := sorted((rule for rule in rules if rule not in kept), key=float):
            parts.append(f"{verb} {_some(changed)}")
    return "; ".join(parts) + ". `treecompile diff` shows the effect." * (base.id != model.id)


def _notes(model: Model, base: Model | None) -> Iterator[str]:
    training, rows = model.training, sum(model.class_counts)
    if training.copies:
        yield (
            f"Took {counted(training.copies, 'repeated row')} for copies, which would have "
            "flattered the scores. They were neither learnt from nor counted."
        )
    if base is None and training.validation is None and rows < FEWEST_ROWS:
        yield (
            f"{counted(rows, 'row is', 'rows are')} too few to validate a tree. "
            "It was fitted to them, and may not suit others."
        )
    if training.leaks:
        yield (
            f"{listed(map(plain, training.leaks), 'and')} alone gives the target away: a likely "
            "leak. If it is not known before the outcome is, leave it out with --ignore."
        )
    if cut := training.suggested:
        yield (
            f"No {'training row gets' if model.ensemble else 'rule gives'} "
            f"{plain(model.classes[model.event or 0])}. "
            f"--threshold {cut.threshold:g} would, with a precision of about {cut.precision:.0%} "
            f"and a recall of about {cut.recall:.0%}."
        )
    elif len(model.classes) == 1:
        yield "The target has only one value; check --target."
    elif model.n_leaves == 1:
        yield "No split held up on held-out rows, so every row gets the same answer."
    elif model.classes and not model.ensemble:
        labels = {leaf.label or 0 for leaf in model.trees[0].leaves()}
        if len(labels) == 1:
            advice = " To find the rarer classes, train with --balance." * (model.event is None)
            yield f"The tree only ever says {plain(model.classes[labels.pop()])}.{advice}"
