"""A whole store in one ZIP file, and back. docs/backup.md lists what the file holds."""

from tieflow.backups.layout import Copied
from tieflow.backups.restoring import restore
from tieflow.backups.saving import backup

__all__ = ["Copied", "backup", "restore"]
