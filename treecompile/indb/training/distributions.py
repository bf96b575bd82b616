"""How the values were spread in the rows that a tree was grown on."""

from collections.abc import Sequence

from treecompile.columns.distributions import distribution_of, edges_of
from treecompile.columns.schema import Column, Distribution
from treecompile.indb.distributions import count_cells_in
from treecompile.indb.training.binning import Binning


def distributions_in_database(binning: Binning, used: Sequence[Column]) -> dict[str, Distribution]:
    rows, names = binning.rows, {column.name for column in used}
    columns = {at: column for at, column in enumerate(rows.schema) if column.name in names}
    cells = [
        (
            f"x{at}",
            # Every category is known here, so the engine need not look them up.
            Column(column.name, column.kind, spellings=column.blanks),
            edges_of(*binning.numbers[at].occupied()) if column.kind == "number" else (),
        )
        for at, column in columns.items()
    ]
    n_rows, counts = count_cells_in(rows.reader.relation, cells, f"({rows.select(columns)})")
    table = rows.table
    return {
        column.name: distribution_of(
            n_rows, edges, counts[column.name], table.seen_once.get(column.name, 0) / table.n_rows
        )
        for _, column, edges in cells
    }
