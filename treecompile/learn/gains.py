"""The working behind each split, as a textbook would set it out."""

from collections.abc import Sequence

from treecompile.learn.draft import Draft
from treecompile.learn.finishing import reading_order
from treecompile.learn.ground import Ground
from treecompile.learn.search import Criteria
from treecompile.model.entropy import average_entropy, entropy
from treecompile.model.model import Model
from treecompile.model.rules import Region, regions
from treecompile.model.tree import Leaf
from treecompile.model.words import formula, plain, shown
from treecompile.notices import counted


def gains_text(
    ground: Ground, draft: Draft, model: Model, criteria: Criteria, names: Sequence[str]
) -> str:
    """For each split, its entropy and each column's average entropy, in the order of `names`."""
    stumps, order = ground.stumps(draft, criteria), reading_order(draft, ground.bins)
    positions = {column.name: position for position, column in enumerate(ground.schema)}
    width = max((len(plain(name)) for name in names), default=0)
    blocks = []
    for index, region in regions(model.trees[0], model.columns):
        split, node = model.trees[0].nodes[index], order[index]
        if isinstance(split, Leaf):
            continue
        start = entropy((draft.counts[node] * criteria.weights).tolist())
        lines = [
            f"{_path(region)}: {counted(int(draft.counts[node].sum()), 'row')}, entropy {start:.4f}"
        ]
        for name in names:
            taken = name == split.column
            branches = (
                draft.counts[draft.children(node)] if taken else stumps[node][positions[name]]
            )
            after = (
                average_entropy((branches * criteria.weights).tolist()) if len(branches) else start
            )
            lines.append(
                f"  {plain(name):{width}}  {after:.4f}  gain {max(start - after, 0):.4f}"
                + "  <- chosen" * taken
            )
        blocks.append("\n".join(lines))
    return "\n\n".join(["Average entropy after splitting on each column.", *blocks])


def _path(region: Region) -> str:
    steps = [
        f"{plain(name)} = {plain(value) if isinstance(value, str) else shown(value)}"
        if condition.only is not None and len(condition.only) == 1 and not condition.missing
        else formula(name, condition)
        for name, condition in region.items()
        for value in [min(condition.only or [""])]
    ]
    return " and ".join(steps) or "Root"
