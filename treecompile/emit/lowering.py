"""The one lowering: a tree as flat streams of if, elif, else and end events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Literal, NamedTuple

from treecompile.columns.schema import Column
from treecompile.emit.branches import Test, branch_tests, catch_all
from treecompile.model.model import Model
from treecompile.model.tree import Leaf, Split, Tree


class Limits(NamedTuple):
    """What a target can take."""

    nesting: int = 12
    """Past this depth, branches are reordered so that the deeper one continues as `elif`."""
    strict_nesting: bool = False
    """Whether a tree that still nests too deep has its upper tests joined by `and`."""
    chain: float = 60
    """A longer run of `elif` becomes separate `if` statements, which parsers take flat."""
    routine_size: float = inf
    """Subtrees move into routines of their own to keep the sum of `size` under this."""
    size: Callable[[Test | Leaf], int] = lambda item: 1


class Otherwise(NamedTuple):
    """The branch that an `else` stands for."""

    split: Split
    branch: int
    test: Test


class Event(NamedTuple):
    """An arm whose body is `leaf`, a `call`, or else the events that follow, one level deeper.

    `end` closes a run of arms, and `always` is the body of a tree that is a lone leaf.
    """

    kind: Literal["if", "elif", "else", "end", "always"]
    depth: int
    tests: tuple[Test, ...] = ()
    leaf: Leaf | None = None
    call: int | None = None
    otherwise: Otherwise | None = None


@dataclass
class Routine:
    """A function's body. Routine 0 is the tree's entry, and calls name the others by position."""

    events: list[Event] = field(default_factory=list)
    falls_through: bool = False
    """Whether an arm must return, because a separate `if` follows it."""


@dataclass(slots=True)
class _Fork:
    test: Test
    yes: _Body
    no: _Body
    otherwise: Otherwise
    nesting: int
    size: int


@dataclass(slots=True)
class _Call:
    fork: _Fork


_Body = Leaf | _Fork | _Call
_Arm = tuple[tuple[Test, ...], _Body, Otherwise | None]


def lower(model: Model, tree: Tree, limits: Limits) -> list[Routine]:
    """The tree as one routine, or as several if it is over `limits.routine_size`."""
    roots = [_forks(model.columns, tree, limits)]
    routines: list[Routine] = []
    while len(routines) < len(roots):
        routines.append(_routine(roots[len(routines)], limits, roots))
    return routines


def tests_by_column(events: Iterable[Event]) -> dict[str, list[Test]]:
    found: dict[str, list[Test]] = {}
    for test in (test for event in events for test in event.tests):
        found.setdefault(test.column.name, []).append(test)
    return found


def _last_branches(tree: Tree, nesting: int) -> dict[int, int]:
    """Each split's `else`: its catch-all while there is room to nest, then its deepest branch."""
    splits = [(index, node) for index, node in enumerate(tree.nodes) if not isinstance(node, Leaf)]
    least = [0] * len(tree.nodes)
    for index, split in reversed(splits):
        *_, second, deepest = sorted(least[child] for child in split.children)
        least[index] = max(second + 1, deepest)
    room = [nesting] * len(tree.nodes)
    lasts = {}
    for index, split in splits:
        needs = [least[child] for child in split.children]
        last, deepest = catch_all(split), max(needs)
        if deepest >= room[index] and needs[last] < deepest:
            last = needs.index(deepest)
        lasts[index] = last
        for branch, child in enumerate(split.children):
            room[child] = room[index] - (branch != last)
    return lasts


def _forks(columns: Sequence[Column], tree: Tree, limits: Limits) -> _Body:
    """The tree as two-way forks, built from the leaves up."""
    by_name = {column.name: column for column in columns}
    lasts = _last_branches(tree, limits.nesting)
    built: dict[int, _Body] = {}
    for index in reversed(range(len(tree.nodes))):
        node = tree.nodes[index]
        if isinstance(node, Leaf):
            built[index] = node
            continue
        tests = branch_tests(node, by_name[node.column])
        live = [branch for branch, test in enumerate(tests) if not test.takes_nothing]
        last = lasts[index] if lasts[index] in live else live[-1]
        body, otherwise = built[node.children[last]], Otherwise(node, last, tests[last])
        for branch in reversed(live):
            if branch != last:
                body = _fork(tests[branch], built[node.children[branch]], body, otherwise, limits)
        built[index] = body
    return built[0]


def _fork(test: Test, yes: _Body, no: _Body, otherwise: Otherwise, limits: Limits) -> _Fork:
    own, sides = limits.size(test), [yes, no]
    sizes = [_size(yes, limits), _size(no, limits)]
    for side in (0, 1) if sizes[0] >= sizes[1] else (1, 0):
        if own + sum(sizes) > limits.routine_size and isinstance(body := sides[side], _Fork):
            sides[side], sizes[side] = _Call(body), 1
    yes, no = sides
    return _Fork(test, yes, no, otherwise, max(_nesting(yes) + 1, _nesting(no)), own + sum(sizes))


def _size(body: _Body, limits: Limits) -> int:
    if isinstance(body, Leaf):
        return limits.size(body)
    return body.size if isinstance(body, _Fork) else 1


def _nesting(body: _Body) -> int:
    return body.nesting if isinstance(body, _Fork) else 0


def _arms(fork: _Fork, room: float) -> Iterator[_Arm]:
    """A run of arms. One that would nest past `room` is opened up, with its test on each part.

    The first arm that passes wins, so no test is ever negated.
    """
    pending: list[_Arm] = [((), fork, None)]
    while pending:
        tests, body, otherwise = pending.pop()
        if isinstance(body, _Fork) and (not tests or body.nesting > room):
            pending += [(tests, body.no, body.otherwise), ((*tests, body.test), body.yes, None)]
        else:
            yield tests, body, otherwise


def _routine(root: _Body, limits: Limits, roots: list[_Body]) -> Routine:
    """Flatten one routine, and add those that it calls to `roots`."""
    if isinstance(root, Leaf):
        return Routine([Event("always", 0, leaf=root)])
    assert isinstance(root, _Fork)
    routine = Routine()
    pending: list[Event | tuple[_Fork, int]] = [(root, 0)]
    while pending:
        item = pending.pop()
        if isinstance(item, Event):
            routine.events.append(item)
            continue
        fork, depth = item
        arms = list(_arms(fork, limits.nesting - depth - 1 if limits.strict_nesting else inf))
        separate = len(arms) > limits.chain
        routine.falls_through |= separate
        run: list[Event | tuple[_Fork, int]] = []
        for tests, body, otherwise in arms:
            kind: Literal["if", "elif", "else"] = "else"
            if tests:
                kind = "elif" if run and not separate else "if"
            if run and kind == "if":
                run.append(Event("end", depth))
            if isinstance(body, _Fork):
                run += [Event(kind, depth, tests), (body, depth + 1)]
            elif isinstance(body, _Call):
                run.append(Event(kind, depth, tests, None, len(roots), otherwise))
                roots.append(body.fork)
            else:
                run.append(Event(kind, depth, tests, body, None, otherwise))
        pending += [Event("end", depth), *reversed(run)]
    return routine
