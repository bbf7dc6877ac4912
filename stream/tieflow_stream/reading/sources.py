"""From whatever a caller hands over to the inputs in it."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from tieflow_state.errors import BadInput
from tieflow_stream.reading.formats.frames import ParquetInput, frame_input, records_input, tuples_input
from tieflow_stream.reading.formats.inputs import Input
from tieflow_stream.reading.formats.streams import NOT_UTF8, File
from tieflow_stream.reading.layouts.column_flags import ColumnFlag
from tieflow_stream.reading.options import ReadOptions
from tieflow_stream.reading.rejects import printable
from tieflow_stream.reading.roles import Roles

# A path, a glob, "-" for standard input, a list of those, a DataFrame or Arrow table, or rows.
Source = str | os.PathLike[str] | Iterable[Any] | Any

_JSON_ARRAY = re.compile(rb"\s*\[\s*[{\]]")
_JSON_OBJECT = re.compile(rb'(?:[^\n,;\t]*\n){0,3}\s*\{\s*"')


def open_inputs(source: Source, roles: Roles, options: ReadOptions, flag: ColumnFlag) -> Iterator[Input]:
    """Each input can be read until the next is asked for. A missing file is refused at once."""
    if isinstance(source, str | os.PathLike):
        source = [source]
    elif any(hasattr(source, mark) for mark in ("__arrow_c_stream__", "iloc", "collect_schema")):
        return iter([frame_input(source)])
    if not isinstance(source, Iterable) or isinstance(source, Mapping | bytes) or hasattr(source, "read"):
        raise BadInput(f"cannot read a {type(source).__name__}; give a path, a DataFrame or a list of tuples")
    rest = iter(source)
    first = list(islice(rest, 1))
    items = source if isinstance(source, Sequence) else chain(first, rest)
    if first and isinstance(first[0], str | os.PathLike):
        return _file_inputs(_paths(list(items), options), roles, options, flag)
    if first and (isinstance(first[0], Mapping) or hasattr(first[0], "_asdict")):
        records = [_record(item) for item in items]
        return iter([records_input(records, "the rows", "rows in memory", in_memory=True)])
    return iter([tuples_input(items, roles)])


def _record(item: Any) -> Mapping[str, object]:
    record = item._asdict() if hasattr(item, "_asdict") else item
    if not isinstance(record, Mapping):
        raise BadInput("rows must be all tuples, or all dicts and named tuples")
    return record


def _paths(patterns: list[Any], options: ReadOptions) -> list[str]:
    if not all(isinstance(pattern, str | os.PathLike) for pattern in patterns):
        raise BadInput("give a list of paths or a list of rows; one row is written [(user, place, time)]")
    paths: list[str] = []
    for pattern in patterns:
        name = os.path.expanduser(pattern)  # noqa: PTH111
        if os.path.isdir(name):  # noqa: PTH112
            raise BadInput(f"{printable(name)} is a folder; name its files, as in '{printable(name)}/*.csv'")
        found = [name] if name == "-" or os.path.exists(name) else _matching(name)  # noqa: PTH110
        if not found:
            raise BadInput(f"{printable(name)}: no such file")
        paths += found
    rejects = Path(options.rejects) if options.rejects else None
    if rejects and rejects.exists() and any(path != "-" and rejects.samefile(path) for path in paths):
        raise BadInput(f"--rejects would overwrite the input {printable(str(rejects))}")
    return list(dict.fromkeys(paths))


def _matching(pattern: str) -> list[str]:
    return sorted(name for name in glob.glob(pattern, recursive=True) if Path(name).is_file())  # noqa: PTH207


def _file_inputs(paths: list[str], roles: Roles, options: ReadOptions, flag: ColumnFlag) -> Iterator[Input]:
    all_empty = True
    for name in paths:
        with _on_disk(name) as path:
            file = File(path, "standard input" if name == "-" else name, options.encoding)
            if opened := _file_input(file, options, flag.header_keys(roles), len(flag.listed)):
                all_empty = False
                yield opened
    if all_empty:
        raise file.error("is empty")


@contextmanager
def _on_disk(name: str) -> Iterator[Path]:
    """A pipe can be read only once, so it is copied first."""
    if name != "-" and Path(name).is_file():
        yield Path(name)
        return
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile(prefix="tieflow-") as copy:
        try:
            pipe: BinaryIO = sys.stdin.buffer if name == "-" else Path(name).open("rb")  # noqa: SIM115
            shutil.copyfileobj(pipe, copy)
            copy.flush()
        except OSError as error:
            raise BadInput(f"{printable(name)}: cannot be read: {error.strerror}") from None
        if name != "-":
            pipe.close()
        yield Path(copy.name)


def _file_input(file: File, options: ReadOptions, names: frozenset[str], listed_columns: int) -> Input | None:
    """The format is told from the content, never from the name. None if the file is empty."""
    if file.magic.startswith(b"PAR1"):
        return ParquetInput(file)
    if file.magic.startswith(b"PK\x03\x04"):
        from tieflow_stream.reading.formats.workbooks import workbook_input

        return workbook_input(file, options.sheet, names)
    with file.failing_clearly(), file.open() as stream:
        start = stream.read(4096)
    if 8 * start.count(0) > len(start):
        raise file.error(f"is no format that tieflow reads, or {NOT_UTF8}")
    is_array = _JSON_ARRAY.match(start)
    if is_array or _JSON_OBJECT.match(start):
        from tieflow_stream.reading.formats.json_records import JsonLinesInput, json_array_input

        return json_array_input(file) if is_array else JsonLinesInput(file, file.head())
    from tieflow_stream.reading.formats.delimited import DelimitedInput
    from tieflow_stream.reading.formats.dialects import read_head

    head = file.head()
    return (
        DelimitedInput(file, read_head(head, options.delimiter, names, listed_columns))
        if head.strip()
        else None
    )
