"""The rules as a list, in plain text or Markdown."""

import re
from typing import NamedTuple

from treecompile.model.model import Model
from treecompile.model.rules import rules
from treecompile.model.tree import Leaf
from treecompile.model.words import evidence, in_words, leaf_answer, plain
from treecompile.notices import counted
from treecompile.review.outline import scorecard_terms

MISSING_NOTE = 'A missing value meets a condition only where it says "missing".'


class Listed(NamedTuple):
    name: str
    tree: int
    leaf: Leaf
    answer: str
    conditions: list[str]
    evidence: str


def listed_rules(model: Model) -> list[Listed]:
    found = []
    for at, tree in enumerate(model.trees_with_rules("Listing rules")):
        for _, leaf, region in rules(tree, model.columns):
            reachable = not any(condition.is_empty for condition in region.values())
            conditions = in_words(region) if reachable else ["never: no row can reach this rule"]
            name, answer = model.rule_name(at, leaf), leaf_answer(model, at, leaf)
            found.append(Listed(name, at, leaf, answer, conditions, evidence(model, leaf)))
    return found


def how_to_read(model: Model) -> list[str]:
    """Sentences that stand above a list of rules."""
    notes = [*(scorecard_terms(model) or ["Every row meets exactly one rule."]), MISSING_NOTE]
    if model.event is not None and model.threshold is not None and not model.ensemble:
        event = plain(model.classes[model.event])
        notes.append(f"The label is {event} from a probability of {model.threshold:g} up.")
    elif model.training.balanced:
        notes.append(
            "Labels were chosen with the classes weighted equally; rates and counts were not."
        )
    return notes


def rules_text(model: Model) -> str:
    blocks = [
        f"Rule {rule.name}: {rule.answer}  ({rule.evidence})\n  " + "\n  and ".join(rule.conditions)
        for rule in listed_rules(model)
    ]
    heading = [f"{counted(len(blocks), 'rule')} for {plain(model.target)}.", *how_to_read(model)]
    return "\n\n".join(["\n".join(heading), *blocks])


def to_markdown(model: Model) -> str:
    from treecompile.emit.environment import render

    return render(
        "report/rules.md.j2",
        model=model,
        target=plain(model.target),
        rules=listed_rules(model),
        notes=how_to_read(model),
        code=_code_span,
        text=_escaped,
    )


def _escaped(text: str) -> str:
    """For a sentence that may hold a label."""
    return re.sub(r"[\\`*_\[\]<>&|~#$@:]", r"\\\g<0>", text)


def _code_span(text: str) -> str:
    """Markdown reads nothing inside a code span, provided that its fence is the longest."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if text[:1] in "` " or text[-1:] in "` " else ""
    return f"{fence}{padding}{text}{padding}{fence}"
