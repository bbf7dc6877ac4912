"""What the files that tieflow writes have in common."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tieflow_state.errors import BadInput

FORMULA_START = "^([=+\\-@\t\r'])"
"""A spreadsheet would run a cell that starts so. A `'` before it prevents that, and so needs one itself."""


@contextmanager
def explained(verb: str, path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn the system's errors into "cannot VERB PATH" and the cause."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise BadInput(f"cannot {verb} {os.fspath(path)!r}: {cause}") from None


@contextmanager
def written_whole(out: Path) -> Iterator[Path]:
    """A path in a private folder. The file there replaces `out` if the block ends well."""
    with explained("write", out), TemporaryDirectory(prefix=".tieflow-", dir=out.parent) as folder:
        # Arrow chooses a compression by the name, and knows only lower case.
        draft = Path(folder, out.name.lower())
        yield draft
        draft.replace(out)
