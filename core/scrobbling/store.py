"""One service's account and outbox, in a directory that only the user can enter."""

import os
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from oddly.core.store.atomic import StoreError, delete_files, write_atomically
from oddly.core.store.paths import AppPaths
from oddly.core.store.record_log import RecordLog
from oddly.core.store.schemas.scrobbling import Account, Listen


class ScrobbleStore:
    """The account has no backup, so that its token is in one file. One lock covers both files."""

    def __init__(self, paths: AppPaths, service_name: str) -> None:
        self._account_path = paths.data / "scrobbling" / f"{service_name}.json"
        self._outbox = RecordLog[Listen](self._account_path.with_suffix(".jsonl"), Listen)

    @property
    def has_account(self) -> bool:
        return self._account_path.exists()

    def read_account(self) -> Account | None:
        try:
            return msgspec.json.decode(self._account_path.read_bytes(), type=Account)
        except FileNotFoundError:
            return None
        except ValueError:
            raise StoreError(f"{self._account_path} is corrupt: log in again") from None

    def save_account(self, account: Account) -> None:
        with self._outbox.lock():
            self._write_account(account)

    def set_last_error(self, account: Account, message: str) -> None:
        """Does nothing if `account` was replaced or deleted since it was read."""
        with self._outbox.lock():
            if self.read_account() == account:
                self._write_account(replace(account, last_error=message))

    def delete_account(self) -> int:
        """Delete the account and its outbox, and return the number of listens discarded."""
        with self._outbox.lock():
            listen_count = len(self.read_listens())
            self._outbox.delete()
            delete_files(self._account_path)
        return listen_count

    def read_listens(self) -> list[Listen]:
        """Return the outbox, oldest first."""
        return self._outbox.read_rows()

    def add_listen(self, listen: Listen) -> None:
        with self._outbox.lock():
            if self.has_account:
                self._outbox.append_rows([listen])

    def remove_listens(self, listens: Sequence[Listen]) -> None:
        if removed := set(listens):
            with self._outbox.lock():
                if stored := self.read_listens():
                    self._outbox.replace_rows([row for row in stored if row not in removed])

    def _write_account(self, account: Account) -> None:
        with write_atomically(self._account_path) as file:
            os.fchmod(file.fileno(), 0o600)
            file.write(msgspec.json.encode(account))
