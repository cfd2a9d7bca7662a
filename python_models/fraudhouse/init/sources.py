"""Finds and samples the transactions, and the file that is joined to them."""

import glob
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.init.choices import NONE, Choices
from fraudhouse.init.columns import Columns, cleaned, describe, require, spelled_in
from fraudhouse.init.draft import Draft
from fraudhouse.init.presets import PRESETS, Preset, recognise
from fraudhouse.init.rising import with_rising
from fraudhouse.init.rows import has_inputs, inputs_of, read_rows, wanted
from fraudhouse.init.survey import Survey, survey
from fraudhouse.load.files import find_files
from fraudhouse.load.places import list_place
from fraudhouse.settings.addresses import is_postgres, is_remote
from fraudhouse.settings.sources import Files, RowForm

SAMPLE_ROWS = 50_000
_TOTALS = r"(?i)^\s*((grand|sub) ?)?(totals?|sum|summe|gesamt\w*|totale|totaal)\b"
_MOST_SAMPLED_CELLS = 20_000_000


@dataclass(frozen=True)
class Sampled:
    main: Survey
    joined: Survey | None
    preset_name: str | None
    #: The condition that every sampled row meets.
    where: str | None = None

    @property
    def preset(self) -> Preset:
        return PRESETS.get(self.preset_name or "", Preset())

    def columns(self) -> Columns:
        """Both files' columns, each with its own file's rows."""
        own = describe(self.main.sample)
        more = describe(self.joined.sample) if self.joined else {}
        return own | {name: column for name, column in more.items() if not spelled_in(own, name)}

    def rows(self, id_column: str | None, further: bool = False) -> Columns:
        """Both files' columns, side by side; if `further`, with as many rows as are bearable."""
        sample = self.main.sample
        if further and (self.where or len(sample) >= SAMPLE_ROWS - 1):
            source, rows = self.main.source, _MOST_SAMPLED_CELLS // sample.num_columns
            sample = wanted(
                survey(str(source.path), rows, source.query or source.table).sample, self.where
            )
        if not self.joined or not id_column:
            return describe(sample)
        other_id = require(self.joined.columns, id_column, "The join")
        place = pc.index_in(cleaned(sample[id_column]), cleaned(self.joined.sample[other_id]))
        return describe(self.joined.sample.take(place)) | describe(sample)

    def holding(self, columns: list[str]) -> Files | None:
        """The source that has these columns. An expression's column is in none."""
        surveys = filter(None, (self.main, self.joined))
        return next((each.source for each in surveys if set(columns) <= set(each.columns)), None)

    def has(self, draft: Draft, name: str) -> bool:
        """Whether a column or an expression needs nothing of the joined file."""
        return all(spelled_in(self.main.columns, n) for n in inputs_of([name], draft.expressions))

    def whole(self, draft: Draft, columns: list[str]) -> pa.Table:
        form = RowForm(expressions=draft.expressions, where=self.where)
        return read_rows(self.main.source, form, columns)

    def payments(self, draft: Draft, column: str) -> pa.Table:
        """A whole column, less the rows with no amount or no time, such as items and totals."""
        needed = [n for role in ("amount", "time") if (n := draft.one(role)) and self.has(draft, n)]
        rows = self.whole(draft, list(dict.fromkeys([column, *needed])))
        for name in needed:
            rows = rows.filter(pc.match_substring_regex(rows[name], r"\d"))
        return rows.select([column])


def sample_transactions(choices: Choices) -> Sampled:
    path = choices.transactions if choices.preset == NONE else _main_files(choices.transactions)
    _refuse_mixed_files(path, [*choices.labels, *filter(None, [choices.join])])
    main = sample_of(path, choices.table, "--table")
    main = with_rising(main, filter(None, [choices.rising]), "--rising")
    if choices.rising and not spelled_in([main.source.rising or ""], choices.rising):
        raise FraudhouseError(
            f"--rising names {choices.rising!r}, but no table in Postgres has it."
        )
    name = choices.preset or recognise(main.columns, PRESETS)
    preset = PRESETS.get(name or "", Preset())
    if lacking := preset.lacks(main.columns):
        raise FraudhouseError(
            f"{choices.transactions} lacks columns of the preset {name}: {', '.join(lacking)}."
            " Name the transactions' own file, or leave out --preset."
        )
    where = _where(main, preset, choices)
    main = main._replace(sample=wanted(main.sample, where))
    if not len(main.sample):
        raise FraudhouseError(f"None of the first rows of {path} meets --where. Correct it.")
    if is_postgres(choices.join):
        raise FraudhouseError("--join takes files. To join tables, pass a query as --table.")
    join = choices.join or _file_beside(path, preset)
    return Sampled(main, sample_of(join) if join else None, None if name == NONE else name, where)


def _where(main: Survey, preset: Preset, choices: Choices) -> str | None:
    # A condition that would skip every row, as in an export of test payments, is not meant.
    conditions = [sql for sql in preset.where if has_inputs(main.columns, sql)]
    conditions = [sql for sql in conditions if len(wanted(main.sample, sql))]
    conditions += filter(None, [choices.where])
    if len(conditions) > 1:
        return " and ".join(f"({sql})" for sql in conditions)
    return next(iter(conditions), None)


def sample_of(path: str, table: str | None = None, table_flag: str | None = None) -> Survey:
    """The first rows, less a last row of totals."""
    try:
        found = survey(path, SAMPLE_ROWS, table)
    except FraudhouseError as error:
        if table_flag and "`table`" in str(error):
            raise FraudhouseError(f"{error} With init, pass {table_flag} NAME.") from None
        raise
    last = pa.array(found.sample[-1:].to_pylist()[0].values(), pa.string()).drop_null()
    is_totals = len(found.sample) > 1 and pc.match_substring_regex(last[:1], _TOTALS).true_count
    return found._replace(sample=found.sample[:-1]) if is_totals else found


def _files_at(path: str) -> set[str]:
    found = [] if is_postgres(path) else find_files(Files(path=path), Path.cwd()).files
    return {file.address if file.is_remote else os.path.realpath(file.address) for file in found}


def _refuse_mixed_files(path: str, others: list[str]) -> None:
    for other in others:
        if Path(other) != Path(path) and (shared := _files_at(other) & _files_at(path)):
            raise FraudhouseError(
                f"{Path(min(shared)).name} is both in {path} and in {other}. Keep the"
                " transactions in a folder of their own, or name them with a glob, as in"
                " 'exports/payments*.csv'."
            )


def _main_files(path: str) -> str:
    """In a folder that holds both of a preset's kinds of file, only the transactions."""
    is_folder = not is_postgres(path) and list_place(path, Path.cwd()).is_folder
    for preset in PRESETS.values():
        if preset.joined_file and is_folder:
            own = f"{glob.escape(path).rstrip('/')}/*_{preset.joined_file[0]}.*"
            if _file_beside(own, preset):
                return own
    return path


def _file_beside(path: str, preset: Preset) -> str | None:
    folder, name = os.path.split(path)
    if not preset.joined_file or preset.joined_file[0] not in name:
        return None
    beside = os.path.join(folder, name.replace(*preset.joined_file))  # noqa: PTH118
    return beside if _files_at(beside) else None


def source_settings(files: Files, project_dir: Path) -> dict[str, Any]:
    """With a path that starts from the project if the files are in it, else from the root."""
    if is_remote(files.path):
        return files.model_dump(exclude_defaults=True)
    place = Path(os.path.abspath(Path(files.path or "").expanduser()))  # noqa: PTH100
    project = os.path.abspath(project_dir)  # noqa: PTH100
    path = place.relative_to(project) if place.is_relative_to(project) else place
    return files.model_dump(exclude_defaults=True) | {"path": path.as_posix()}
