"""SQL for a row's weight, time or amount, once every row is known to have one."""

import re

from treecompile.columns.policy import demands
from treecompile.columns.schema import Column
from treecompile.errors import TreecompileError
from treecompile.files.notes import quoted
from treecompile.files.values.cells import as_text
from treecompile.indb.distributions import scoring_cell
from treecompile.indb.profiles import some_texts
from treecompile.indb.reading import Reader
from treecompile.indb.relation import Relation

_YEAR_FIRST = re.compile(r"\d{4}-\d\d-\d\d")


def amount_sql(relation: Relation, name: str, demand: demands.Demand, where: str = "1 = 1") -> str:
    """A weight or a number to predict, in the rows that meet `where`."""
    check_is_number(relation, name, demand)
    amount = scoring_cell(relation, name, Column(name, "number"))
    check_demand(relation, name, amount, demand, where)
    return amount


def weight_sql(reader: Reader, name: str) -> str:
    amount_sql(reader.relation, name, demands.WEIGHT, f"{reader.target} IS NOT NULL")
    weight = reader.cell(name, "number")
    largest = reader.fetch(reader.select({"w": f"MAX({weight})"}))
    demands.check_weights(name, largest["w"].item())
    return weight


def time_sql(reader: Reader, name: str) -> str:
    """Dates become seconds."""
    relation = reader.relation
    seconds = reader.engine.seconds
    if relation.types[name] == "number":
        time = reader.cell(name, "number")
    elif relation.types[name] == "date":
        time = seconds.format(relation.column(name))
    elif odd := [text for text in some_texts(reader, name) if not _YEAR_FIRST.match(text)]:
        raise TreecompileError(
            f"{relation.title}: column {quoted(name)} holds {quoted(min(odd))}, but in a database "
            "--time needs numbers, a type of date, or text such as 2024-03-05."
        )
    else:
        time = seconds.format(reader.cell(name, "text"))
    check_demand(relation, name, time, demands.TIME, f"{reader.target} IS NOT NULL")
    return time


def check_is_number(relation: Relation, name: str, demand: demands.Demand) -> None:
    if relation.types[name] != "number":
        raise TreecompileError(
            f"{relation.title}: column {quoted(name)} is not of a type of number, "
            f"{demand.problem.partition('.')[0]}. Cast it in a view, and use that."
        )


def check_demand(
    relation: Relation, name: str, number: str, demand: demands.Demand, where: str = "1 = 1"
) -> None:
    """Rows have no numbers in a database, so a wrong one is named by its first other cell."""
    key = next((other for other in relation.stored if other != name), name)
    least, most = map(relation.dialect.double, (demand.least, demand.most))
    is_wrong = f"{number} < {least} OR {number} > {most}"
    is_wrong += f" OR {number} IS NULL" * (not demand.may_be_empty)
    wrong = relation.database.rows(
        f"SELECT {relation.column(key)} AS k, {relation.column(name)} AS x "
        f"FROM {relation.reference} AS t WHERE {where} AND ({is_wrong}) LIMIT 1"
    )
    for key_text, text in (map(as_text, row) for row in wrong):
        held = f"holds {quoted(text)}" if text else "is empty"
        raise TreecompileError(
            f"{relation.title}, in a row where {quoted(key)} is {quoted(key_text)}: "
            f"column {quoted(name)} {held}, {demand.problem}"
        )
