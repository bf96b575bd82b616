"""The working behind each split, as a textbook would set it out."""

from collections.abc import Sequence

from treecompile.learn.binning.cells import Array
from treecompile.learn.fit import Fit
from treecompile.learn.leaves.export import reading_order
from treecompile.learn.settings import Settings
from treecompile.learn.single_tree import growth_parameters
from treecompile.model.rules import Region, regions
from treecompile.model.tree import Leaf
from treecompile.model.words import formula, plain, shown
from treecompile.notices import counted


def gains_text(fitted: Fit, settings: Settings, names: Sequence[str]) -> str:
    """For each split, its impurity and that which each column leaves, in the order of `names`."""
    model, learnt, backend, objective = fitted
    arrays, tree = learnt.first, model.only_tree("--gains")
    stumps = backend.stumps(arrays, growth_parameters(settings, objective, backend.schema))
    order = reading_order(arrays, backend.schema)
    positions = {column.name: position for position, column in enumerate(backend.schema)}
    width = max((len(plain(name)) for name in names), default=0)
    measure, form = ("variance", ".5g") if model.is_regression else ("entropy", ".4f")

    def average(sums: Array) -> float:
        weight = (objective.weights(sums) * objective.class_weights).sum()
        return float(objective.impurity(sums).sum() / weight * backend.encoding.radius**2)

    blocks = []
    for index, region in regions(tree, model.columns):
        split, node = tree.nodes[index], order[index]
        if isinstance(split, Leaf) or not arrays.sums[node].any():
            continue
        start, rows = average(arrays.sums[[node]]), int(objective.rows(arrays.sums[node]))
        lines = [f"{_path(region)}: {counted(rows, 'row')}, {measure} {start:{form}}"]
        for name in names:
            taken = name == split.column
            branches = (
                arrays.sums[arrays.children(node)] if taken else stumps[node][positions[name]]
            )
            after = average(branches) if len(branches) else start
            lines.append(
                f"  {plain(name):{width}}  {after:{form}}  gain {max(start - after, 0):{form}}"
                + "  <- chosen" * taken
            )
        blocks.append("\n".join(lines))
    return "\n\n".join([f"Average {measure} after splitting on each column.", *blocks])


def _path(region: Region) -> str:
    steps = [
        f"{plain(name)} = {plain(value) if isinstance(value, str) else shown(value)}"
        if condition.only is not None and len(condition.only) == 1 and not condition.missing
        else formula(name, condition)
        for name, condition in region.items()
        for value in [min(condition.only or [""])]
    ]
    return " and ".join(steps) or "Root"
