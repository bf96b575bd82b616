"""SQL for the rows to learn from: their cells, what each adds to a sum, and its fold."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import inf

from treecompile.columns.schema import Column
from treecompile.indb.reading import Reader
from treecompile.indb.survey import SurveyedTable
from treecompile.learn.objectives.encoding import WEIGHT_STEPS, Encoding, dispersion
from treecompile.learn.validation.folds import LARGE_TABLE, N_FOLDS
from treecompile.learn.validation.repeats import ONCE, Repeats

_SHARES = 2**20
"""A sample takes so many of these parts of the range of a hash."""


@dataclass(frozen=True)
class Rows:
    """A query offers `x0`, `x1`, ... for the cells, `y` for the output, and any of these:

    `a1` to `a3` for the lanes after the count, `fold`, `h` for a hash of the cells, `outcome`,
    `unit` for a hash that rows share if they are held out together, and `latest` for its time.
    """

    table: SurveyedTable
    schema: Sequence[Column]
    encoding: Encoding
    repeats: Repeats = field(default_factory=Repeats)
    period: tuple[float, float] | None = None
    """Times from the first, and before the second."""
    share: float = 1.0
    """Of the units, chosen by their hash."""
    relabelling: "tuple[Rows, str, int] | None" = None
    """Other rows, and an output for each that is worked out from their lanes and this column."""
    kept_as: str | None = None
    """Where the engine holds them for now, already worked out."""

    @property
    def reader(self) -> Reader:
        return self.table.reader

    @property
    def lanes(self) -> list[str]:
        if self.encoding.lanes == 1:
            return []
        return ["a1"] if self.encoding.n_classes else ["a1", "a2", "a3"]

    def cell(self, at: int) -> str:
        column = self.schema[at]
        cell = self.reader.cell(column.name, column.kind)
        return f"CASE WHEN {cell} IS NOT NULL THEN 'present' END" if is_presence(column) else cell

    def hash_of(self, columns: Iterable[int]) -> str:
        return self.reader.engine.hashed([*map(self.cell, columns)] or ["0"])

    def relabelled(self, output: str, column: int) -> "Rows":
        """The same rows, in two classes."""
        encoding = Encoding(2, self.encoding.n_rows)
        return Rows(self.table, self.schema, encoding, relabelling=(self, output, column))

    @contextmanager
    def kept(self, names: Sequence[str], cells: Sequence[str] = ()) -> Iterator["Rows"]:
        """The same rows, quicker to scan again if the engine may hold them for a while.

        Of their `names` only these remain. `cells` is what to hold in place of the cells.
        """
        names = [*self.lanes, *names]
        query = self.select(range(len(self.schema)), names)
        if cells:
            query = f"SELECT {', '.join([*cells, 'y', *names])} FROM ({query}) AS r"
        with self.reader.relation.database.keeping(query) as name:
            yield self if name is None else replace(self, kept_as=name)

    def select(self, columns: Collection[int], names: Sequence[str] = (), **more: str) -> str:
        """These cells, `y`, the other `names`, and `more` expressions on the table itself."""
        cells = {f"x{at}": self.cell(at) for at in sorted({*columns})} | more
        if self.relabelling:
            rows, output, read = self.relabelling
            source = rows.select({*columns, read}, [*rows.lanes, *names])
            return f"SELECT {', '.join([*cells, f'{output} AS y', *names])} FROM ({source}) AS r"
        if self.kept_as:
            return f"SELECT {', '.join([*cells, 'y', *names])} FROM {self.kept_as}"
        table, hashed = self.table, self.reader.engine.hashed
        needs_time = self.period is not None or "latest" in names
        real_from = self.repeats.real_from
        needs_turn = self.repeats.copies is not None or real_from < ONCE
        needs_unit = needs_time or self.share < 1 or bool({"fold", "unit"} & {*names})
        roles = {"w": table.weight_sql, "g": table.group_sql, "moment": table.time_sql}
        raw = cells | {"y": self._label(), "outcome": self.reader.target}
        raw |= {name: sql for name, sql in roles.items() if sql}
        if needs_unit or needs_turn or "h" in names:
            raw["h"] = self.hash_of(range(len(self.schema)))
        query = self.reader.fenced(self.reader.select(raw))

        def add(name: str, sql: str, condition: str = "") -> str:
            added = f"(SELECT r.*, {sql} AS {name} FROM {query} AS r)"
            return f"(SELECT * FROM {added} AS r WHERE {condition})" if condition else added

        if self.repeats.copies is not None or (needs_turn and needs_unit):
            order = ", ".join([name for name in ("moment", "g", "w") if name in raw] or ["h"])
            turn = f"ROW_NUMBER() OVER (PARTITION BY h, outcome ORDER BY {order}) - 1"
            some_are_real = 1 < real_from < ONCE
            query = add("alike", "COUNT(*) OVER (PARTITION BY h)" if some_are_real else "1")
            query = add("turn", turn, self._is_no_copy())
        if needs_unit:
            apart = f"CASE WHEN alike >= {real_from} THEN {hashed(['h', 'outcome', 'turn'])}"
            unit = f"{apart} ELSE h END" if real_from < ONCE else "h"
            grouped = f"CASE WHEN g IS NULL THEN {unit} ELSE {hashed(['g'])} END"
            sampled = f"unit % {_SHARES} < {round(self.share * _SHARES)}" * (self.share < 1)
            query = add("unit", grouped if "g" in raw else unit, sampled)
        if needs_time:
            latest = "MAX(moment) OVER (PARTITION BY unit)" if "g" in raw else "moment"
            since, until = map(self.reader.literal, self.period or (-inf, inf))
            query = add("latest", latest, f"latest >= {since} AND latest < {until}")
        derived = self._lanes_sql() | {"fold": f"unit % {N_FOLDS}"}
        if "fold" in names and self.encoding.n_rows <= LARGE_TABLE:
            # Units are dealt in turn, in order of their outcomes, so that the folds are alike.
            outcome = "y" if self.encoding.n_classes else derived["a2"]
            query = add("usual", f"AVG({outcome}) OVER (PARTITION BY unit)")
            derived["fold"] = f"DENSE_RANK() OVER (ORDER BY usual, unit) % {N_FOLDS}"
        named = [f"{derived[name]} AS {name}" if name in derived else name for name in names]
        return f"SELECT {', '.join([*cells, 'y', *named])} FROM {query} AS r"

    def _label(self) -> str:
        """A row's position among the classes; past their end for any other label."""
        reader, classes = self.reader, self.table.classes
        if not classes:
            least, greatest = map(reader.literal, (self.encoding.least, self.encoding.greatest))
            return f"CASE WHEN {reader.target} BETWEEN {least} AND {greatest} THEN 0 ELSE 1 END"
        places = {label: at for at, label in enumerate(classes)}
        places |= {
            text: places[meant] for text, meant in self.table.target.spellings.items() if meant
        }
        spelt = (
            reader.dialect.text(y) if isinstance(y, str) else reader.literal(y) for y in places
        )
        arms = (f"WHEN {y} THEN {at}" for y, at in zip(spelt, places.values(), strict=True))
        return f"CASE {reader.target} {' '.join(arms)} ELSE {len(classes)} END"

    def _is_no_copy(self) -> str:
        if self.repeats.copies is None:
            return ""
        of_others, of_real = (
            f"CASE y {' '.join(f'WHEN {at} THEN {n}' for at, n in enumerate(copies))} ELSE 1 END"
            for copies in self.repeats.copies.tolist()
        )
        is_real = f"alike >= {self.repeats.real_from}"
        return f"turn % (CASE WHEN {is_real} THEN {of_real} ELSE {of_others} END) = 0"

    def _lanes_sql(self) -> dict[str, str]:
        """As `Encoding.targets` has them."""
        encoding, literal = self.encoding, self.reader.literal
        weight = literal(encoding.one)
        if encoding.heaviest is not None:
            steps = f"ROUND(w / {literal(encoding.heaviest)} * {literal(WEIGHT_STEPS)})"
            weight = f"{steps} * {literal(encoding.one / WEIGHT_STEPS)}"
        scaled = f"((outcome - {literal(encoding.centre)}) / {literal(encoding.radius)})"
        return {
            name: f"CAST(ROUND({' * '.join([weight, *[scaled] * power])}) AS BIGINT)"
            for power, name in enumerate(self.lanes)
        }


def is_presence(column: Column) -> bool:
    return not (column.kind == "number" or column.levels)


def rows_of(table: SurveyedTable, schema: Sequence[Column]) -> Rows:
    reader, encoding = table.reader, Encoding(len(table.classes), table.n_rows)

    def figures(*aggregates: str) -> list[float]:
        found = reader.fetch(reader.select({f"f{at}": sql for at, sql in enumerate(aggregates)}))
        return [float(figure) for figure in found.iloc[0]]

    if not table.classes:
        least, greatest = figures(f"MIN({reader.target})", f"MAX({reader.target})")
        encoding = encoding._replace(least=least, greatest=greatest)
    if weight := table.weight_sql:
        lightest, heaviest = figures(f"MIN({weight})", f"MAX({weight})")
        if lightest < heaviest:
            share = f"({weight} / {reader.literal(heaviest)})"
            spread = dispersion(*figures(f"AVG({share})", f"AVG({share} * {share})"))
            encoding = encoding._replace(heaviest=heaviest, dispersion=spread)
    return Rows(table, schema, encoding)
