"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from treecompile.errors import TreecompileError, import_extra
from treecompile.files.layout.rows import SAMPLE_ROWS, RowFilter, find_layout, in_frames
from treecompile.files.notes import quoted, some
from treecompile.files.options import ReadOptions
from treecompile.files.source import Request, Source
from treecompile.files.values.cells import ErrorCell, as_text
from treecompile.notices import counted, notice

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def open_workbook(
    path: Path, title: str, options: ReadOptions, request: Request, stack: ExitStack
) -> Source:
    calamine = import_extra("python_calamine", "excel", "Reading a workbook")
    try:
        book = stack.enter_context(calamine.load_workbook(stack.enter_context(path.open("rb"))))
        sheet, merged = _sheet(book, path, title, options.sheet, calamine)
        cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except calamine.CalamineError as error:
        raise TreecompileError(
            f"Cannot read {title} as a workbook: {error}. Save it again."
        ) from None
    for (top, left), (bottom, right) in merged:
        # It shows its value in each of its rows. One that spans columns cannot say which it means.
        for row in cells[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = cells[top][left : left + 1]
    margin = min((at for row in cells for at, c in enumerate(row[:50]) if c != ""), default=0)
    cells = [[_plain(cell, calamine.CellError) for cell in row[margin:]] for row in cells]
    first = [list(map(as_text, row)) for row in cells[: SAMPLE_ROWS + (options.header_row or 0)]]
    layout = find_layout(first, title, options, request)
    _report_gaps(cells, merged, layout.rows_above)
    rows = RowFilter(layout, title).data_rows(islice(enumerate(cells, 1), layout.rows_above, None))
    return Source(
        title,
        in_frames(rows, layout.names, request.streamed),
        is_file=True,
        typed=False,
        header_row=layout.rows_above,
        header=layout.header,
        notation=layout.notation(),
    )


def _report_gaps(cells: list[list[Any]], merged: list[Any], header_row: int) -> None:
    """Cells below the header that show something in a spreadsheet, yet hold no value."""
    rows = islice(enumerate(cells, 1), header_row, None)
    if errors := [(at, cell) for at, row in rows for cell in row if isinstance(cell, ErrorCell)]:
        row, first = errors[0]
        notice(
            f"Read {counted(len(errors), 'error cell')} as missing, "
            f"first {first.text} in row {row}."
        )
    if tops := [
        top + 1 for (top, left), (_, right) in merged if top >= header_row and left < right
    ]:
        notice(
            f"Found {counted(len(tops), 'range')} merged across columns, first in row {min(tops)}, "
            "and read all but the first cell of each as missing."
        )


def _plain(cell: Any, error_type: Any) -> Any:
    if isinstance(cell, error_type):
        return ErrorCell(cell.value)
    # A workbook stores every number as a double.
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16 else cell


def _with_merged_ranges(book: Any, path: Path, name: str, calamine: Any) -> tuple[Any, list[Any]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        return sheet, sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), list(_spanned(path, name))


def _spanned(path: Path, name: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The merged ranges of an OpenDocument sheet, which calamine does not give."""

    def count(element: Any, what: str) -> int:
        return int(element.get(f"{_TABLE}number-{what}", 1))

    with ZipFile(path) as archive:
        content = archive.read("content.xml")
    tables = fromstring(content).iter(f"{_TABLE}table") if b"-spanned=" in content else ()
    for table in (table for table in tables if table.get(f"{_TABLE}name") == name):
        top = 0
        for row in table.iter(f"{_TABLE}table-row"):
            left = 0
            for cell in row:
                height, width = count(cell, "rows-spanned"), count(cell, "columns-spanned")
                if height * width > 1:
                    yield (top, left), (top + height - 1, left + width - 1)
                left += count(cell, "columns-repeated")
            top += count(row, "rows-repeated")


def _sheet(
    book: Any, path: Path, title: str, wanted: str | int | None, calamine: Any
) -> tuple[Any, list[Any]]:
    """The one that was asked for, or else the first that holds more than a note."""
    names: list[str] = book.sheet_names
    by_key = {str(number): name for number, name in enumerate(names, 1)} | {n: n for n in names}
    if wanted is not None and str(wanted) not in by_key:
        raise TreecompileError(
            f"{title} has no sheet {quoted(str(wanted))}. Give --sheet one of {some(names, 12)}."
        )
    for name in [*names, names[0]] if wanted is None else [by_key[str(wanted)]]:
        sheet, merged = _with_merged_ranges(book, path, name, calamine)
        if sheet.height > 1 and sheet.width > 1:
            break
    if wanted is None and (others := [other for other in names if other != name]):
        notice(f"Read the sheet {quoted(name)}. --sheet picks another: {some(others)}.")
    return sheet, merged
