"""A Model as a Java class."""

import json
import re
from typing import Any

from treecompile.emit.braces import shared
from treecompile.emit.branches import Test
from treecompile.emit.environment import render
from treecompile.emit.lowering import Limits
from treecompile.emit.options import CodeOptions
from treecompile.emit.syntax import Syntax
from treecompile.engines.literals import decimal
from treecompile.errors import TreecompileError
from treecompile.model.model import Model
from treecompile.model.tree import GroupSplit, Leaf
from treecompile.options import from_keywords

_KEYWORDS = """
abstract assert boolean break byte case catch char class const continue default do double else enum
extends false final finally float for goto if implements import instanceof int interface long native
new null package private protected public return short static strictfp super switch synchronized
this throw throws transient true try void volatile while
"""
_TAKEN_TYPES = re.compile(
    r"Arrays|BigDecimal|BigInteger|Boolean|Collections|Double|IllegalArgumentException|List|Long"
    r"|Map|Math|Number|Object|Prediction|Row|String|Tree\d+(Part\d+)?|permits|record|sealed|var|yield"
)
_METHOD_BYTES = 6000
"""HotSpot leaves a method of over 8,000 bytes to its interpreter."""
# A class file holds methods of up to 64 KB, and up to 65,535 constants.
_MOST_COLUMNS, _MOST_VALUES, _MOST_TREES = 4000, 7000, 10_000

SYNTAX = Syntax(
    shared.FORMS
    | {
        "in": "oneOf({x}, {v})",
        "not_in": "!oneOf({x}, {v})",
        "number.missing": "Double.isNaN({x})",
        "number.present": "!Double.isNaN({x})",
        "text.is": "{x}.equals({v})",
        "text.is_not": "!{x}.equals({v})",
        "text.missing": "{x}.isEmpty()",
        "text.present": "!{x}.isEmpty()",
        "true": "Boolean.TRUE.equals({x})",
        "false": "Boolean.FALSE.equals({x})",
        "boolean.missing": "{x} == null",
    },
    json.dumps,
    decimal,
)


def to_java(model: Model, class_name: str = "Predict", **keywords: Any) -> str:
    """One class for Java 8 or later. Its file must be called `<class_name>.java`."""
    options = from_keywords(CodeOptions, keywords)
    _check_names(class_name, options.package)
    _check_size(model)
    limits = Limits(routine_size=_METHOD_BYTES, size=_bytecode)
    language = shared.Language(SYNTAX, "row.", limits, _KEYWORDS.split())
    context = shared.context(model, language, options)
    source = render(
        "java/predict.java.j2", **context, class_name=class_name, package=options.package
    )
    # Before Java 18, javac reads a source file in the machine's own encoding.
    return re.sub(r"[^\x00-\x7f]", lambda found: json.dumps(found[0])[1:-1], source)


def _bytecode(item: Test | Leaf) -> int:
    """At most how many bytes a test or a leaf compiles to."""
    if isinstance(item, Leaf):
        return 24 + 9 * len(item.scores or item.counts)
    return 16 + 8 * len(item.values) + 10 * item.missing


def _is_name(name: str) -> bool:
    return name.isidentifier() and name not in ("_", *_KEYWORDS.split())


def _check_names(class_name: str, package: str | None) -> None:
    if package is not None and not all(map(_is_name, package.split("."))):
        raise TreecompileError(f"{package!r} cannot name a Java package. Use one such as com.shop.")
    if not _is_name(class_name) or _TAKEN_TYPES.fullmatch(class_name):
        raise TreecompileError(
            f"{class_name!r} cannot name the Java class. Use a name such as Predict.java."
        )


def _check_size(model: Model) -> None:
    splits = (node for tree in model.trees for node in tree.nodes if isinstance(node, GroupSplit))
    values = max((len(group) for split in splits for group in split.groups), default=0)
    for count, most, things in (
        (len(model.columns), _MOST_COLUMNS, "columns"),
        (values, _MOST_VALUES, "categories in a branch"),
        (len(model.trees), _MOST_TREES, "trees"),
    ):
        if count > most:
            raise TreecompileError(
                f"A Java class can take {most:,} {things}, and this model has {count:,}. Train a "
                "smaller one, with --max-leaves or --ignore, or compile it to another language."
            )
