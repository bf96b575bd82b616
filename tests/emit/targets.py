"""Compiles a model for a language or an engine, and verifies the file."""

import runpy

import treecompile as tc
from tests.emit import models
from tests.engines import ENGINES, engine, require_program

LANGUAGES = {"py": None, "mjs": "node", "c": "cc", "java": "javac"}
TARGETS = (*LANGUAGES, *ENGINES)
EMBEDDED = ("sqlite", "duckdb", "spark", "clickhouse")

SAMPLES = {
    "awkward": models.awkward,
    "thresholds": models.thresholds,
    "lone leaf": models.lone_leaf,
    "text labels": lambda: models.random_tree(0),
    "integer labels": lambda: models.random_tree(1),
    "float labels": lambda: models.random_tree(2),
    "boolean labels": lambda: models.random_tree(3),
    "forest": lambda: models.random_ensemble(0),
    "boosted": lambda: models.random_ensemble(1),
    "forest whose ties go last": lambda: models.random_ensemble(2),
    "huge scores": lambda: models.stumps(4, step=400.0),
    "forest with a cut-off": models.forest_with_cutoff,
    "ordered and presence": models.graded,
    "regression": lambda: models.random_regression(0),
    "mean of numbers": lambda: models.random_regressors("mean"),
    "sum of logarithms": lambda: models.random_regressors("exp"),
    "scorecard": models.scorecard,
    "scorecard with a cut-off": lambda: models.scorecard(cutoff=-50.0, seed=1),
    "scorecard of three classes": lambda: models.scorecard(("a", "b", "c")),
    "scorecard past 32 bits": lambda: models.scorecard((), unit=10**9, decimals=-3),
}


def write(model, target, folder, **options):
    if target in LANGUAGES:
        if LANGUAGES[target]:
            require_program(LANGUAGES[target])
        path = folder / f"Predict.{target}"
        tc.save(model, path, **options)
    else:
        path = folder / "score.sql"
        tc.save(model, path, dialect=engine(target).dialect, **options)
    return path


def verified(model, target, folder, data=None, **options):
    """The report, which must be a pass."""
    path = write(model, target, folder, **options)
    db = None if target in (*LANGUAGES, *EMBEDDED) else engine(target).source
    report = tc.verify(model, path, db=db, data=data)
    assert report, str(report)
    return report


def imported(model, folder):
    return runpy.run_path(str(write(model, "py", folder)))
