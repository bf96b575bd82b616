"""Lets a notebook show a model's picture. `model/` lies below the code that draws it."""

from treecompile.errors import TreecompileError
from treecompile.model.model import Model


def _picture(model: Model) -> str | None:
    from treecompile.review.picture import to_svg

    try:
        return to_svg(model)
    except TreecompileError:
        return None


Model._repr_svg_ = _picture  # type: ignore[attr-defined]
