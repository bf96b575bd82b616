"""A lone tree's answer, rule and probabilities."""

from collections.abc import Callable

from treecompile.emit.comments import rule_note
from treecompile.emit.lowering import Event
from treecompile.emit.options import CodeOptions
from treecompile.emit.sql.case import Case
from treecompile.emit.sql.names import Outputs, alias
from treecompile.emit.sql.steps import Step, Value
from treecompile.engines.dialect import Dialect
from treecompile.model.model import Model
from treecompile.model.tree import Leaf


class TreeQuery:
    def __init__(self, model: Model, dialect: Dialect, trees: list[list[Event]]) -> None:
        self._model, self._dialect, self._events = model, dialect, trees[0]
        self._labels = [dialect.label(label) for label in model.classes]

    def expression(self, options: CodeOptions) -> list[str | Case]:
        if options.proba:
            event, double = self._model.event or 0, self._dialect.double
            return [self._case(lambda leaf: double(leaf.probabilities[event]))]
        return [self._rule_case() if options.rule else self._case(self._answer)]

    def steps(self, added: Outputs, options: CodeOptions) -> list[Step]:
        """Probabilities are looked up by rule, so that the tree stands once and runs once."""
        dialect, proba = self._dialect, options.proba
        if not (options.rule or proba):
            return [Step("answered", [Value(added.label, [self._case(self._answer)])])]
        decided = Step("decided", [Value(added.rule, [self._rule_case()])])
        names, rule = [added.label, *added.probabilities * proba], alias(added.rule, dialect)
        cells = {
            leaf.rule or 0: [self._answer(leaf), *map(dialect.double, leaf.probabilities * proba)]
            for leaf in self._model.trees[0].leaves()
        }
        if dialect.indexes_lists and max(cells) <= 10 * len(cells) + 1000:
            rows = [cells.get(at, ["NULL"] * len(names)) for at in range(1, max(cells) + 1)]
            lists = zip(names, zip(*rows, strict=True), strict=True)
            return [decided, Step("answered", [Value(n, _entry(c, rule)) for n, c in lists])]
        rows = [[str(number), *cells[number]] for number in sorted(cells)]
        table = dialect.rows.write(["treecompile_rule", *(alias(n, dialect) for n in names)], rows)
        values = [Value(name, [f"r.{alias(name, dialect)}"]) for name in names]
        return [decided, Step("answered", values, rules=table, by=rule)]

    def _answer(self, leaf: Leaf) -> str:
        if leaf.label is None:
            return self._dialect.double(leaf.scores[0])
        return self._labels[leaf.label]

    def _case(self, value: Callable[[Leaf], str], by_rule: bool = False) -> Case:
        model = self._model
        return Case(
            self._events, lambda leaf: (value(leaf), rule_note(model, 0, leaf, answer=by_rule))
        )

    def _rule_case(self) -> Case:
        return self._case(lambda leaf: str(leaf.rule), by_rule=True)


def _entry(cells: tuple[str, ...], rule: str) -> list[str]:
    """Of a list with a line for each rule number."""
    lines = [f"  {cell}{',' * (at < len(cells))}  -- rule {at}" for at, cell in enumerate(cells, 1)]
    return ["[", *lines, f"][t.{rule}]"]
