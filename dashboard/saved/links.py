"""Links: a folder of frozen analyses, and a sample's settings in an address.

The folder needs no lock and no index, so several servers can share it.
A link's secret gives its token, and the token gives its file's name, each by a one-way hash. So only the
creator can delete a link, and the folder's listing gives no link away.
"""

import hashlib
import os
import re
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import click
from pydantic import ValidationError

from clusterlab.dashboard.analysis.methods import find_method
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import MEGABYTE, current_limits, variable_for
from clusterlab.dashboard.saved.conversion import live
from clusterlab.dashboard.saved.schema import SavedRecipe

DAY = 86_400
DRAFT_SECONDS = 3600  # an older draft was left by a server that died
LEAST_BYTES = 100_000  # that a link counts as, which bounds the number of files
LARGEST_SHARE = 0.1  # of the store, for one link
ENTRY = r"[0-9a-f]{32}\.[0-9]+\.(clusterlab|draft)"
GONE = "This link does not exist. It may have been deleted, have expired, or be mistyped."

MOST_CHARACTERS = 2000  # proxies refuse much longer addresses


@dataclass(frozen=True)
class Link:
    secret: str
    expires: date

    @property
    def token(self) -> str:
        return _hashed(self.secret)


def store_folder() -> Path:
    return Path(os.environ.get("CLUSTERLAB_STORE") or Path(click.get_app_dir("clusterlab"), "links"))


def create(content: bytes) -> Link:
    limits, folder = current_limits(), store_folder()
    quota = limits.store_megabytes * MEGABYTE
    if len(content) > LARGEST_SHARE * quota:
        raise UserError(
            f"This link would take {len(content) / MEGABYTE:,.1f} MB, and one may take "
            f"{LARGEST_SHARE * limits.store_megabytes:,g} MB (a tenth of {variable_for('store_megabytes')}). "
            "Leave the rows out, or send a saved file."
        )
    expires = int(time.time()) + limits.link_days * DAY
    link = Link(secrets.token_hex(16), date.fromtimestamp(expires))
    draft = folder / f"{_hashed(link.token)}.{int(time.time()) + DRAFT_SECONDS}.draft"
    with _in_words():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        sweep()
        try:
            with draft.open("xb") as file:
                # The room is claimed before it is counted, so two servers cannot both take the last of it.
                file.truncate(len(content))
                if _bytes_in_use() > quota:
                    raise UserError(
                        "This server's store of links is full. Delete a link, wait for some to expire, "
                        "or send a saved file."
                    )
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(folder / f"{_hashed(link.token)}.{expires}.clusterlab")
        finally:
            draft.unlink(missing_ok=True)
    return link


def fetch(token: str) -> bytes:
    with _in_words(), suppress(FileNotFoundError):  # there is no folder until the first link is made
        sweep()
        for path in _files_of(token):
            with suppress(FileNotFoundError):
                return path.read_bytes()
    raise UserError(GONE)


def delete(secret: str) -> bool:
    """Whether there was such a link."""
    with _in_words():
        paths = _files_of(_hashed(secret))
        for path in paths:
            path.unlink(missing_ok=True)
    return bool(paths)


def sweep() -> None:
    """Remove expired links and abandoned drafts."""
    with suppress(OSError):
        for path in filter(_has_expired, _entries()):
            with suppress(OSError):
                path.unlink()


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _entries() -> list[Path]:
    """The store's own files, named HASH.EXPIRY.KIND. Anything else in the folder is left alone."""
    # Unlike `glob`, this fails if the folder cannot be read, which is not the same as its being empty.
    return [path for path in store_folder().iterdir() if re.fullmatch(ENTRY, path.name)]


def _has_expired(path: Path) -> bool:
    return int(path.stem[33:]) <= time.time()


def _files_of(token: str) -> list[Path]:
    pattern = f"{_hashed(token)}.*.clusterlab"
    return [path for path in _entries() if path.match(pattern) and not _has_expired(path)]


def _bytes_in_use() -> int:
    while True:
        with suppress(FileNotFoundError):  # another server renamed its draft meanwhile
            return sum(max(path.lstat().st_size, LEAST_BYTES) for path in _entries())


@contextmanager
def _in_words() -> Iterator[None]:
    """A failure of the disk, without the server's paths."""
    try:
        yield
    except OSError as error:
        raise UserError(
            f"The store of links cannot be used ({error.strerror}). Try again later, or ask "
            "whoever runs this server to check CLUSTERLAB_STORE."
        ) from None


class Settings(SavedRecipe):
    """A sample's recipe and its clusters' names, small enough to stand in an address."""

    names: dict[int, str] = {}


def to_query(sample: str, recipe: Recipe, names: Mapping[int, str]) -> dict[str, str] | None:
    """None if the settings are too long for an address."""
    text = Settings.model_validate(vars(recipe) | {"names": names}).model_dump_json(exclude_defaults=True)
    if len(text.encode()) > MOST_CHARACTERS:
        return None
    return {"sample": sample} | ({} if text == "{}" else {"settings": text})


def from_query(text: str) -> tuple[Recipe, dict[int, str]]:
    """The recipe, and the clusters' names."""
    try:
        settings = Settings.model_validate_json(text[:MOST_CHARACTERS])
    except ValidationError:
        raise UserError(
            "The settings in this address are damaged or cut short. Ask for the address again."
        ) from None
    parameters = find_method(settings.method).checked(settings.parameters)
    return live(settings, Recipe, parameters=parameters), settings.names
