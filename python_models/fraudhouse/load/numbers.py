"""Reads numbers and amounts, however an export writes them."""

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
from iso4217 import Currency

from fraudhouse.load.few import surely_lacks, written
from fraudhouse.load.texts import as_text, blank_where, per_distinct, without_placeholders

_SIGN = r"[A-Z]{0,2}\p{Sc}|kr\.?|zł|Kč|Fr\.|Rs\.?|Rp\.?|Ft|lei|円|元"
_CODE = "|".join(each.code for each in Currency)
#: A dollar sign says too little, so it may have a code beside it, as in `$5 CAD`.
_ONE_CURRENCY = rf"^(?:{_SIGN}|\$?(?:{_CODE})|(?:{_CODE})\$)?$"
_SPACE = r"[\s\p{Zs}]*"
# On a statement, a debit is what the card paid, and a credit is what it got back.
_POSITIVE, _NEGATIVE = ("", "+", "DR"), ("-", "()", "CR")
_SYMBOLS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP"}


def is_numeric(values: pa.Array) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return any(is_kind(values.type) for is_kind in kinds)


def has_only_plain_numbers(values: pa.Array) -> bool:
    """Whether a text column has no character but digits, signs and marks."""
    return values.type == pa.string() and not written(values).translate(None, b"0123456789+-., ")


def read_numbers(values: pa.Array, decimal_mark: str) -> pa.Array:
    """Doubles. Null where a value is blank or is not a number; `unread` tells the two apart."""
    if is_numeric(values):
        return values.cast(pa.float64(), safe=False)
    if values.type == pa.string() and decimal_mark == ".":
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.float64())
    if values.type == pa.string() and decimal_mark == "," and _are_few_and_plain(values):
        return pc.replace_substring(values, ",", ".").cast(pa.float64())
    return per_distinct(values, lambda distinct: _read_formatted(as_text(distinct), decimal_mark))


def without_truth_values(numbers: pa.Array, values: pa.Array) -> pa.Array:
    """`true` is a fine 1 in a column of flags, but it is no amount."""
    is_typed = is_numeric(values) and not pa.types.is_boolean(values.type)
    if is_typed or has_only_plain_numbers(values):
        return numbers
    is_word = pc.is_in(pc.ascii_lower(as_text(values)), pa.array(["true", "false"]))
    return pc.if_else(is_word, None, numbers)


def _are_few_and_plain(text: pa.Array) -> bool:
    return surely_lacks(text, r"^(?!-?\d+(?:,\d+)?$)")


def unread(values: pa.Array, result: pa.Array) -> pa.Array:
    """Where something was written that gave no result."""
    if result.null_count == values.null_count:
        return pa.repeat(False, len(values))
    said = per_distinct(values, lambda distinct: without_placeholders(as_text(distinct)))
    return pc.and_(result.is_null(), said.is_valid())


def _read_formatted(text: pa.Array, decimal_mark: str) -> pa.Array:
    mark = re.escape(decimal_mark)
    grouping = rf"[{'.' if decimal_mark == ',' else ','}'\x{{2019}}\p{{Zs}}]"
    whole = rf"[1-9]\d{{0,2}}(?:{grouping}\d{{2,3}})*{grouping}\d{{3}}|\d+"
    currency = [f"{_SPACE}(?P<currency{n}>{_SIGN}|[A-Z]{{3}})?{_SPACE}" for n in range(4)]
    is_full_width = pc.match_substring_regex(text, r"[\x{FF01}-\x{FF19}]")
    if pc.any(is_full_width).as_py():
        text = pc.if_else(is_full_width, pc.utf8_normalize(text, "NFKC"), text)
    for word, digit in (("true", "1"), ("false", "0")):
        text = pc.if_else(pc.equal(pc.ascii_lower(text), word), digit, text)
    parts = pc.extract_regex(
        pc.replace_substring(text, "\N{MINUS SIGN}", "-"),
        rf"^{currency[0]}(?P<before>[-+(]?){currency[1]}"
        rf"(?P<whole>{whole})?(?:{mark}(?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d+)?"
        rf"{currency[2]}(?P<after>[-)]|[DC][Rr]\.?)?{currency[3]}$",
    )
    first, before, second, digits, fraction, exponent, third, after, fourth = parts.flatten()
    currencies = pc.binary_join_element_wise(first, second, third, fourth, "")
    digits = pc.replace_substring_regex(digits, r"\D", "")
    signs = pc.ascii_upper(pc.binary_join_element_wise(before, pc.ascii_rtrim(after, "."), ""))
    is_number = pc.and_(
        pc.and_(
            pc.is_in(signs, pa.array([*_POSITIVE, *_NEGATIVE])),
            pc.match_substring_regex(currencies, _ONE_CURRENCY),
        ),
        pc.or_(pc.not_equal(digits, ""), pc.not_equal(fraction, "")),
    )
    plain = pc.binary_join_element_wise("0", digits, ".", fraction, "0", exponent, "")
    size = blank_where(plain, pc.invert(is_number)).cast(pa.float64())
    numbers = pc.if_else(pc.is_in(signs, pa.array(_NEGATIVE)), pc.negate(size), size)
    is_infinite = pc.match_substring_regex(text, r"(?i)^[-+]?inf(inity)?$")
    return pc.if_else(is_infinite, float("inf"), numbers)


def currencies_in(text: pa.Array) -> pa.Array:
    """The currency that each amount is written with, or null."""
    found = pc.coalesce(
        *(pc.extract_regex(text, f"(?P<currency>{each})").flatten()[0] for each in (_CODE, _SIGN))
    )
    usual = pa.array(_SYMBOLS.values()).take(pc.index_in(found, pa.array(list(_SYMBOLS))))
    return pc.coalesce(usual, found)
