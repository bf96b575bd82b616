"""Reads a column of true labels by a model's classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from treecompile.columns.inference.kinds import BOOLEAN_CODES
from treecompile.columns.schema import MAX_CLASSES, MISSING, Column, Label
from treecompile.columns.stand_ins import stand_ins
from treecompile.files.names import fold, tidy
from treecompile.files.source import Source
from treecompile.files.values.cells import as_text, factorize
from treecompile.files.values.numbers import is_missing_mark, parse_numbers


class LabelReader:
    """`labels` starts as the classes, and grows by each label that the model does not know."""

    def __init__(self, classes: Sequence[Label], source: Source) -> None:
        self.labels = list(classes)
        self._source = source
        self._most = len(classes) + MAX_CLASSES
        self._exact = {as_text(label): code for code, label in enumerate(classes)}
        self._folded = {fold(text): code for text, code in self._exact.items()}
        # An engine may hold `yes` and `no` as booleans.
        texts = tuple(label for label in classes if isinstance(label, str))
        meanings = stand_ins(Column("", "text", texts), texts) if source.typed else {}
        self._stored = {word: meanings.get(code) for word, code in BOOLEAN_CODES.items()}

    def read(self, series: pd.Series[Any]) -> NDArray[Any]:
        """Each row's position in `labels`, or MISSING."""
        cells, codes = factorize(series), []
        for position, text in enumerate(cells.texts):
            text = (cells.origin == "boolean" and self._stored.get(text)) or text
            codes.append(self._code(text, str(series.name)))
            if len(self.labels) > self._most:
                problem = (
                    f"one of over {MAX_CLASSES:,} labels that the model does not know. "
                    "Name the column of true labels with --target."
                )
                raise self._source.cell_error(series, cells, [position], problem)
        return cells.coded(codes, len(self.labels))

    def _code(self, text: str, column: str) -> int:
        if text in self._exact:
            return self._exact[text]
        are_text = isinstance(self.labels[0], str)
        if not text.strip() or (not are_text and is_missing_mark(text)):
            return MISSING
        if not are_text:
            parsed = parse_numbers([text], self._source.notation)
            number = BOOLEAN_CODES.get(fold(text), float(parsed.numbers[0]))
            if number in self.labels:
                return self.labels.index(number)
        if tidy(text) in self._exact or fold(text) in self._folded:
            self._source.notes.add("Matched labels in {}, ignoring case and spaces.", column)
            return self._exact.get(tidy(text), self._folded[fold(text)])
        self._source.notes.add("{} has labels that the model never gives.", column)
        self._exact[text] = self._folded[fold(text)] = len(self.labels)
        self.labels.append(tidy(text))
        return self._exact[text]
