"""Values that stay text: ids, entities and categories."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.load.engine import evaluate
from fraudhouse.load.few import few, surely_lacks, written

STRING = pa.string()
NO_TEXT = pa.scalar(None, STRING)
#: What exports write where they have no value.
PLACEHOLDERS = pa.array(
    [
        *("", "-", "--", "---", "?", "#n/a", "<na>", "\\n", "n/a", "n.a.", "na", "nan", "nat"),
        *("nil", "none", "null", "(null)", "(none)", "(blank)", "missing", "undefined"),
        *("unknown", "not available", "not provided"),
    ]
)
_PLACEHOLDERS = frozenset(PLACEHOLDERS.to_pylist())
#: A long number that a spreadsheet has cut to its first digits.
ROUNDED = r"^\d(?:[.,]\d+)?[eE]\+0?[1-9]\d$"
ROUNDED_ADVICE = (
    "a spreadsheet has rounded them, so different values have become one."
    " Export the file again with that column as text."
)
# A sign that makes a pattern worth trying, and the pattern, whose group is the name itself.
_SPREADSHEET_WRAPPINGS = [
    # `1,000` and `1.000` may be a thousand, so three zeros stay.
    (b".0", r"^(-?\d+|\d{1,3}(?:[,' ]\d{3}){4,})\.(?:0|00|0000+)$"),
    (b",0", r"^(-?\d+|\d{1,3}(?:[.' ]\d{3}){4,}),(?:0|00|0000+)$"),
    (b'="', r'^="(.+)"$'),
    (b"'", r"^'(\d+)$"),
    (b"\0", r"^([^\x00]+)\x00+$"),
]
_MAY_BE_WRAPPED = r"^ | $|^$|^=|^[-\d ]*[,.'][\d,.' ]*$"


def as_text(values: pa.Array) -> pa.Array:
    """Any column as trimmed text, with null for blank."""
    if values.type == STRING and surely_lacks(values, "^ | $|^$"):
        return values
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_integer(values.type) or pa.types.is_null(values.type):
        return values.cast(pa.string())
    if values.type not in (pa.string(), pa.large_string(), pa.string_view()):
        values = evaluate("select cast(v as varchar) from batch", values)
    trimmed = pc.utf8_trim_whitespace(values.cast(pa.string()))
    return blank_where(trimmed, pc.equal(trimmed, ""))


def as_name(values: pa.Array) -> pa.Array:
    """Text that names something, without what a spreadsheet adds: `123.0` is `123`."""
    if values.type == STRING and surely_lacks(values, _MAY_BE_WRAPPED):
        return values
    text = as_text(values)
    if pa.types.is_integer(values.type):
        return text
    raw = written(text)
    if not raw.isascii():
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFC"), r"\p{Zs}", " ")
    for sign, pattern in _SPREADSHEET_WRAPPINGS:
        if sign in raw:
            text = pc.replace_substring_regex(text, pattern, r"\1")
    if b"," in raw or b"." in raw or b"'" in raw:
        is_grouped = pc.match_substring_regex(text, r"^\d{1,3}(?:[,.']\d{3}){4,}$")
        if is_grouped.true_count:
            text = pc.if_else(is_grouped, pc.replace_substring_regex(text, r"\D", ""), text)
    return text


def without_placeholders(text: pa.Array) -> pa.Array:
    if (values := few(text)) is not None and _PLACEHOLDERS.isdisjoint(map(str.lower, values)):
        return text
    return blank_where(text, pc.is_in(pc.ascii_lower(text), PLACEHOLDERS))


def blank_where(text: pa.Array, condition: pa.Array) -> pa.Array:
    return pc.if_else(condition, None, text) if condition.true_count else text


def encode(values: pa.Array) -> pa.DictionaryArray:
    is_plain = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
    return (
        values if is_plain or values.type == pa.string() else as_text(values)
    ).dictionary_encode()


def distinct_values(values: pa.Array) -> pa.Array:
    return values if _is_one_text(values) else encode(values).dictionary


def _is_one_text(values: pa.Array) -> bool:
    return len(values) == 1 and values.type == STRING and not values.null_count


def per_distinct(values: pa.Array, convert: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Converts each distinct value once."""
    if _is_one_text(values):
        return convert(values)
    encoded = encode(values)
    return convert(encoded.dictionary).take(encoded.indices)
