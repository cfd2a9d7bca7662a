"""Tells a file whose label column was renamed from a file that simply has no labels."""

from pathlib import Path

import pyarrow as pa

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.chunks import Columns, column_names, plain_name
from fraudhouse.load.places import File, file_at
from fraudhouse.load.readers import read_file
from fraudhouse.settings.sources import SourceSettings


def is_label_renamed(settings: SourceSettings, labelled: Path, unlabelled: Path) -> bool:
    """The label's column is gone, and a new one has as few values. False if a file is gone.

    Only files on the disk are compared, as an object that has loaded is not downloaded again.
    """
    found = list(filter(None, map(file_at, (labelled, unlabelled))))
    if len(found) < 2:
        return False
    try:
        before, after = (_first_rows(file, settings) for file in found)
    except FraudhouseError:
        return False
    label = plain_name(settings.label or "")
    if label not in before or label in after:
        return False
    most_values = max(2, len(before[label].drop_null().unique()))
    return any(
        0 < len(values.drop_null().unique()) <= most_values
        for name, values in after.items()
        if name not in before and not pa.types.is_nested(values.type)
    )


def _first_rows(file: File, settings: SourceSettings) -> dict[str, pa.ChunkedArray]:
    rows = next(read_file(file, settings.transactions, Columns()))
    return {plain_name(name): rows[name] for name in column_names(rows)}
