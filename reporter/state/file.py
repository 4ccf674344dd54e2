"""State in a local file: locked while it is compared, and replaced atomically."""

import contextlib
import os
from pathlib import Path

import filelock

from reporter.errors import ReporterError
from reporter.state.store import LARGE_STORE_BYTES, SET_ASIDE_SUFFIX, Blob, ConflictError
from reporter.transport.deadline import Deadline

LOCK_SUFFIX = ".lock"
DRAFT_SUFFIX = ".tmp"


class FileStore:
    max_bytes = LARGE_STORE_BYTES

    def __init__(self, path: Path) -> None:
        self.name = f"file://{path}"
        self._path = path.resolve()

    def load(self, deadline: Deadline) -> Blob:
        try:
            data = self._path.read_bytes()
        except FileNotFoundError:
            return Blob(None, None)
        except OSError as error:
            raise ReporterError(str(error.strerror)) from None
        return Blob(data, None)

    def swap(
        self, previous: Blob, data: bytes, deadline: Deadline, *, set_aside: bool = False
    ) -> Blob:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self._beside(LOCK_SUFFIX), timeout=deadline.remaining()):
                if self.load(deadline).data != previous.data:
                    raise ConflictError
                if set_aside and previous.data:
                    with contextlib.suppress(OSError):
                        self._replace(self._beside(SET_ASIDE_SUFFIX), previous.data)
                self._replace(self._path, data)
        except filelock.Timeout:
            raise ReporterError("another process holds its lock") from None
        except OSError as error:
            raise ReporterError(str(error.strerror)) from None
        return Blob(data, None)

    def check_writable(self, current: Blob, deadline: Deadline) -> None:
        folder = next(parent for parent in self._path.parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise ReporterError(f"{folder} is not a writable folder; choose another `state`")

    def _beside(self, suffix: str) -> Path:
        return self._path.with_name(self._path.name + suffix)

    def _replace(self, path: Path, data: bytes) -> None:
        draft = self._beside(DRAFT_SUFFIX)
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        # The rename survives a power cut only once the folder is synced, where that is possible.
        with contextlib.suppress(OSError):
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
