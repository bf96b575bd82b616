"""Learn a decision tree from a table and compile it to code that needs nothing to run."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treecompile.api.estimator import TreeClassifier as TreeClassifier
    from treecompile.api.estimator import TreeRegressor as TreeRegressor
    from treecompile.api.loading import load as load
    from treecompile.api.reviewing import diff as diff
    from treecompile.api.reviewing import drift as drift
    from treecompile.api.reviewing import evaluate as evaluate
    from treecompile.api.reviewing import show as show
    from treecompile.api.saving import save as save
    from treecompile.api.training import train as train
    from treecompile.api.verifying import verify as verify
    from treecompile.emit.braces.c import to_c as to_c
    from treecompile.emit.braces.java import to_java as to_java
    from treecompile.emit.braces.javascript import to_javascript as to_javascript
    from treecompile.emit.python.source import to_python as to_python
    from treecompile.emit.sql.query import to_sql as to_sql
    from treecompile.errors import TreecompileError as TreecompileError
    from treecompile.importers.registry import from_model as from_model
    from treecompile.model.model import Model as Model

# Names load on first use, so that a command pays only for the libraries it needs.
_HOMES = {
    "Model": "model.model",
    "TreeClassifier": "api.estimator",
    "TreeRegressor": "api.estimator",
    "TreecompileError": "errors",
    "diff": "api.reviewing",
    "drift": "api.reviewing",
    "evaluate": "api.reviewing",
    "from_model": "importers.registry",
    "load": "api.loading",
    "save": "api.saving",
    "show": "api.reviewing",
    "to_c": "emit.braces.c",
    "to_java": "emit.braces.java",
    "to_javascript": "emit.braces.javascript",
    "to_python": "emit.python.source",
    "to_sql": "emit.sql.query",
    "train": "api.training",
    "verify": "api.verifying",
}
# The estimators need scikit-learn, which `import *` must not.
__all__ = [name for name in _HOMES if _HOMES[name] != "api.estimator"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'treecompile' has no attribute {name!r}")
        import_module("treecompile.api.notebooks")
        return getattr(import_module(f"treecompile.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return list(_HOMES)
