"""Great Expectations on each new file: is it written as the project's history is?"""

from typing import Any

import pyarrow as pa

from fraudhouse.audit.aside import ask_validator
from fraudhouse.audit.checks import Expectation
from fraudhouse.load.fields import possible_fields
from fraudhouse.warehouse import Warehouse

#: Each measure of `fh_file_measures`, with its highest sound value and the reason for a hold.
#: A file that fails several gets the reason that comes first here.
LIMITS = {
    "other_time_unit": (
        0,
        "Its times are years away from the stored ones, as if they counted another unit."
        " Export them as `time_unit: {settings.time_unit}`.",
    ),
    "swapped_days": (
        0.5,
        "Its dates fit the history only with day and month the other way round."
        " Export them as `time_format: {settings.time_format}`.",
    ),
    "other_encoding": (
        0,
        "It is UTF-8 text, but the project reads {settings.transactions.encoding}, which would"
        " garble its names. Save it in that encoding, or change `encoding` for the files to come.",
    ),
    "new_currency_sign": (
        0,
        "Its amounts are in {subject}, and the earlier ones were not. Set `currency` to the column"
        " that names the currency, or to the amount's own column.",
    ),
    "amount_growth": (
        20,
        "Its amounts are about {value:,.0f} times the usual ones, as if they were in cents or in"
        " another currency. Export them in the usual unit.",
    ),
    "amount_shrinkage": (
        20,
        "The usual amounts are about {value:,.0f} times those in it, as if it had another unit."
        " Export them in the usual unit.",
    ),
    "twins": (
        0.5,
        "{value:.0%} of its new ids on stored days have the time and amount of a stored payment."
        " Export the ids as they were, with any leading zeros.",
    ),
    "empty_role": (
        19,
        "The column {subject} is empty in every row, and earlier files had it filled. Export it"
        " again with that column. If the column comes from a joined file, the rows load with it.",
    ),
    "incomplete_rows": (
        0.01,
        "In {value:.0%} of its rows {subject}, and no other row has their id. Correct the file, or"
        " skip such rows with `where`.",
    ),
}
_SCHEMA = pa.schema(
    {"load_id": pa.int32(), "measure": pa.string(), "place": pa.int32()}
    | {"success": pa.bool_(), "held_reason": pa.string()}
)


def check_files(warehouse: Warehouse) -> pa.Table:
    measures = warehouse.rows(
        "select load_id, measure, max(value) as value, max_by(subject, value) as subject"
        " from measures where value is not null group by load_id, measure"
    )
    failed = _out_of_bounds(measures) if measures else set()
    settings = warehouse.settings
    names = {field.name: "+".join(field.columns) for field in possible_fields(settings)}
    for number, row in enumerate(measures):
        row |= {"place": 1 + list(LIMITS).index(row["measure"]), "success": number not in failed}
        if number in failed:
            subject = names.get(row["subject"], row["subject"])
            reason = LIMITS[row["measure"]][1]
            row["held_reason"] = reason.format(
                settings=settings, subject=subject, value=row["value"]
            )
    return pa.Table.from_pylist(measures, _SCHEMA)


def _out_of_bounds(measures: list[dict[str, Any]]) -> set[int]:
    schema = pa.schema(dict.fromkeys(sorted({row["measure"] for row in measures}), pa.float64()))
    rows = pa.Table.from_pylist([{row["measure"]: row["value"]} for row in measures], schema)
    between = "expect_column_values_to_be_between"
    limits = [Expectation(between, name, {"max_value": LIMITS[name][0]}) for name in schema.names]
    return ask_validator("unexpected_rows", rows, limits)
