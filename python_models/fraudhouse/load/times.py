"""Reads times, however an export writes them, as UTC epoch seconds.

DuckDB's strptime reads every date: by the declared pattern, or else by the patterns below.
"""

import re
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.engine import evaluate
from fraudhouse.load.few import FEW_ROWS, surely_lacks
from fraudhouse.load.numbers import read_numbers
from fraudhouse.load.texts import as_text, blank_where
from fraudhouse.settings.sources import TimeForm

DAY = 86_400
UNIT_SECONDS = {"seconds": 1, "order": 1, "milliseconds": 0.001, "hours": 3600, "days": DAY}
_EXCEL_DAY_OF_1970 = 25_569
_YEAR_1900, _YEAR_10000 = pa.scalar(-2_208_988_800.0), pa.scalar(253_402_300_800.0)

_ISO = r"2[01]\d\d-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?"
_MILLION = pa.scalar(1e6)

# A two-digit year comes first, or `%Y` would take 24 for the year 24.
_NAMED_MONTHS = [
    f"{day} {year}" for year in ("%y", "%Y") for day in ("%d %b", "%b %d", "%d %B", "%B %d")
]
_DATES = {
    None: _NAMED_MONTHS,
    "day_first": ["%d %m %y", "%d %m %Y", *_NAMED_MONTHS],
    "month_first": ["%m %d %y", "%m %d %Y", *_NAMED_MONTHS],
}
_PARTS = (
    r"^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?"
    r"((?:\d{1,4}|[A-Z]{3,9})[-/., ]+(?:\d{1,2}|[A-Z]{3,9})[-/., ]+\d{1,4})"
    # A date column may carry a midnight of its own before the column with the time.
    r"(?:(?: 00:00:00)?[T, ]+(\d{1,2})[:. ](\d{1,2})(?:[:. ](\d{1,2})(?:[.,]\d+)?)? ?([AP]M)?"
    r" ?(Z|[A-Z]{3,4})?(?:([-+])(\d{1,2}):?(\d\d)?)?)?$"
)
# Hours east of UTC. Abbreviations with several meanings, such as CST and IST, are left out.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "BST": 1, "EST": -5, "EDT": -4}
_ZONES |= {"CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

_IN_ZONE = "case when $zone = 'UTC' then epoch({0}) else epoch(timezone($zone, {0})) end"

_PLAIN = f"""
select case
    when v like '____-__-__ __:__:__' then {_IN_ZONE.format("try_strptime(v, '%Y-%m-%d %X')")}
    when v like '____-__-__T__:__:__' then {_IN_ZONE.format("try_strptime(v, '%Y-%m-%dT%X')")}
    when v like '____-__-__T__:__:__Z' then epoch(try_strptime(v, '%Y-%m-%dT%XZ'))
end
from batch
"""

# Any other spelling is first split into its parts, which takes several times as long.
_SPLIT = """
with split as (
    select unnest(regexp_extract(
        upper(regexp_replace(v, '[\\s\\p{Zs}]+', ' ', 'g')),
        $parts,
        ['date', 'hours', 'minutes', 'seconds', 'half', 'zone', 'sign', 'east', 'east_minutes']
    ))
    from batch
),
typed as (
    select
        regexp_replace(date, '[-/., ]+', ' ', 'g') as spaced,
        case
            when regexp_matches(spaced, '^\\d{4} ') then try_strptime(spaced, '%Y %m %d')
            else try_strptime(spaced, $dates)
        end as midnight,
        coalesce(try_cast(hours as integer), 0) as written_hour,
        case
            when half = '' then written_hour
            when written_hour <= 12 then written_hour % 12 + if(half = 'PM', 12, 0)
        end as hour_of_day,
        try(make_time(
            hour_of_day,
            coalesce(try_cast(minutes as integer), 0),
            coalesce(try_cast(seconds as integer), 0)
        )) as clock,
        cast(midnight as date) + clock as moment,
        zone = '' and sign = '' as is_local,
        case
            when sign = '' then 3600 * map($zone_names, $zone_hours)[zone]
            else 3600 * cast(sign || east as integer)
                + 60 * cast(sign || '0' || east_minutes as integer)
        end as seconds_east
    from split
)
"""


def read_times(columns: list[pa.Array], form: TimeForm, decimal_mark: str) -> pa.Array:
    """Null where a value is blank, is not a time, or would need a guess."""
    kind = columns[0].type
    if len(columns) == 1 and (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
        seconds = _read_typed(columns[0], form.timezone)
    elif form.time_unit and not any(pa.types.is_temporal(column.type) for column in columns):
        counts = reduce(pc.add, [read_numbers(column, decimal_mark) for column in columns])
        seconds = _read_counts(counts, form)
        if seconds.null_count:  # A workbook may hold dates beside day numbers.
            seconds = pc.coalesce(seconds, _read_text(joined_text(columns), form))
    else:
        seconds = _read_text(joined_text(columns), form)
    is_plausible = pc.and_(pc.greater_equal(seconds, _YEAR_1900), pc.less(seconds, _YEAR_10000))
    return pc.floor(blank_where(seconds, pc.invert(is_plausible))).cast(pa.int64())


def joined_text(columns: list[pa.Array]) -> pa.Array:
    texts = list(map(as_text, columns))
    return texts[0] if len(texts) == 1 else pc.binary_join_element_wise(*texts, " ")


def lacks_the_year(time_format: str | None) -> bool:
    """strptime would take such times for the year 1900."""
    return time_format not in _DATES and not re.search("%-?[YyGcx]", str(time_format))


def is_date_alone(columns: list[pa.Array], form: TimeForm) -> pa.Array:
    if "%H" in (form.time_format or "") or "%I" in (form.time_format or ""):
        return pa.repeat(False, len(columns[0]))
    whole_number = r"|\d+" if form.time_unit in (None, "excel") else ""
    return pc.match_substring_regex(joined_text(columns), rf"^(?:\w+\W+\w+\W+\w+{whole_number})$")


def _in_zone(moment: str, values: pa.Array, zone: str, **parameters: str) -> pa.Array:
    seconds = f"epoch({moment})" if zone == "UTC" else _IN_ZONE.format(moment)
    used = parameters | ({} if zone == "UTC" else {"zone": zone})
    return evaluate(f"select {seconds} from batch", values, **used)


def _read_typed(moments: pa.Array, zone: str) -> pa.Array:
    if pa.types.is_timestamp(moments.type) and (moments.type.tz or zone == "UTC"):
        seconds = moments.cast(pa.timestamp("s"), safe=False).cast(pa.int64())
        return seconds.cast(pa.float64(), safe=False)
    return _in_zone("cast(v as timestamp)", moments, zone)


def _read_counts(counts: pa.Array, form: TimeForm) -> pa.Array:
    if form.time_unit == "excel":
        seconds = pc.round(pc.multiply(pc.subtract(counts, _EXCEL_DAY_OF_1970), DAY))
        return _in_zone("try(make_timestamp(cast(v * 1e6 as bigint)))", seconds, form.timezone)
    # Rounding first keeps 0.1 hours at 360 seconds, not at 359.
    return pc.round(pc.multiply(counts, float(UNIT_SECONDS[str(form.time_unit)])), 4)


def _read_few_in_iso(text: pa.Array, zone: str) -> pa.Array | None:
    """Saves a request the long queries, where a plain cast reads its time as they would."""
    has_offset = surely_lacks(text, rf"^(?!{_ISO}(?:Z|[-+]\d\d:\d\d)$)")
    if not has_offset and not surely_lacks(text, f"^(?!{_ISO}$)"):
        return None
    try:
        moments = text.cast(pa.timestamp("us", "UTC" if has_offset else None))
    except pa.ArrowInvalid:
        return None
    if has_offset or zone == "UTC":
        return pc.divide(moments.view(pa.int64()), _MILLION)
    return _in_zone("make_timestamp(v)", moments.view(pa.int64()), zone)


def _read_text(text: pa.Array, form: TimeForm) -> pa.Array:
    if (pattern := form.time_format) not in _DATES:
        if lacks_the_year(pattern):
            raise FraudhouseError(
                f"`time_format: {pattern}` has no year. Make a column with the year under"
                " `expressions`, list it first in `time`, and start the pattern with '%Y '."
            )
        zone = "UTC" if "%z" in str(pattern).lower() else form.timezone
        return _in_zone("try_strptime(v, $pattern)", text, zone, pattern=str(pattern))
    if (quick := _read_few_in_iso(text, form.timezone)) is not None:
        return quick
    if surely_lacks(text, "^....-"):
        seconds = pa.nulls(len(text), pa.float64())
    else:
        seconds = evaluate(_PLAIN, text, zone=form.timezone)
    if seconds.null_count == text.null_count:
        return seconds
    others = _read_split(text.filter(seconds.is_null()), _DATES[pattern], form.timezone)
    return pc.replace_with_mask(seconds, seconds.is_null(), others)


def _read_split(text: pa.Array, dates: list[str], zone: str) -> pa.Array:
    def select(local: str, **parameters: str) -> pa.Array:
        seconds = f"case when is_local then {local} else epoch(moment) - seconds_east end"
        zones = {"zone_names": list(_ZONES), "zone_hours": list(_ZONES.values())}
        sql = f"{_SPLIT} select {seconds} from typed"
        return evaluate(sql, text, parts=_PARTS, dates=dates, **zones, **parameters)

    if zone == "UTC":
        return select("epoch(moment)")
    if len(text) > FEW_ROWS:
        return select(_IN_ZONE.format("moment"), zone=zone)
    # A query with `timezone` is planned anew each time, so three short ones are quicker.
    local = _in_zone("make_timestamp(cast(v as bigint) * 1000000)", select("epoch(moment)"), zone)
    return pc.coalesce(select("null"), local)
