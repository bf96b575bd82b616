"""The one Jinja environment."""

from collections.abc import Callable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from treecompile.emit.comments import comment


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("treecompile_templates", ""),
        undefined=StrictUndefined,
        autoescape=select_autoescape(["html.j2"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["comment"] = comment
    return environment


def macro(template_name: str, name: str) -> Callable[..., str]:
    """A macro of a file in `templates/`, as a function."""
    return getattr(_environment().get_template(template_name).module, name)  # type: ignore[no-any-return]


def render(template_name: str, **context: object) -> str:
    """Fill a file in `templates/`."""
    return _environment().get_template(template_name).render(context)
