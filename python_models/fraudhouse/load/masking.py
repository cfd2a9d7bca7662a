"""Takes secrets out of text: those that stand inside a value, and the values in a message."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.load.few import compiled, few, written

REMOVED = "[removed]"
MONTH = r"(?:0[1-9]|1[0-2])"
YEAR = r"(?:20)?[1-4]\d"
#: The number, the holder on track 1, the expiry, a service code, and the issuer's own digits.
#: The number may have been masked before.
TRACK_DATA = (
    r"(?:%?[Bb])?[\d*][\d *]{10,22}\d\^[^^]{0,40}\^\d{4}\d*\??"
    rf"|;?[\d*]{{12,19}}=\d\d{MONTH}\d*\??"
    rf"|(?:\b(?:57[01][0-9A-Fa-f])?[2-9]\d{{12,18}}|\*{{8,}}\d{{4}})[Dd]\d\d{MONTH}\d{{3,}}[Ff]?\b"
)
#: A chip's tagged fields in hex, among them a cryptogram, the track or the card's number.
CHIP_DATA = (
    r"(?i:[0-9A-F*]*(?:9F2608[0-9A-F*]{16}(?:9F|5F|8[24]|9[5AC])[0-9A-F]{2}0|9F2701[048]09F"
    rf"|5F2403\d\d{MONTH}[23]\d(?:9F|5F|5A|57)|57[01][0-9A-F]\d{{13,19}}D\d\d{MONTH}\d{{7}}"
    r"|5A08\d{15}[\dF](?:5F[23][04]|9F[0-3]\d)0)[0-9A-F*]*)"
)
_EXPIRY = rf"(?:(?:0?[1-9]|1[0-2]) ?[-/.|,;: ] ?{YEAR}|{MONTH}{YEAR}|{YEAR}[-/]?{MONTH})"
_GAP = r"[\s\"':=#.]"
_IS = rf"(?:{_GAP}+(?:is|was|code|no|nr|num|number|digits|date|ist|lautet|es|est|visuel)){{0,2}}"
#: What announces a security code or an expiry, in English and in the languages that `init` reads.
_CODE_WORDS = (
    r"cv[vcn]2?|cav2|sec(?:urity)?[ _]?code|verification[ _](?:value|code)|cryptogramme"
    r"|pr(?:ü|ue?)f(?:nummer|ziffer)|sicherheitscode"
    r"|c[oó]d(?:e|igo|ice)?\.? (?:d[ei] )?(?:s[eé]curit[eé]|seguridad|seguran[cç]a|sicurezza)"
)
_EXPIRY_WORDS = (
    r"exp(?:iry|ires?|iration)?(?:_?date)?|(?:valid|good)[ _]?(?:thru|through|until|till)"
    r"|ablaufdatum|g(?:ü|ue?)ltig bis|caducidad|vence|vencimi?ento|validade|scadenza"
)
# Each keeps its first group, and loses the rest.
_INSIDE_TEXT = [
    f"()(?:{TRACK_DATA}|{CHIP_DATA})",
    # What follows a card number is its expiry, and then its security code. A date has more parts.
    rf"(\*{{8}}\d{{4}}[\s|,;:/-]+){_EXPIRY}(?:[\s|,;:/-]+\d{{3,4}})?(?:$|([^-/.\d]|\.(?:\s|$)))",
    r"(\*{8}\d{4}[\s|,;:/-]+)\d{3}(?:$|([|;/]))",
    rf"(?i)((?:{_CODE_WORDS}){_IS}(?:{_GAP}|-)*|(?:\b|_)(?:cid|csc){_GAP}+)\d{{3,4}}\b",
    rf"(?i)((?:\b|_)pin(?:[ _]?block)?{_IS}{_GAP}+)(?:[0-9a-f]{{32}}|[0-9a-f]{{16}}|\d{{4,6}})\b",
    rf"(?i)((?:\b|_)(?:{_EXPIRY_WORDS}){_IS}{_GAP}+){_EXPIRY}\b",
    rf"(?i)(exp(?:iry|iration)?[ _]?(?:month|year){_GAP}+)\d{{1,4}}\b",
]
#: A part of each of those. It is tried on a whole column's bytes at once, which is much quicker.
_ANY_SIGN = (
    r"(?i)\*{8}|\^|=\d{4}|\d{13}d\d{7}|9f2[67]0|5f2403|5a08\d|cv[vcn]|cav2|code|value|cid|csc"
    r"|pin|exp|thr|til|crypto|nummer|ziffer|curit|segur|sicur|ablauf|ltig|caduc|venc|valid|scad"
)
#: A status or a reason as people name them: words, and short codes such as 05, 10.4 or 4837.
_NOT_A_WORD = re.compile(r"\w*\d{5}\w*|\b[0-9a-f]{16,}\b|\d+ ?[-/] ?\d\d+|[^\W\d]\w{40,}", re.I)
_LONGEST_SHAPE = 40


def mask_secrets(text: pa.Array) -> pa.Array:
    """Removes tracks, chip data, and codes and expiries that a word or a masked card announces.

    Returns `text` itself where it has none.
    """
    if (values := few(text)) is not None:
        suspects = filter(compiled(_ANY_SIGN).search, set(values))
        if not any(compiled(each).search(value) for value in suspects for each in _INSIDE_TEXT):
            return text
    elif not pc.match_substring_regex(pa.scalar(written(text)), _ANY_SIGN).as_py():
        return text
    found = text.filter(pc.match_substring_regex(text, _ANY_SIGN)).unique()
    masked = found
    for pattern in _INSIDE_TEXT:
        kept_after = r"\2" * (re.compile(pattern).groups > 1)
        masked = pc.replace_substring_regex(masked, pattern, rf"\1{REMOVED}{kept_after}")
    if masked.equals(found):
        return text
    return pc.coalesce(masked.take(pc.index_in(text, found)), text)


def shape_of(value: str) -> str:
    """`12/25` as `99/99`, and `Ann` as `Aaa`."""
    return "".join(
        "9" if c.isnumeric() else "A" if c.isupper() else "a" if c.isalpha() else c for c in value
    )


def describe(value: str) -> str:
    """What a message says in place of a value. A bad value may be anything, and so a secret."""
    if value.isdecimal():
        return f"{len(value)} digit{'s' * (len(value) > 1)}"
    if len(value) > _LONGEST_SHAPE:
        return f"text of {len(value):,} characters"
    return f"shaped like {shape_of(value)!r}"


def is_word_like(value: str) -> bool:
    """Whether an unknown status or label may be named, so that the user can map it."""
    text = pa.array([value])
    return not _NOT_A_WORD.search(value) and mask_secrets(text) is text


def unquoted(message: str) -> str:
    """A library's message about some data, with only the shapes of what it quotes."""
    return re.sub(r"""['"].*['"]|(?<!\w)(?!U?INT)\w*\d\w*""", lambda q: shape_of(q[0]), message)
