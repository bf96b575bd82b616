"""A scorecard's or an ensemble's totals, answer, probabilities, rules and reasons."""

from collections.abc import Iterator
from functools import partial

from treecompile.emit.comments import rule_note
from treecompile.emit.lowering import Event
from treecompile.emit.options import CodeOptions
from treecompile.emit.sql.case import Case
from treecompile.emit.sql.names import Outputs, alias
from treecompile.emit.sql.steps import Step, Value
from treecompile.emit.totals import LARGEST_EXPONENT, Totals
from treecompile.engines.dialect import Dialect
from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.model.tree import Leaf
from treecompile.model.words import by_effect

Lines = list[str | Case]


class SumQuery:
    def __init__(self, model: Model, dialect: Dialect, trees: list[list[Event]]) -> None:
        self._model, self._dialect, self._trees = model, dialect, trees
        self._totals = Totals(model, by_class=not model.is_scorecard)
        # Integers add in 32 bits on some engines. Doubles add whole numbers exactly up to 2^53.
        as_integers = model.is_scorecard and self._totals.bound < 2**31
        self._literal = self._totals.literal if as_integers else dialect.double

    def expression(self, options: CodeOptions) -> Lines:
        totals = self._totals
        fits = len(self._trees) <= self._dialect.max_terms
        if (
            options.rule
            or not (totals.is_single and fits)
            or (options.proba and totals.may_overflow)
        ):
            self._model.only_tree("This --expression")
        mark = "\0"
        answer = (
            self._probabilities([mark])[totals.event] if options.proba else self._answer([mark])
        )
        before, after = " ".join(line.strip() for line in answer).split(mark)
        terms = self._terms(None)[0]
        return [f"{before}(", self._literal(totals.base[0]), *terms, f"){after}"]

    def steps(self, added: Outputs, options: CodeOptions) -> list[Step]:
        steps, rules = [], None
        if options.rule or options.reasons:
            names = added.rules(self._model)
            cases = (Case(events, partial(self._rule, at)) for at, events in enumerate(self._trees))
            values = [Value(name, [case]) for name, case in zip(names, cases, strict=True)]
            steps, rules = [Step("decided", values)], self._columns(names)
        steps += self._adding(added.totals, self._terms(rules))
        totals = self._columns(added.totals)
        values = [Value(added.label, self._answer(totals))]
        if options.proba:
            values += map(Value, added.probabilities, self._probabilities(totals))
        steps.append(Step("answered", values))
        return [*steps, *self._reasons(added.reasons(options.reasons), rules or [])]

    def _columns(self, names: list[str]) -> list[str]:
        return [f"t.{alias(name, self._dialect)}" for name in names]

    def _rule(self, tree: int, leaf: Leaf) -> tuple[str, str]:
        added = self._totals.added(self._model.trees[tree], leaf)
        points = ", ".join(f"{int(points):+}" for _, points in added)
        return str(leaf.rule), f"{points} points, {rule_note(self._model, tree, leaf)}"

    def _score(self, tree: int, offset: int, leaf: Leaf) -> tuple[str, str]:
        _, score = self._totals.added(self._model.trees[tree], leaf)[offset]
        return self._literal(score), rule_note(self._model, tree, leaf)

    def _terms(self, rules: list[str] | None) -> list[Lines]:
        """For each total, what each tree adds: by its tests, or by its column of `rules`."""
        terms: list[Lines] = [[] for _ in self._totals.base]
        for at, tree in enumerate(self._model.trees):
            for offset, (place, _) in enumerate(self._totals.added(tree, next(tree.leaves()))):
                score = partial(self._score, at, offset)
                if rules is None:
                    terms[place].append(Case(self._trees[at], score, "+ ", f"tree {at + 1}"))
                else:
                    leaves = sorted(tree.leaves(), key=lambda leaf: leaf.rule or 0)
                    arms = " ".join(f"WHEN {leaf.rule} THEN {score(leaf)[0]}" for leaf in leaves)
                    terms[place].append(f"+ CASE {rules[at]} {arms} END")
        return terms

    def _adding(self, names: list[str], terms: list[Lines]) -> list[Step]:
        """Long sums run on from step to step. Brackets would round differently, and break ties."""
        size = self._dialect.max_terms
        n_steps = -(-max(map(len, terms)) // size)
        values: list[list[Value]] = [[] for _ in range(n_steps)]
        dropped: list[list[str]] = [[] for _ in range(n_steps)]
        for name, base, own in zip(names, self._totals.base, terms, strict=True):
            start = self._literal(base)
            for step, first in enumerate(range(0, len(own) or 1, size)):
                column = name if first + size >= len(own) else f"{name}_part_{step + 1}"
                values[step].append(Value(column, [start, *own[first : first + size]]))
                dropped[step] += [start.removeprefix("t.")] * (step > 0)
                [start] = self._columns([column])
        titles = [f"added_{step + 1}" for step in range(n_steps)] if n_steps > 1 else ["added"]
        return list(map(Step, titles, values, dropped))

    def _answer(self, totals: list[str]) -> list[str]:
        plan, labels = self._totals, [self._dialect.label(label) for label in self._model.classes]
        if not labels:
            number = plan.unscaled(totals[0], self._dialect.double)
            return [f"EXP({number})" if plan.link == "exp" else number]
        if plan.cutoff:
            event, (sign, cutoff) = plan.event, plan.cutoff
            lead = totals[0] if plan.is_lead else f"{totals[event]} - {totals[1 - event]}"
            test = f"{lead} {sign} {self._literal(cutoff)}"
            return [f"CASE WHEN {test} THEN {labels[event]} ELSE {labels[1 - event]} END"]
        totals = [plan.ranked(total, self._dialect.double) for total in totals]
        order = range(len(labels))[:: 1 if plan.ensemble.ties == "first" else -1]
        arms = [
            f"  WHEN {' AND '.join(f'{totals[own]} >= {totals[rival]}' for rival in order[at:])} "
            f"THEN {labels[own]}"
            for at, own in enumerate(order[:-1], 1)
        ]
        return ["CASE", *arms, f"  ELSE {labels[order[-1]]}", "END"] if arms else labels

    def _probabilities(self, totals: list[str]) -> list[list[str]]:
        plan, double = self._totals, self._dialect.double
        if plan.link == "mean":
            return [[plan.unscaled(total, double)] for total in totals]
        if plan.is_lead:
            gaps = [["-" * (place == plan.event) + totals[0]] for place in (0, 1)]
        else:
            gaps = [[f"({rival} - {own})" for rival in totals if rival != own] for own in totals]
        return [[f"1 / (1{''.join(f' + EXP({self._exponent(g)})' for g in own)})"] for own in gaps]

    def _exponent(self, gap: str) -> str:
        gap, cap = self._totals.unscaled(gap, self._dialect.double), LARGEST_EXPONENT
        if not self._totals.may_overflow:
            return gap
        return f"CASE WHEN {gap} > {cap} THEN {cap} WHEN {gap} < -{cap} THEN -{cap} ELSE {gap} END"

    def _reasons(self, names: list[str], rules: list[str]) -> Iterator[Step]:
        """Each is the first rule, in order of effect, that fired and is no earlier reason."""
        model = self._model
        if len(names) > len(model.trees):
            raise TreecompileError(
                f"A row has one reason in each tree, and this scorecard has {len(model.trees)}. "
                "Ask for no more with --reasons."
            )
        ranked = [(at, rule.leaf) for at, rule in by_effect(model)] if names else []
        for place, name in enumerate(names):
            earlier, arms = ", ".join(self._columns(names[:place])), []
            for tree, leaf in ranked:
                code = self._dialect.text(model.rule_name(tree, leaf))
                unused = f" AND {code} NOT IN ({earlier})" * bool(earlier)
                arms.append(f"  WHEN {rules[tree]} = {leaf.rule}{unused} THEN {code}")
            yield Step(f"reason_{place + 1}", [Value(name, ["CASE", *arms, "END"])])
