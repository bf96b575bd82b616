"""Opens whatever was given as MODEL."""

import re
from os import PathLike

from treecompile.errors import TreecompileError
from treecompile.model.file import from_json, read_model_bytes
from treecompile.model.model import Model

_PICKLE_START = b"\x80"


def load(path: str | PathLike[str]) -> Model:
    """Open a model file, LightGBM's saved text or XGBoost's saved JSON. No code in it is run."""
    # A Path keeps one slash of a URL's two. The message leaves the URL out, for its password.
    if re.match(r"[\w+]{2,}:/", str(path)):
        raise TreecompileError("MODEL is a URL. Give a model file's path first, and DATA after it.")
    content = read_model_bytes(path)
    if content.startswith(_PICKLE_START):
        raise TreecompileError(
            f"{path} is a pickle, which can run code and is never loaded. If you trust it, load it "
            "in Python and call treecompile.save(treecompile.from_model(estimator), 'model.json')."
        )
    start = content[:200].lstrip()
    if start.startswith(b"tree") or (start.startswith(b"{") and b"learner" in start[:40]):
        from treecompile.importers.registry import from_saved

        return from_saved(content, str(path))
    return from_json(content, str(path))
