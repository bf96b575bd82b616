"""SQL for a row's weight and time, once every row is known to have one."""

import re
from math import inf

from treecompile.columns.policy import demands
from treecompile.errors import TreecompileError
from treecompile.files.cells import as_text
from treecompile.files.notes import quoted
from treecompile.indb.profiles import some_texts
from treecompile.indb.reading import Reader
from treecompile.indb.relation import Relation

_YEAR_FIRST = re.compile(r"\d{4}-\d\d-\d\d")


def weight_sql(reader: Reader, name: str) -> str:
    check_is_number(reader.relation, name, demands.WEIGHT)
    weight = reader.cell(name, "number")
    check_demand(reader, name, weight, demands.WEIGHT)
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
    check_demand(reader, name, time, demands.TIME)
    return time


def check_is_number(relation: Relation, name: str, demand: demands.Demand) -> None:
    if relation.types[name] != "number":
        raise TreecompileError(
            f"{relation.title}: column {quoted(name)} is not of a type of number, "
            f"{demand.problem.partition('.')[0]}. Cast it in a view, and train on that."
        )


def check_demand(reader: Reader, name: str, number: str, demand: demands.Demand) -> None:
    """Rows have no numbers in a database, so a wrong one is named by its first other cell."""
    relation = reader.relation
    key = next((other for other in relation.types if other != name), name)
    is_fine = (
        f"ABS({number}) < {reader.literal(inf)} AND {number} >= {reader.literal(demand.least)}"
    )
    shown = reader.select({"k": relation.column(key), "x": relation.column(name)})
    wrong = relation.database.rows(f"{shown} AND NOT COALESCE({is_fine}, 1 = 0) LIMIT 1")
    for key_text, text in (map(as_text, row) for row in wrong):
        held = f"holds {quoted(text)}" if text else "is empty"
        raise TreecompileError(
            f"{relation.title}, in a row where {quoted(key)} is {quoted(key_text)}: "
            f"column {quoted(name)} {held}, {demand.problem}"
        )
