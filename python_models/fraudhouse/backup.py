"""Copies all that cannot be made again into one tar file, and brings it back."""

import hashlib
import json
import math
import os
import shutil
import sqlite3
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO

import duckdb
import yaml
from filelock import FileLock, Timeout

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.forgotten import FORGOTTEN_FILE, add_lines
from fraudhouse.load.keys import KEY_FILE
from fraudhouse.progress import say
from fraudhouse.project_file import given_settings, warehouse_folder
from fraudhouse.records import BUILD_LOCK, LAST_GOOD_BUILD, read_record
from fraudhouse.stores import ReviewStore, ServeStore

_SETTINGS, _MANIFEST = "dbt_project.yml", "manifest.json"
#: The names inside the tar file, wherever the project keeps these.
_WORK, _STORES, _SPARK = "warehouse/work.duckdb", "warehouse/stores", "warehouse/spark/history"
_STORE_FILES = (ServeStore.file_name, ReviewStore.file_name)


def back_up(project_dir: Path, destination: Path) -> list[str]:
    """Returns what it holds, in words. An earlier backup there stays until this one is checked."""
    folder = warehouse_folder(project_dir)
    last_good = read_record(folder, LAST_GOOD_BUILD)
    if not last_good:
        raise FraudhouseError("There is nothing to back up yet. Run `fraudhouse build` first.")
    with _between_builds(folder) as scratch, ExitStack() as stack:
        engine = (read_record(folder, LAST_GOOD_BUILD) or last_good).get("target") or "duckdb"
        files = {
            name: project_dir / name
            for name in (_SETTINGS, KEY_FILE, FORGOTTEN_FILE)
            if (project_dir / name).exists()
        }
        files |= _history_files(project_dir, engine, stack)
        for name in _STORE_FILES:
            if (folder / name).exists():
                files[f"{_STORES}/{name}"] = _copy_store(folder / name, scratch / name)
        _write(files, engine, destination, scratch)
    stores = [name for name in _STORE_FILES if f"{_STORES}/{name}" in files]
    return [
        "the history",
        *stores,
        "the settings",
        *["the key"] * (KEY_FILE in files),
        *["the register of what was forgotten"] * (FORGOTTEN_FILE in files),
    ]


def restore(project_dir: Path, backup: Path, may_replace: bool) -> str:
    """Returns the engine of its history. Nothing changes unless the whole file is sound."""
    with _readable(backup), tarfile.open(backup) as archive, tempfile.TemporaryDirectory() as then:
        # The backup's own settings say where its history goes.
        archive.extract(_SETTINGS, then, filter="data")
        folder, history = (project_dir / place for place in _places(Path(then)))
    with _between_builds(folder) as scratch:
        with _readable(backup):
            engine = _unpack(backup, scratch)
        work = folder / PurePosixPath(_WORK).name
        if (present := history if engine == "spark" else work).exists() and not may_replace:
            raise FraudhouseError(
                f"{present} holds a history, which may be newer than the backup. Nothing was"
                " changed. Pass --replace to put the backup's in its place."
            )
        _merge_register(scratch, project_dir)
        _keep_retention(scratch, project_dir)
        for name in (KEY_FILE, _SETTINGS):
            _put_setting(scratch / name, project_dir / name, folder)
        if engine == "spark":
            _put_folder(scratch / _SPARK, history)
        else:
            _put_database(scratch / _WORK, work)
        for name in _STORE_FILES:
            _put_store(scratch / _STORES / name, folder / name)
    return engine


def _places(project_dir: Path) -> tuple[Path, Path]:
    """The warehouse's folder and Spark's history, as the settings give them."""
    given = given_settings(project_dir)
    folder = Path(given.get("warehouse") or "warehouse")
    return folder, Path((given.get("spark") or {}).get("storage") or folder / "spark", "history")


@contextmanager
def _between_builds(folder: Path) -> Iterator[Path]:
    """Gives a private folder. If a kill leaves that behind, the next build removes it."""
    folder.mkdir(parents=True, exist_ok=True)
    lock, scratch = FileLock(folder / BUILD_LOCK), folder / "tmp"
    try:
        lock.acquire(timeout=1)
    except Timeout:
        say("Waiting for the build that is running.")
        lock.acquire()
    try:
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(0o700)
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


def _history_files(project_dir: Path, engine: str, stack: ExitStack) -> dict[str, Path]:
    folder, history = (project_dir / place for place in _places(project_dir))
    work = folder / PurePosixPath(_WORK).name
    if engine == "spark":
        paths = sorted(path for path in history.rglob("*") if path.is_file())
        files = {f"{_SPARK}/{path.relative_to(history).as_posix()}": path for path in paths}
    else:
        # Closing the database's file gives up this process's lock on it, so it is read last.
        paths = [Path(f"{work}.wal"), work] if work.exists() else []
        if paths:
            stack.enter_context(_held(work))
        files = {f"warehouse/{path.name}": path for path in paths if path.exists()}
    if not files or warehouse_folder(project_dir) != folder:
        raise FraudhouseError(
            f"This project's history is not at {history if engine == 'spark' else work}, so nothing"
            " was written. If profiles.yml names a database of your own, back that up yourself,"
            f" with {folder}, {KEY_FILE} and {FORGOTTEN_FILE}."
        )
    return files


def _held(work: Path) -> duckdb.DuckDBPyConnection:
    """A reader keeps plain dbt out, which does not take the build's lock."""
    try:
        return duckdb.connect(work, read_only=True)
    except duckdb.Error as error:
        raise FraudhouseError(
            f"Cannot read {work}, so nothing was written. If dbt is running, try again when it has"
            f" finished. {error}"
        ) from None


def _copy_store(store: Path, copy: Path) -> Path:
    """One moment of it, while its server goes on writing."""
    try:
        with closing(sqlite3.connect(store, 30)) as live, closing(sqlite3.connect(copy)) as target:
            live.backup(target)
            if (found := target.execute("pragma quick_check").fetchone()) != ("ok",):
                raise sqlite3.DatabaseError(found[0])
    except sqlite3.DatabaseError as error:
        raise FraudhouseError(
            f"{store} is damaged, so nothing was written: {error}. Restore it, or move it away."
        ) from None
    return copy


def _write(files: dict[str, Path], engine: str, destination: Path, scratch: Path) -> None:
    draft = destination.with_name(f".{destination.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            with tarfile.open(fileobj=file, mode="w", dereference=True) as archive:
                hashes = {name: _add(archive, name, path) for name, path in files.items()}
                (scratch / _MANIFEST).write_text(json.dumps({"engine": engine, "sha256": hashes}))
                _add(archive, _MANIFEST, scratch / _MANIFEST)
            file.flush()
            os.fsync(file.fileno())
        with _readable(destination):
            _check(draft)
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)


def _add(archive: tarfile.TarFile, name: str, path: Path) -> str:
    with path.open("rb") as file:
        digest = _sha256(file)
        file.seek(0)
        member = archive.gettarinfo(arcname=name, fileobj=file)
        member.mode = 0o600
        archive.addfile(member, file)
    return digest


def _sha256(file: IO[bytes]) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[arg-type]


def _check(backup: Path) -> str:
    """Reads every file of it, and returns its engine."""
    with tarfile.open(backup) as archive:
        files = {m.name: file for m in archive.getmembers() if (file := archive.extractfile(m))}
        if _MANIFEST not in files:
            # The `tar` command of earlier releases wrote none, but put the settings and key last.
            if _WORK not in files or list(files)[-1] != KEY_FILE:
                raise tarfile.TarError("it ends early, or is no backup of fraudhouse")
            return "duckdb"
        manifest = json.load(files.pop(_MANIFEST))
        hashes = {name: _sha256(file) for name, file in files.items()}
        if differing := sorted(hashes.items() ^ manifest["sha256"].items()):
            raise tarfile.TarError(f"its {differing[0][0]} is not as it was written")
        return manifest["engine"]


def _unpack(backup: Path, scratch: Path) -> str:
    engine = _check(backup)
    with tarfile.open(backup) as archive:
        archive.extractall(scratch, filter="data")
    return engine


@contextmanager
def _readable(backup: Path) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, EOFError, KeyError, ValueError) as error:
        cause = " ".join(str(error).splitlines()[:1]).rstrip(":")
        raise FraudhouseError(
            f"{backup} is not a whole backup: {cause}. Nothing was changed. Try another copy."
        ) from None


def _merge_register(scratch: Path, project_dir: Path) -> None:
    """What was forgotten since the backup stays forgotten."""
    register, stored = project_dir / FORGOTTEN_FILE, scratch / FORGOTTEN_FILE
    present = register.read_text("utf-8").splitlines() if register.exists() else []
    if stored.exists():
        add_lines(register, sorted(set(stored.read_text("utf-8").splitlines()) - set(present)))


def _keep_retention(scratch: Path, project_dir: Path) -> None:
    """What has expired since the backup must not come back with the backup's older settings."""
    days = None
    with suppress(FraudhouseError):  # Broken settings are one reason to restore.
        days = given_settings(project_dir).get("retention_days")
    if type(days) is int and days < (given_settings(scratch).get("retention_days") or math.inf):
        project = yaml.safe_load((scratch / _SETTINGS).read_bytes())
        project.setdefault("vars", {}).setdefault("fraudhouse", {})["retention_days"] = days
        text = yaml.safe_dump(project, sort_keys=False, allow_unicode=True)
        (scratch / _SETTINGS).write_text(text, "utf-8")
        say(f"`retention_days` stays at {days}, which is shorter than the backup's.")


def _put_setting(stored: Path, target: Path, folder: Path) -> None:
    if not stored.exists() or (target.exists() and target.read_bytes() == stored.read_bytes()):
        return
    if target.exists():
        aside = Path(tempfile.mkdtemp(prefix="before_restore_", dir=folder), target.name)
        shutil.copy2(target, aside)
        say(f"The backup has another {target.name}. The one that was here is now {aside}.")
    stored.chmod(0o600 if target.name == KEY_FILE else 0o644)
    shutil.move(stored, target)


def _put_database(stored: Path, work: Path) -> None:
    # With its log folded in, the database is one file, which one rename puts in place.
    with duckdb.connect(stored) as database:
        database.execute("checkpoint")
    stored.chmod(0o600)
    Path(f"{work}.wal").unlink(missing_ok=True)
    stored.replace(work)


def _put_folder(stored: Path, history: Path) -> None:
    """It may lie on another disk. Spark's next build clears the folder in which it is drafted."""
    drafts = history.with_name("work.db")
    shutil.rmtree(drafts, ignore_errors=True)
    drafts.mkdir(parents=True)
    shutil.move(stored, drafts / "restored")
    for path in (drafts / "restored").rglob("*"):  # A cluster's executors may be another user.
        path.chmod(0o755 if path.is_dir() else 0o644)
    if history.exists():
        history.rename(drafts / "replaced")
    (drafts / "restored").rename(history)
    shutil.rmtree(drafts)


def _put_store(stored: Path, store: Path) -> None:
    """One that still exists is newer than its copy, so it stays."""
    if stored.exists() and not store.exists():
        for log in store.parent.glob(f"{store.name}-*"):
            log.unlink()
        stored.chmod(0o600)
        stored.replace(store)
