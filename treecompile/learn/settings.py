"""The user's options, checked, and put in the learner's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from numbers import Integral, Real

from treecompile.columns.schema import Column, Label
from treecompile.errors import TreecompileError
from treecompile.files.names import find_columns, fold, names_in
from treecompile.files.notes import quoted, some
from treecompile.learn.binning.cells import is_categorical
from treecompile.learn.options import ClassOptions, LearnerOptions
from treecompile.model.words import plain
from treecompile.options import flag_of, keywords_of


class Mode(Enum):
    PROBABILITIES = auto()
    """The default: pruned for the probabilities, or for the number."""
    LABELS = auto()
    """Pruned for the labels alone."""
    UNPRUNED = auto()
    TEXTBOOK = auto()
    """Unpruned, with a branch per category, plain gain and raw answers."""

    @property
    def prunes(self) -> bool:
        return self in (Mode.PROBABILITIES, Mode.LABELS)


@dataclass(frozen=True)
class Settings:
    target: str
    classes: tuple[Label, ...]
    mode: Mode
    max_depth: int | None
    max_leaves: int | None
    min_leaf: int
    trees: int
    balance: bool
    positive: int | None
    threshold: float | None
    directions: Mapping[str, int]
    """1 where the event's probability or the number may only rise with a column, -1 only fall."""
    group: str | None
    time: str | None
    refresh: bool
    cross_validate: bool


def check_options(options: LearnerOptions) -> None:
    """Refuse what is wrong whatever the table holds."""
    for keyword, least in (("max_depth", 0), ("max_leaves", 1), ("min_leaf", 1), ("trees", 1)):
        value = getattr(options, keyword)
        if value is not None and not (isinstance(value, Integral) and int(value) >= least):
            raise TreecompileError(
                f"{flag_of(keyword)} is {value!r}. Give a whole number of at least {least}."
            )
    cut = options.threshold
    if cut is not None and not (isinstance(cut, Real) and 0 < cut < 1):
        raise TreecompileError(f"--threshold is {cut!r}. Give a probability between 0 and 1.")
    for_one_tree = {
        "--textbook": options.textbook,
        "--no-prune": not options.prune,
        "--labels-only": options.labels_only,
    }
    for flag in (
        flag for flag, given in for_one_tree.items() if given and (options.trees or 1) > 1
    ):
        raise TreecompileError(f"{flag} is for one tree, not a scorecard. Leave out it or --trees.")


def settings_for(
    options: LearnerOptions,
    target: str,
    classes: Sequence[Label],
    schema: Sequence[Column],
    group: str | None,
) -> Settings:
    for keyword in keywords_of(ClassOptions) if not classes else ():
        if (value := getattr(options, keyword)) is not None and value is not False:
            raise TreecompileError(
                f"{flag_of(keyword)} needs classes, and the target is a number. Leave it out, or "
                "make each value a class with --task classification."
            )
    for_two = {
        "--positive": options.positive is not None and len(classes) != 2,
        "--threshold": options.threshold is not None and len(classes) != 2,
        "--increasing": names_in(options.increasing) and len(classes) > 2,
        "--decreasing": names_in(options.decreasing) and len(classes) > 2,
    }
    for flag in (flag for flag, refused in for_two.items() if refused):
        raise TreecompileError(
            f"{flag} needs a target of two classes, and this one has {len(classes):,}."
        )
    mode = Mode.LABELS if options.labels_only else Mode.PROBABILITIES
    return Settings(
        target,
        tuple(classes),
        Mode.TEXTBOOK if options.textbook else mode if options.prune else Mode.UNPRUNED,
        options.max_depth,
        options.max_leaves,
        options.min_leaf or 1,
        options.trees or 1,
        bool(options.balance),
        None if options.positive is None else _position(options.positive, classes),
        None if options.threshold is None else float(options.threshold),
        _directions(options, schema),
        group,
        options.time,
        bool(options.refresh),
        bool(options.cross_validate),
    )


def _position(positive: Label, classes: Sequence[Label]) -> int:
    """On the command line every class is text."""
    if positive in classes:
        return classes.index(positive)
    typed = fold(str(positive))
    alike = [
        at
        for at, label in enumerate(classes)
        if fold(str(label)).removesuffix(".0") == typed.removesuffix(".0")
    ]
    if len(alike) != 1:
        known = some([plain(label) for label in classes])
        raise TreecompileError(f"--positive is {quoted(str(positive))}. The classes are {known}.")
    return alike[0]


def _directions(options: LearnerOptions, schema: Sequence[Column]) -> dict[str, int]:
    names, directions = [column.name for column in schema], {}
    for keyword, direction in (("increasing", 1), ("decreasing", -1)):
        title = f"For {flag_of(keyword)}, what training uses"
        for name in find_columns(names_in(getattr(options, keyword)), names, title):
            at = names.index(name)
            if is_categorical(schema[at]):
                raise TreecompileError(
                    f"{flag_of(keyword)} needs numbers or ordered levels, and {quoted(name)} is "
                    f"{schema[at].kind}. Give its order with --order."
                )
            if name in directions:
                raise TreecompileError(f"{quoted(name)} cannot be both increasing and decreasing.")
            directions[name] = direction
    return directions
