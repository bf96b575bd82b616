"""Opens whatever was given as MODEL."""

import re
from os import PathLike
from typing import Any

from treecompile.errors import TreecompileError
from treecompile.model.file import from_json, read_model_bytes
from treecompile.model.model import Model

_PICKLE_START = b"\x80"
_OTHER_FILES = {
    rb'\s*(booster\[\d+\]|0:(\[|leaf=)|\[?\s*\{\s*"nodeid")': "an XGBoost tree dump",
    rb'\s*\{\s*"name":\s*"tree"': "a LightGBM tree dump",
    rb"(?s)binf|.{8}\0\0.{0,300}(gbtree|gblinear|dart)": "in XGBoost's old binary format",
}


def load(path: str | PathLike[str], *, example: Any = None, missing: float | None = None) -> Model:
    """Open a model file, or one that LightGBM or XGBoost saved. No code in it is run.

    The keywords are those of `from_model`, for what those libraries' files do not record.
    """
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

        return from_saved(content, str(path), example, missing)
    for pattern, what in _OTHER_FILES.items():
        if re.match(pattern, content[:400]):
            raise TreecompileError(
                f"{path} is {what}, which cannot be imported. Load the model with the library that "
                "made it, and write it with save_model: as .json or .ubj, or in LightGBM as .txt."
            )
    return from_json(content, str(path))
