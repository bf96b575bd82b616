"""How a model was made, as the command that would make it again."""

import csv
import io
import shlex
from collections.abc import Sequence

from treecompile.model.model import Model
from treecompile.model.words import plain
from treecompile.options import flag_of

_OPPOSITES = {"out_of_core": "--in-memory"}


def provenance(model: Model) -> str:
    """Empty for a model that records none."""
    training = model.training
    if training.version is None:
        return ""
    command = ["treecompile train DATA", _typed("--target", model.target), *typed_options(model)]
    made = f"Model {model.id}, made by treecompile {training.version}"
    return f"{made} from rows with the fingerprint {training.fingerprint}:\n  {' '.join(command)}"


def typed_options(model: Model) -> list[str]:
    found = []
    for keyword, value in model.training.options.items():
        flag = flag_of(keyword)
        if isinstance(value, bool) and keyword != "positive":
            found.append(flag if value else _OPPOSITES.get(keyword, flag_of(f"no_{keyword}")))
        elif isinstance(value, dict):
            found += [_typed(flag, f"{k}={_listed(v)}" if v else k) for k, v in value.items()]
        elif keyword == "base":
            found.append(f"{flag} MODEL_{value}")
        else:
            found += [
                _typed(flag, each) for each in (value if isinstance(value, list) else [value])
            ]
    return found


def _typed(flag: str, value: object) -> str:
    text = plain(str(value))
    return f"{flag}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def _listed(levels: str | Sequence[object]) -> str:
    if isinstance(levels, str):
        return levels
    csv.writer(line := io.StringIO(), lineterminator="").writerow(levels)
    return line.getvalue()
