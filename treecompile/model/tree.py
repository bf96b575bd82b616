"""A tree as a flat table of nodes. Node 0 is the root, and children follow their parent."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

Category = bool | int | float | str


class _Node(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="node"):
    pass


class Leaf(_Node, frozen=True, tag="leaf"):
    """Where a row ends. The leaves of an imported ensemble hold only `scores`."""

    rule: int | None = None
    """Its number within its tree."""
    label: int | None = None
    """In a lone tree of classes, a position among them."""
    counts: tuple[int, ...] = ()
    """Training rows of each class. Where the target is a number, one count of them all."""
    scores: tuple[float, ...] = ()
    """In an ensemble, what the leaf adds. In a lone tree, its probabilities or its one number."""
    spread: float | None = None
    """Where the target is a number, its standard deviation among the leaf's training rows."""

    @property
    def probabilities(self) -> tuple[float, ...]:
        """A leaf without scores keeps the raw shares of its counts."""
        rows = sum(self.counts)
        return self.scores or tuple(count / rows for count in self.counts)


class ThresholdSplit(_Node, frozen=True, tag="threshold"):
    """Branch 0 takes `value <= threshold` and branch 1 the larger numbers."""

    column: str
    threshold: float | None
    """None sends every number to branch 0, which leaves branch 1 to missing values."""
    children: tuple[int, int]
    missing: int
    """The branch that takes missing values."""


class GroupSplit(_Node, frozen=True, tag="groups"):
    """Each branch takes the values equal to one in its group, which may be empty."""

    column: str
    groups: tuple[tuple[Category, ...], ...]
    children: tuple[int, ...]
    missing: int
    """The branch that takes missing values."""
    other: int
    """The branch that takes values in no group."""


Split = ThresholdSplit | GroupSplit
Node = Leaf | ThresholdSplit | GroupSplit


class Tree(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    nodes: tuple[Node, ...]
    output: int = 0
    """In an ensemble, the first class whose total this tree's scores are added to."""

    def leaves(self) -> Iterator[Leaf]:
        return (node for node in self.nodes if isinstance(node, Leaf))

    def with_splits(self, changed: Callable[[Split], Split]) -> "Tree":
        return Tree(
            tuple(n if isinstance(n, Leaf) else changed(n) for n in self.nodes), self.output
        )

    def with_leaves(self, leaves: Iterable[Leaf]) -> "Tree":
        """These in place of its own, in order."""
        given = iter(leaves)
        return Tree(
            tuple(next(given) if isinstance(n, Leaf) else n for n in self.nodes), self.output
        )

    def counts(self) -> list[tuple[int, ...]]:
        """Each node's training rows by class."""
        counts: list[tuple[int, ...]] = [()] * len(self.nodes)
        for index in reversed(range(len(self.nodes))):
            node = self.nodes[index]
            if isinstance(node, Leaf):
                counts[index] = node.counts
            else:
                below = (counts[child] for child in node.children)
                counts[index] = tuple(map(sum, zip(*below, strict=True)))
        return counts
