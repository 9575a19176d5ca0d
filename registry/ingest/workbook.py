"""The sheets of a workbook as grids."""

import io
import re
import warnings
import zipfile
from datetime import date

from registry.errors import InputError
from registry.ingest.grid import Grid, check_text_cells
from registry.ingest.numbers import stored
from registry.ingest.options import shown

MAX_UNPACKED = 512 << 20

_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)\d""")
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*(\d+)""")
_EMPTY_CELL = re.compile(rb"<(?:\w+:)?c\s[^<>]*/>")
_EMPTY_ROW = re.compile(rb"<(?:\w+:)?row\s[^<>]*(?:/>|></(?:\w+:)?row>)")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^<>]*|/?)>")
_ODS_REPEATS = re.compile(rb"""number-(?:rows|columns)-repeated\s*=\s*["']\+?0*(\d{1,12})""")


def _ods_cells(content: bytes) -> int:
    """The cells up to each sheet's last value. One tag can stand for any number of rows or columns."""
    total = row = column = height = width = 0
    for tag, attributes in (match.groups() for match in _ODS_TAG.finditer(content)):
        count = int(repeats[1]) if (repeats := _ODS_REPEATS.search(attributes)) else 1
        if tag == b"table":
            total, row, height, width = total + height * width, 0, 0, 0
        elif tag == b"table-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value" in attributes or b"formula" in attributes:
                height, width = row, max(width, column)
    return total + height * width


def check_extent(source: str, archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one far cell in a tiny file could take all the memory."""
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise InputError(
            f"{source} unpacks to over {MAX_UNPACKED >> 20} MB, which is the limit for a workbook.",
            "Save the sheet as CSV.",
        )
    for member in archive.infolist():
        content = archive.read(member)
        if member.filename.lower() == "content.xml":
            check_text_cells(source, _ods_cells(content))
        if b"sheetData" not in content:
            continue
        content = _EMPTY_ROW.sub(b"", _EMPTY_CELL.sub(b"", content))
        letters = max(
            set(_COLUMN.findall(content)), key=lambda found: (len(found), found.upper()), default=b""
        )
        width = sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1][:9]))
        height = max((int(row[:12]) for row in set(_ROW.findall(content))), default=0)
        check_text_cells(source, width * height)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int | float) and not isinstance(value, bool):
        return stored(value)
    return value.isoformat() if isinstance(value, date) else str(value)


def read_workbook(source: str, data: bytes, wanted: str | None) -> list[Grid]:
    """Every visible sheet, and the wanted one even if it is hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    grids, cells = [], 0
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in book.sheets_metadata:
            hidden = about.visible != SheetVisibleEnum.Visible and about.name != wanted
            if hidden or about.typ != SheetTypeEnum.WorkSheet:
                continue
            # It warns of a coming change to merged cells, which are not used here.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                sheet = book.get_sheet_by_name(about.name)
            last_row, last_column = sheet.end or (0, 0)
            cells += (last_row + 1) * (last_column + 1)
            check_text_cells(source, cells)
            rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            name = f"{source}, sheet {shown(about.name)}"
            grids.append(Grid(name, rows, range(1, len(rows) + 1), about.name, "row"))
    except BaseException as error:
        # A damaged file can make the parser panic, and a panic is no Exception and has no class to import.
        expected = isinstance(error, CalamineError | OSError | ValueError | OverflowError)
        if not expected and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{source} cannot be opened as a workbook: {shown(str(error), 100)}.",
            "Remove any password and save it again, or save the sheet as CSV.",
        ) from None
    return grids
