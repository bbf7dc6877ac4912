"""A file's bytes, uncompressed, as UTF-8 blocks that end where a line does."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from tieflow_state.errors import BadInput
from tieflow_stream.reading.formats.quoting import rest_of_cell
from tieflow_stream.reading.rejects import printable

MAX_LINE_BYTES = 1 << 20
BLOCK_BYTES = 1 << 20
HEAD_BYTES = 1 << 16
NOT_UTF8 = "is not UTF-8; pass --encoding, such as cp1252 or utf-16"

_MAGIC = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"BZh91AY": "bz2"}


class File:
    """`name` is what messages call it, which for piped input is not its `path`."""

    def __init__(self, path: Path, name: str, encoding: str | None = None) -> None:
        self.path, self.name, self.encoding = path, name, encoding
        with self.failing_clearly(), path.open("rb") as file:
            self.magic = file.read(8)
        self.compression = next(
            (kind for start, kind in _MAGIC.items() if self.magic.startswith(start)), None
        )

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{printable(self.name)}: {cause}")

    @contextmanager
    def failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise self.error(f"not {self.encoding} text; pass another --encoding") from None
        except (OSError, pa.ArrowException) as error:
            cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            raise self.error(f"cannot be read: {printable(cause)}") from None

    def describe(self, layout: str) -> str:
        return ", ".join(filter(None, (layout, self.encoding, self.compression)))

    def head(self) -> bytes:
        """The first block that is not all blank, with the blank ones before it."""
        head = b""
        for block in self.blocks(size=HEAD_BYTES):
            head += block
            if block.strip() or len(head) > MAX_LINE_BYTES:
                break
        return head

    def blocks(self, skip_lines: int = 0, quoted: bool = False, size: int = 0) -> Iterator[bytes]:
        """With `quoted`, a block does not end inside a quoted cell."""
        with self.failing_clearly(), self.open() as stream:
            for _ in range(skip_lines):
                stream.readline()
            # No line that lies within one read can pass the limit, so only the last one is measured.
            while block := stream.read(size or BLOCK_BYTES):
                block += self._rest_of_line(stream, len(block) - block.rfind(b"\n") - 1)
                if quoted:
                    block += rest_of_cell(block, lambda: self._rest_of_line(stream, 0))
                yield block

    def open(self) -> Any:
        stream: Any = self.path.open("rb", buffering=HEAD_BYTES)
        if self.compression:
            stream = io.BufferedReader(pa.CompressedInputStream(stream, self.compression), HEAD_BYTES)
        start = stream.peek(HEAD_BYTES)
        if self.encoding or (b"\r" in start and b"\n" not in start):
            errors = "strict" if self.encoding else "surrogateescape"
            stream = io.BufferedReader(_Utf8(io.TextIOWrapper(stream, self.encoding or "utf-8", errors)))
        if stream.peek(3).startswith(codecs.BOM_UTF8):
            stream.read(3)
        return stream

    def _rest_of_line(self, stream: Any, bytes_so_far: int) -> bytes:
        rest: bytes = stream.readline(MAX_LINE_BYTES + 1)
        if bytes_so_far + len(rest) > MAX_LINE_BYTES:
            raise self.error(f"has a line longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
        return rest


class _Utf8(io.RawIOBase):
    """Decoded text as UTF-8 bytes, with every kind of line end made a line feed."""

    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text = text

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._text.read(len(buffer) // 4).encode(errors="surrogateescape")
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._text.close()
        super().close()
