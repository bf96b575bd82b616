"""The rules as a list, in plain text or Markdown."""

import re
from typing import NamedTuple

from treecompile.model.model import Model
from treecompile.model.rules import Region, rules
from treecompile.model.words import formula, plain, support
from treecompile.notices import counted
from treecompile.review.outline import mix

MISSING_NOTE = 'A missing value meets a condition only where it says "missing".'


class Listed(NamedTuple):
    number: int
    node: int
    label: str
    conditions: list[str]
    rows: int
    support: str
    confidence: str
    mix: str


def conditions(region: Region) -> list[str]:
    return [formula(plain(name), taken) for name, taken in region.items()] or ["always"]


def listed_rules(model: Model) -> list[Listed]:
    found = []
    for node, leaf, region in rules(model.only_tree("Listing rules"), model.columns):
        label, rows = leaf.label or 0, sum(leaf.counts)
        reachable = not any(condition.is_empty for condition in region.values())
        found.append(
            Listed(
                leaf.rule or 0,
                node,
                plain(model.classes[label]),
                conditions(region) if reachable else ["never: no row can reach this rule"],
                rows,
                support(leaf),
                f"{leaf.counts[label] / rows:.1%}" if rows else "unknown",
                mix(model.classes, leaf.counts),
            )
        )
    return found


def rules_text(model: Model) -> str:
    blocks = [
        f"Rule {rule.number}: {rule.label}  ({rule.support}, confidence {rule.confidence})\n  "
        + "\n  and ".join(rule.conditions)
        for rule in listed_rules(model)
    ]
    heading = f"{counted(len(blocks), 'rule')} for {plain(model.target)}. {MISSING_NOTE}"
    return "\n\n".join([heading, *blocks])


def to_markdown(model: Model) -> str:
    from treecompile.emit.environment import render

    return render(
        "report/rules.md.j2",
        target=plain(model.target),
        rules=listed_rules(model),
        note=MISSING_NOTE,
        balanced=model.training.balanced,
        code=_code_span,
    )


def _code_span(text: str) -> str:
    """Markdown reads nothing inside a code span, provided that its fence is the longest."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if text[:1] in "` " or text[-1:] in "` " else ""
    return f"{fence}{padding}{text}{padding}{fence}"
