"""Gives a command the options that a dataclass declares, and lists them under headings."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand

from treecompile.options import Help, flag_of

Command = Callable[..., None]
Given = dict[str, Any]
"""The options that were typed, by keyword. The rest keep the dataclass's defaults."""


def with_options(**groups: Any) -> Callable[[Command], Command]:
    """Replace each named parameter by a dataclass's options. It then receives those given."""
    declared = {
        group: {each.name: _parameter(each) for each in fields(kind) if "help" in each.metadata}
        for group, kind in groups.items()
    }

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathering(**arguments: Any) -> None:
            for group, keywords in declared.items():
                typed = {keyword: arguments.pop(keyword) for keyword in keywords}
                arguments[group] = {k: v for k, v in typed.items() if v is not None}
            command(**arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        parameters = [*own, *(p for group in declared.values() for p in group.values())]
        gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gathering.__annotations__ = {p.name: p.annotation for p in parameters}
        return gathering

    return decorate


def _parameter(declared: Any) -> inspect.Parameter:
    told: Help = declared.metadata["help"]
    offered = Option(
        told.flag or flag_of(declared.name),
        metavar=told.metavar,
        help=told.text,
        rich_help_panel=told.heading,
        show_default=False,
    )
    annotation = Annotated[(told.typed_as or declared.type) | None, offered]  # type: ignore[valid-type]
    return inspect.Parameter(
        declared.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


class HeadedCommand(TyperCommand):
    """Typer groups options only through Rich, which is slow to load."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                heading = getattr(parameter, "rich_help_panel", None)
                kind = f"{parameter.param_type_name.title()}s"
                sections.setdefault(heading or kind, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)
