"""Models for the tests of generated code: hand-built, awkward, random and very large."""

import itertools
import random
from math import nextafter

from msgspec.structs import replace

from treecompile.columns.schema import Column
from treecompile.model.model import Ensemble, Model
from treecompile.model.training import Training
from treecompile.model.tree import GroupSplit, Leaf, ThresholdSplit, Tree
from treecompile.model.validate import validate

AWKWARD_VALUES = (
    *("O'Neil", '5" pipe', "a,b", "a\\b", "*/", "--", '"""', "{{ x }}", "${x}", "%s"),
    *("two\nlines", "cr\r\nlf", "ends\\", "\\u000a", "??/", "tab\t", "line\u2028sep", "日本", "🌲"),
    *("a", "A", "á", "a ", " a", "NULL", "'; DROP TABLE t; --", "?", ":name", "${java.version}"),
)
AWKWARD_NAMES = ("class", "select", "unit cost", "2nd", "größe", 'a"b', "a`b", "t", "x.y", "isnan")
AWKWARD_NAMES += ("c",)
THRESHOLDS = (
    *(0.0, 3.0, -2.5, 42.25, 0.15, 0.0101141, 1e-7, 1e-35, 0.30000000000000004, 16777219.0),
    *(2.0**53, -1e22, 1e300, nextafter(0.15000000596046448, 0), 123456.785),
)


def at_most(column, threshold, low, high, missing=1):
    return (
        ThresholdSplit,
        {"column": column, "threshold": threshold, "missing": missing},
        [low, high],
    )


def among(column, branches, missing=0, other=0):
    """`branches` holds a (values, subtree) pair for each branch."""
    groups = tuple(tuple(values) for values, _ in branches)
    fields = {"column": column, "groups": groups, "missing": missing, "other": other}
    return GroupSplit, fields, [subtree for _, subtree in branches]


def tree_of(nested, output=0):
    """Flatten subtrees made by `at_most` and `among`, whose ends are `Leaf`s."""
    queue, nodes = [nested], []
    for item in queue:
        if isinstance(item, Leaf):
            nodes.append(item)
        else:
            kind, fields, below = item
            nodes.append(kind(children=tuple(range(len(queue), len(queue) + len(below))), **fields))
            queue += below
    return Tree(tuple(nodes), output)


def model_of(columns, trees, classes=("no", "yes"), ensemble=None, **training):
    used = {getattr(node, "column", None) for tree in trees for node in tree.nodes}
    columns = tuple(sorted((c for c in columns if c.name in used), key=lambda c: c.name))
    model = Model("y", classes, columns, tuple(trees), ensemble, Training(table="t1", **training))
    validate(model)
    return model


def counting_leaves(n_classes=2):
    """Leaves with rules 1, 2, 3, ... whose labels take turns."""
    for rule in itertools.count(1):
        label = rule % n_classes
        yield Leaf(rule, label, tuple(rule + 2 if c == label else 1 for c in range(n_classes)))


def loans(threshold=142.5, **training):
    columns = [
        Column("Home", "text", ("other", "owner", "parents", "rent"), {"Rent ": "rent"}),
        Column("Income", "number"),
        Column("Records", "text", ("no", "yes")),
        Column("Member", "boolean"),
    ]
    income = at_most("Income", threshold, Leaf(1, 0, (402, 200)), Leaf(2, 1, (53, 118)))
    member = among("Member", [([False], Leaf(4, 1, (346, 2105))), ([True], Leaf(5, 0, (6, 3)))])
    renting = (["other", "rent"], Leaf(3, 0, (310, 220)))
    home = among("Home", [renting, (["owner", "parents"], member)], missing=1, other=1)
    root = among("Records", [(["no"], home), (["yes"], income)])
    return model_of(columns, [tree_of(root)], ("bad", "good"), **training)


def awkward():
    """Every awkward value as a branch and as a label, and every awkward name as a column."""
    classes = tuple(sorted(AWKWARD_VALUES))
    leaves = counting_leaves(len(classes))
    columns = [Column(name, "text", classes) for name in AWKWARD_NAMES]
    tree = among(columns[0].name, [([value], next(leaves)) for value in classes], 3, 5)
    for place, column in enumerate(columns[1:]):
        tree = among(
            column.name, [(classes[place::9], tree), (classes[:place], next(leaves))], 1, 1
        )
    return model_of(columns, [tree_of(tree)], classes)


def thresholds():
    """Each hard threshold, with missing values on either side of it."""
    leaves = counting_leaves()
    cases = list(itertools.product(THRESHOLDS, (0, 1)))
    branches = [
        ([place], at_most("x", threshold, next(leaves), next(leaves), missing))
        for place, (threshold, missing) in enumerate(cases)
    ]
    return model_of([Column("x", "number"), Column("k", "number")], [tree_of(among("k", branches))])


RANDOM_COLUMNS = (
    Column("age", "number"),
    Column("unit cost", "number"),
    Column("code", "number"),
    Column("class", "text", tuple(sorted(AWKWARD_VALUES[:8])), {"o'neil ": "O'Neil"}),
    Column("home", "text", ("no", "owner", "rent", "yes"), {"Rent": "rent", "YES": "yes"}),
    Column("member", "boolean"),
)
LABELS = (("bad", "good", "it's"), (-1, 1), (0.5, 2.0, 1e22), (False, True))


def random_subtree(rng, n_leaves, make_leaf):
    if n_leaves < 2:
        return make_leaf()
    column = rng.choice(RANDOM_COLUMNS)
    if column.kind == "number" and column.name != "code":
        size = rng.randint(1, n_leaves - 1)
        low, high = (random_subtree(rng, n, make_leaf) for n in (size, n_leaves - size))
        if rng.random() < 0.15:
            return at_most(column.name, None, low, high)
        return at_most(column.name, rng.randint(-40, 40) / 4 + 0.05, low, high, rng.randrange(2))
    values = list(column.levels or (0, 1, 2.5, -3, 7))
    width = rng.randint(2, 4)
    places = [rng.randrange(width + 1) for _ in values]
    missing, other = rng.randrange(width), rng.randrange(width)
    groups = [[v for v, at in zip(values, places, strict=True) if at == b] for b in range(width)]
    kept = [branch for branch in range(width) if groups[branch] or branch in (missing, other)]
    if len(kept) < 2:
        return random_subtree(rng, n_leaves, make_leaf)
    branches = [(groups[b], random_subtree(rng, n_leaves // len(kept), make_leaf)) for b in kept]
    return among(column.name, branches, kept.index(missing), kept.index(other))


def random_tree(seed, n_leaves=30):
    """Every form of node, with gaps in its rule numbers and some leaves that no row reached."""
    rng, classes = random.Random(seed), LABELS[seed % len(LABELS)]
    rules = iter(rng.sample(range(1, 3 * n_leaves + 9), 2 * n_leaves + 8))

    def leaf():
        label = rng.randrange(len(classes))
        if rng.random() < 0.1:
            return Leaf(next(rules), label, (0,) * len(classes), (1 / len(classes),) * len(classes))
        return Leaf(next(rules), label, (1, *(rng.randrange(9) for _ in classes[1:])))

    return model_of(RANDOM_COLUMNS, [tree_of(random_subtree(rng, n_leaves, leaf))], classes)


def random_ensemble(seed, n_trees=6, n_leaves=6):
    """A forest with many ties for even seeds, and a boosted model for odd ones."""
    rng, classes = random.Random(seed), LABELS[seed // 2 % len(LABELS)]
    forest, k = seed % 2 == 0, len(classes)

    def leaf():
        if forest:
            votes = [rng.randrange(k) for _ in range(3)]
            return Leaf(scores=tuple(votes.count(place) / 3 for place in range(k)))
        return Leaf(scores=(rng.gauss(0, 1),))

    trees = [
        tree_of(
            random_subtree(rng, n_leaves if at else 1, leaf), 0 if forest else (at % k or k - 1)
        )
        for at in range(n_trees)
    ]
    base = tuple(0.0 if forest else place / 10 for place in range(k))
    ensemble = Ensemble("mean" if forest else "softmax", base, "last" if seed % 4 > 1 else "first")
    return model_of(RANDOM_COLUMNS, trees, classes, ensemble, source="a library")


def stumps(n_trees, step=0.01):
    trees = [
        tree_of(at_most("x", at % 50 + 0.5, Leaf(scores=(-step,)), Leaf(scores=(1.1 * step,))), 1)
        for at in range(n_trees)
    ]
    return model_of([Column("x", "number")], trees, ensemble=Ensemble("softmax", (0.0, 0.0)))


def lone_leaf():
    return model_of([], [tree_of(Leaf(1, 1, (1, 3)))])


def chain(depth):
    """Missing values take the leaf at each level, so that the plain form would nest."""
    leaves = counting_leaves()
    tree = next(leaves)
    for level in reversed(range(depth)):
        tree = at_most(f"x{level % 7}", level + 0.5, next(leaves), tree, missing=0)
    return model_of([Column(f"x{at}", "number") for at in range(7)], [tree_of(tree)])


def wide(ways, prefix="v"):
    leaves, values = counting_leaves(), tuple(f"{prefix}{at:05}" for at in range(ways))
    tree = among("x", [([value], next(leaves)) for value in values], missing=1, other=2)
    return model_of([Column("x", "text", values)], [tree_of(tree)])


def balanced(n_leaves, n_classes=2):
    """As deeply nested as a tree of its size can be, with every leaf within reach."""
    leaves = counting_leaves(n_classes)
    level = [next(leaves) for _ in range(n_leaves)]
    columns = []
    while len(level) > 1:
        columns.append(Column(f"x{len(columns)}", "number"))
        pairs = enumerate(zip(level[::2], level[1::2], strict=False))
        forks = [at_most(columns[-1].name, at + 0.25, *pair, at % 2) for at, pair in pairs]
        level = forks + level[2 * len(forks) :]
    return model_of(columns, [tree_of(level[0])], tuple(range(n_classes)))


def random_regression(seed, n_leaves=20):
    rng, rules = random.Random(seed), itertools.count(1)

    def leaf():
        value = rng.choice([1e-9, 1.0, 1e12]) * rng.randint(-999, 999) / 10
        return Leaf(next(rules), None, (rng.randrange(50),), (value,), spread=1.5)

    return model_of(RANDOM_COLUMNS, [tree_of(random_subtree(rng, n_leaves, leaf))], ())


def random_regressors(link):
    rng = random.Random(link)
    trees = [
        tree_of(random_subtree(rng, 5, lambda: Leaf(scores=(rng.gauss(0, 1),)))) for _ in range(4)
    ]
    return model_of(RANDOM_COLUMNS, trees, (), Ensemble(link, (0.25,)), source="a library")


def scorecard(classes=("bad", "good"), unit=1, decimals=2, cutoff=None, seed=0):
    """Few different points, so that rows often tie or stand on the cut-off."""
    rng, width = random.Random(seed), len(classes) if len(classes) > 2 else 1

    def tree():
        rules = itertools.count(1)

        def leaf():
            points = tuple(float(unit * 50 * rng.randint(-2, 2)) for _ in range(width))
            return Leaf(next(rules), None, (rng.randrange(9),) * (len(classes) or 1), points)

        return tree_of(random_subtree(rng, 4, leaf), int(len(classes) == 2))

    base = tuple(50.0 * unit * place for place in range(len(classes))) or (100.0 * unit,)
    link = "softmax" if classes else "identity"
    ensemble = Ensemble(link, base, decimals=decimals)
    model = model_of(RANDOM_COLUMNS, [tree() for _ in range(3)], classes, ensemble)
    if cutoff is None:
        return model
    return replace(model, positive=0, threshold=0.4, ensemble=replace(ensemble, cutoff=cutoff))


def forest_with_cutoff():
    model = random_ensemble(2)
    return replace(model, positive=1, ensemble=replace(model.ensemble, cutoff=-2.0))


def graded():
    """An ordered column, and one of which only the presence counts."""
    grades, leaves = ("A1", "A2", "B1", "B2", "C1", "C2", "D1"), counting_leaves()
    noted = among("note", [([], next(leaves)), ([], next(leaves))], missing=0, other=1)
    root = among("grade", [(grades[:3], noted), (grades[3:], next(leaves))])
    return model_of(
        [Column("grade", "text", grades, ordered=True), Column("note", "text")], [tree_of(root)]
    )
