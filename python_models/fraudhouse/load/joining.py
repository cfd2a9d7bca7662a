"""Adds the columns of a second set of files to the transactions with the same id."""

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.chunks import LINE, PROBLEM, Columns, column_names
from fraudhouse.load.places import File, fetching
from fraudhouse.load.readers import read_file
from fraudhouse.load.texts import as_name, as_text
from fraudhouse.settings.sources import Files


class JoinedColumns:
    """Those of the `wanted` columns that the files have, held in memory as text."""

    def __init__(self, found: list[File], files: Files, id_column: str, wanted: list[str]) -> None:
        if not found:
            raise FraudhouseError(
                f"No file is at {files.path}, where `transactions.join` points. Put it there."
            )
        self.id_column = id_column
        columns = Columns(wanted, optional=set(wanted) - {id_column})
        parts = [
            self._as_text(chunk, file)
            for file in fetching(found)
            for chunk in read_file(file, files, columns)
        ]
        rows = pa.concat_tables(parts, promote_options="default")
        all_ids, lines = rows[id_column], rows[LINE]
        rows = rows.drop_columns(LINE).filter(all_ids.is_valid())
        if pc.count_distinct(rows[id_column]).as_py() < len(rows):
            rows = rows.group_by(rows.column_names).aggregate([])
            ids, counts = pc.value_counts(rows[id_column]).flatten()
            if len(twice := ids.filter(pc.greater(counts, 1))):
                first, *_, last = lines.filter(pc.equal(all_ids, twice[0])).to_pylist()
                raise FraudhouseError(
                    f"{files.path} has different rows for one {id_column}, on lines {first} and"
                    f" {last}. A joined file needs one row for each id."
                )
        self.rows = rows.combine_chunks()
        self.names = [name for name in rows.column_names if name != id_column]

    def _as_text(self, chunk: pa.Table, file: File) -> pa.Table:
        if len(broken := chunk.filter(chunk[PROBLEM].is_valid())):
            # Its transaction would be scored as if it had no such row, and never again.
            raise FraudhouseError(
                f"Line {broken[LINE][0]} of {file.name} is broken: {broken[PROBLEM][0]}."
                " Correct that line. Nothing is loaded while a joined file has a broken one."
            )
        return pa.table(
            {
                name: (as_name if name == self.id_column else as_text)(chunk[name].combine_chunks())
                for name in column_names(chunk)
            }
            | {LINE: chunk[LINE]}
        )

    def add_to(self, batch: pa.Table) -> pa.Table:
        ids = as_name(batch[self.id_column].combine_chunks())
        places = pc.index_in(ids, self.rows[self.id_column])
        for name in self.names:
            if name not in batch.column_names:
                batch = batch.append_column(name, self.rows[name].take(places))
        return batch
