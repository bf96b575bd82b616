"""How a CSV file is written, as its first lines show."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from treecompile.errors import TreecompileError
from treecompile.files.formats.text import MAX_ROW_BYTES, encoding_of, lines
from treecompile.files.options import ReadOptions
from treecompile.files.values.numbers import is_number

_SEPARATORS = [",", ";", "\t", "|"]
_LINES_LOOKED_AT, _CHARACTERS_LOOKED_AT = 40, 20_000
_ARFF = re.compile(r"(?:\s*%.*\n)*+\s*@relation\s", re.IGNORECASE)


@dataclass(frozen=True)
class CsvFile:
    path: Path
    title: str
    encoding: str
    separator: str
    """A space stands for any run of spaces and tabs."""
    padded_quotes: bool
    """Whether spaces may stand between a separator and an opening quote."""

    @property
    def is_plain(self) -> bool:
        """Whether Arrow can parse it as it is."""
        return self.separator.isascii() and not self.padded_quotes

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with the number of its first line. Slow: for samples and odd dialects."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        text: Iterator[str] = lines(self.path, self.encoding, self.title)
        if self.separator == " ":
            text = (line.replace("\t", " ").strip() + "\n" for line in text)
        # An added empty line ends as a row of its own, unless an open quote swallows it.
        reader = csv.reader(
            chain(text, ["\n"]), delimiter=self.separator, skipinitialspace=self.padded_quotes
        )
        line, row = 1, None
        try:
            row, following = next(reader), reader.line_num + 1
            for later in reader:
                yield line, row
                line, row, following = following, later, reader.line_num + 1
        except csv.Error:
            line, row = (following if row is not None else 1), None
        if row != []:
            raise open_quote_error(self.title, line)


def open_quote_error(title: str, line: int) -> TreecompileError:
    return TreecompileError(
        f"{title}, line {line}: a quote is never closed, or the row is over the limit of "
        f"{MAX_ROW_BYTES:,} bytes. Correct that row."
    )


def find_dialect(path: Path, title: str, options: ReadOptions, names: tuple[str, ...]) -> CsvFile:
    encoding = encoding_of(path, options.encoding)
    above = (options.header_row or 1) - 1
    start = "".join(islice(lines(path, encoding, title), above, above + _LINES_LOOKED_AT))
    if re.fullmatch(r"(?:\s*%.*\n)++\s*", start) and not above:
        start = "".join(islice(lines(path, encoding, title), 25 * _LINES_LOOKED_AT))
    if _ARFF.match(start):
        raise TreecompileError(
            f"{title} is an ARFF file, which treecompile does not read. Save it as CSV: the rows "
            "below @data, under a line of the @attribute names."
        )
    separator = options.separator or _find_separator(start)
    if not options.separator and separator not in start and _is_spaced(start, names):
        raise TreecompileError(
            f"{title} seems to have spaces between its columns. Pass --separator space, or "
            "--separator ',' if it is one column."
        )
    return CsvFile(path, title, encoding, separator, _pads_quotes(start, separator))


def _find_separator(start: str) -> str:
    present = [separator for separator in _SEPARATORS if separator in start]
    if present in ([], [","]):
        return ","
    from clevercsv import Detector

    sample = start[:_CHARACTERS_LOOKED_AT].rpartition("\n")[0] or start[:_CHARACTERS_LOOKED_AT]
    dialect = Detector().detect(sample, delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _is_spaced(start: str, names: tuple[str, ...]) -> bool:
    filled = [line.strip() for line in start.splitlines() if line.strip()]
    rows = [re.findall(r'"[^"]*"|\S+', line) for line in filled]
    if len(rows) < 2 or filled[0] in names or min(map(len, rows)) < 2:
        return False
    is_even = len(set(map(len, rows[1:]))) == 1
    return is_even and (len(rows[1]) > 2 or "  " in start or any(map(is_number, rows[1])))


def _pads_quotes(start: str, separator: str) -> bool:
    mark = re.escape(separator)
    unquoted = re.sub(rf'(^|{mark})"(?:[^"]|"")*+"?', r"\1", start, flags=re.MULTILINE)
    return separator == " " or bool(re.search(f'{mark} +"', unquoted))
