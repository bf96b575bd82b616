"""Has the engine hash the rows, to count those that repeat and to fingerprint them all."""

import pandas as pd

from treecompile.indb.training.rows import Rows
from treecompile.learn.validation.repeats import sampled_one_in


def hashed_rows(rows: Rows, one_in: int) -> pd.DataFrame:
    """As `RepeatedRows.repeats` where `sampled`. Every line has the `total` of its rows' hashes."""
    names, sampled = ["h", "outcome", *rows.lanes[:1]], f"h % {one_in} = 0"
    # Short enough that any number of them add up in 63 bits.
    identity = f"{rows.reader.engine.hashed(names)} % 1000000007"
    keyed = (
        f"SELECT y, {identity} AS i, CASE WHEN {sampled} THEN h END AS k, "
        f"CASE WHEN {sampled} THEN outcome END AS o FROM ({rows.select([], names)}) AS r"
    )
    kinds = (
        "SELECT y AS label, CASE WHEN k IS NULL THEN 0 ELSE 1 END AS sampled, "
        "CAST(SUM(COUNT(*)) OVER (PARTITION BY k) AS BIGINT) AS alike, SUM(i) AS total, "
        f"COUNT(*) AS times FROM ({keyed}) AS r GROUP BY k, y, o"
    )
    found = rows.reader.fetch(
        "SELECT label, sampled, times, alike, CAST(SUM(total) AS BIGINT) AS total, "
        f"COUNT(*) AS n FROM ({kinds}) AS r GROUP BY label, sampled, times, alike"
    )
    rows.reader.log_scans("survey")
    return found


def twin_share(rows: Rows, column: int) -> float:
    """As `RepeatedRows.twin_share`."""
    others = rows.hash_of(at for at in range(len(rows.schema)) if at != column)
    one_in = sampled_one_in(rows.encoding.n_rows)
    sampled = f"({rows.select([], ['h'], line=others)}) AS r WHERE line % {one_in} = 0"
    twins = "CASE WHEN COUNT(*) OVER (PARTITION BY line) > 1 THEN 1 ELSE 0 END AS twinned"
    lines = f"SELECT COUNT(*) AS times, {twins} FROM {sampled} GROUP BY line, h"
    found = rows.reader.fetch(
        f"SELECT COALESCE(AVG(twinned), 0) AS s FROM ({lines}) AS r WHERE times > 1"
    )
    return float(found["s"].iloc[0])
