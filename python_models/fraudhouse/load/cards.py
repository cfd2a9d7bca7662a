"""Finds card numbers in any column, and replaces them before anything is stored.

One in ten long references passes the Luhn check by chance, so a number is compared with the others
of its shape in its column: where most of them could not be cards, they are all reference numbers.
"""

import hmac
import re
import string
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.few import FEW_ROWS, compiled, few, matches, surely_lacks
from fraudhouse.load.keys import KEY_FILE, KEY_VARIABLE
from fraudhouse.load.masking import MONTH, YEAR, mask_secrets

_GAP = "[-\\s./\\\\_,:|+~'\u00a0\u00b7\u2009-\u2015\u2022\u202f\u2212]"
_LONG_NUMBER = rf"[0-9](?:{_GAP}{{0,4}}[0-9]){{11,}}"
_LENGTHS = range(12, 20)
_ISSUED = re.compile(
    r"4\d{12}|4\d{15}|4\d{17,18}"  # Visa
    r"|(?:50|5[6-9]|6\d)\d{10,17}"  # Maestro, Discover, UnionPay, RuPay, Verve, Elo
    r"|(?:2[2-7]|[589]\d)\d{14}"  # Mastercard, Troy and other national schemes
    r"|3\d{13,18}"  # American Express, Diners, JCB
    r"|220[0-4]\d{13,15}|81\d{12,17}|9704\d{15}|1946\d{12,15}"  # Mir, UnionPay, Napas, GPN
    r"|1\d{14}|2131\d{11}"  # UATP, and JCB's old ranges
)
#: What a fixed-width field or a terminal puts straight after the number.
_TAIL = re.compile(rf"0+|(?:{MONTH}{YEAR}|[1-4]\d{MONTH})(?:\d{{3,}})?")
_DIGEST = r"(?i)^(?:[0-9a-f]{24,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$"
_PADDED = r"(?i)^f*\d+f*$"
_DOUBLED = str.maketrans("0123456789", "0246813579")
_SHAPES = str.maketrans(string.digits + string.ascii_letters, "9" * 10 + "a" * 52)
#: Fewer values of a shape than this say little, and what earlier loads showed decides.
_FEWEST_OF_A_SHAPE = 20
_SAMPLE = 500

#: Ids and entities must stay apart, so they are hashed where text is masked.
Use = Literal["id", "entity", "text"]


def is_card_number(digits: str) -> bool:
    """It has an issuer's prefix and length, and passes the Luhn check."""
    if not _ISSUED.fullmatch(digits):
        return False
    return sum(map(int, digits[-1::-2] + digits[-2::-2].translate(_DOUBLED))) % 10 == 0


def redact(text: str) -> str:
    """For a message: hides all but the end of every long number, card or not, and other secrets."""
    text = re.sub(r"\d(?:[\s,.'-]?\d){11,}", lambda found: _masked(found[0]), mask_cards(text))
    # A file's name may hold bytes that are no text.
    return mask_secrets(pa.array([text.encode(errors="replace").decode()]))[0].as_py()


def mask_cards(text: str, known: frozenset[str] = frozenset()) -> str:
    pieces, done = [], 0
    for start, end, last_four in sorted(_cards_in(text, known), key=lambda at: (at[0], -at[1])):
        if end > done:
            digits = sum(map(str.isdigit, text[max(start, done) : end]))
            pieces += [text[done:start], "*" * (digits - 4), last_four]
            done = end
    return "".join([*pieces, text[done:]])


def card_digits(text: pa.Array) -> pa.Array:
    """Drops the spaces and dashes of values that are otherwise digits."""
    if surely_lacks(text, "[ -]"):
        return text
    is_spaced = matches(text, r"^[0-9](?:[ -]?[0-9]){11,}$")
    return pc.if_else(is_spaced, pc.replace_substring_regex(text, "[ -]", ""), text)


def _masked(number: str) -> str:
    digits = re.sub(r"\D", "", number)
    return "*" * (len(digits) - 4) + digits[-4:]


def _cards_in(text: str, known: frozenset[str]) -> Iterator[tuple[int, int, str]]:
    """Where each card stands, with its padding, and its last four digits."""
    for run in re.finditer(_LONG_NUMBER, text):
        # Twelve digits straight after letters are a code, as in `dev_501234567896`.
        is_code = len(run[0]) == _LENGTHS[0] and text[: run.start()].rstrip("_")[-1:].isalpha()
        if is_code and run[0] not in known:
            continue
        # An expiry date or an amount may stand next to the number, so each stretch is tried.
        groups = list(re.compile("[0-9]+").finditer(text, run.start(), run.end()))
        for first, opening in enumerate(groups):
            digits = ""
            for group in groups[first : first + _LENGTHS[-1]]:
                digits += group[0]
                if len(digits) < _LENGTHS[0]:
                    continue
                start, end = opening.start(), group.end()
                if digits in known or (is_card_number(digits) and _is_grouped(text[start:end])):
                    yield start, end, digits[-4:]
                elif group is opening and (card := _card_inside(digits, known)):
                    yield start, end, card[-4:]
                if len(digits) >= _LENGTHS[-1]:
                    break


def _is_grouped(number: str) -> bool:
    """As people write a card, and not as they write a decimal, an address or a time."""
    gaps, groups = set(re.findall(r"\D+", number)), re.findall(r"\d+", number)
    if gaps <= {" ", "-"}:
        return True
    if len(groups) == 2:
        return not gaps & {".", ","} or len(groups[0]) == len(groups[1])
    return len(gaps) == 1 or min(map(len, groups[:-1])) >= 4


def _card_inside(digits: str, known: frozenset[str]) -> str | None:
    bare = digits.lstrip("0")
    for length in (16, 15, 19, 14, 13, 18, 17, 12):
        card, tail = bare[:length], bare[length:]
        # A short card with a tail would be found in too many ordinary numbers.
        may_end = not tail or (length >= 14 and len(bare) > 16 and _TAIL.fullmatch(tail))
        if may_end and is_card_number(card):
            return card
        for start in range(len(bare) - length + 1 if known else 0):
            if (card := bare[start : start + length]) in known and card[0] != "0":
                return card
    return None


def _holding(values: pa.Array, known: pa.Array) -> pa.Array:
    """Those of `values` whose digits have one of the `known` cards among them."""
    if not len(values) or not len(known):
        return values[:0]
    digits = pc.replace_substring_regex(values, r"\D", "")
    longest = pc.max(pc.binary_length(digits)).as_py()
    holds = pa.repeat(False, len(values))
    for length in pc.binary_length(known).unique().to_pylist():
        for start in range(longest - length + 1):
            part = pc.utf8_slice_codeunits(digits, start, start + length)
            holds = pc.or_(holds, pc.is_in(part, known))
    return values.filter(holds)


class CardGuard:
    """Hashes with the project's key, and remembers which shapes are reference numbers."""

    _fewest_to_teach = _FEWEST_OF_A_SHAPE

    def __init__(self, key: bytes | None, references: dict[str, list[str]] | None = None) -> None:
        self.key = key
        self.references = {name: set(shapes) for name, shapes in (references or {}).items()}
        self.has_hashed = False

    def fingerprint(self) -> str:
        """Tells one key from another, and reveals nothing of it."""
        return self.digest("fraudhouse key check")

    def hash(self, text: pa.Array) -> pa.Array:
        self.has_hashed = True
        return pa.array([value and self.digest(value) for value in text.to_pylist()], pa.string())

    def digest(self, text: str) -> str:
        if self.key is None:
            raise FraudhouseError(
                f"Cards are hashed with a key, and there is none. Restore {KEY_FILE} beside"
                f" dbt_project.yml, or set {KEY_VARIABLE}. For a new warehouse, any long random"
                " text will do."
            )
        return hmac.digest(self.key, text.encode(), "sha256").hex()

    def protect(self, column: str, text: pa.Array, known: pa.Array, use: Use) -> pa.Array:
        """`text` with its card numbers masked, or with the values that hold a secret hashed.

        `known` are the long numbers of the card column, which are cards whatever they look like.
        Returns `text` itself where nothing is found.
        """
        if self._surely_has_no_card(text, known) and (use == "text" or mask_secrets(text) is text):
            return text
        found, masked = self._find_cards(column, text, known, use)
        if use != "text":
            if (without := mask_secrets(text)) is not text:
                found = pa.concat_arrays([found, text.filter(pc.not_equal(text, without))]).unique()
            masked = self.hash(card_digits(found)) if len(found) else found
        return pc.coalesce(masked.take(pc.index_in(text, found)), text) if len(found) else text

    def _surely_has_no_card(self, text: pa.Array, known: pa.Array) -> bool:
        """Of values that are too few to teach a shape."""
        is_few = len(text) < self._fewest_to_teach and len(known) <= FEW_ROWS
        if not is_few or (values := few(text)) is None:
            return False
        cards = frozenset(known.to_pylist())
        long = filter(compiled(_LONG_NUMBER).search, values)
        return not any(any(_cards_in(value, cards)) for value in long)

    def _find_cards(
        self, column: str, text: pa.Array, known: pa.Array, use: Use
    ) -> tuple[pa.Array, pa.Array]:
        """The distinct values that hold a card number, and the same with it masked."""
        long = text.filter(pc.greater_equal(pc.binary_length(text), _LENGTHS[0]))
        if len(long):
            long = long.filter(matches(long, _LONG_NUMBER)).unique()
        if not len(long):
            return long, long
        is_digest = matches(long, _DIGEST)
        is_digest = pc.and_not(is_digest, matches(long, _PADDED))
        suspects, cards = long.filter(pc.invert(is_digest)), frozenset(known.to_pylist())
        # An entity is judged by itself, so that it has one id whatever else its batch holds.
        # A sample settles the common shapes, so that a column of long ids is not read one by one.
        for some in () if use == "entity" else (_SAMPLE, None):
            sample = suspects[:: max(1, len(suspects) // some)] if some else suspects
            if shapes := self._reference_shapes(column, sample.to_pylist(), use):
                pattern = "|".join(re.escape(shape) for shape in shapes)
                pattern = pattern.replace("a", "[A-Za-z]").replace("9", r"\d")
                is_other = pc.invert(pc.match_substring_regex(suspects, f"^(?:{pattern})$"))
                suspects = suspects.filter(is_other)
        cleared = long.filter(pc.invert(pc.is_in(long, suspects)))
        suspects = pa.concat_arrays([suspects, _holding(cleared, known)])
        masked = pa.array([mask_cards(value, cards) for value in suspects.to_pylist()], pa.string())
        has_card = pc.not_equal(masked, suspects)
        return suspects.filter(has_card), masked.filter(has_card)

    def _reference_shapes(self, column: str, values: list[str], use: Use) -> set[str]:
        verdicts = defaultdict(list)
        for value in values:
            # Free text has no shape that could vouch for a number in it.
            if len(value) <= 64 and value.isascii() and not re.search(r"\s", value):
                verdicts[value.translate(_SHAPES)].append(any(_cards_in(value, frozenset())))
        remembered = self.references.setdefault(column, set())
        shapes = set()
        for shape, are_cards in verdicts.items():
            count, cards = len(are_cards), sum(are_cards)
            is_many = count >= _FEWEST_OF_A_SHAPE
            # In text, more cards than chance explains are enough. An id must not change lightly.
            most = min(count / 2, count if use == "id" else 0.13 * count + 1.2 * count**0.5)
            if cards <= most or (not is_many and shape in remembered):
                shapes.add(shape)
                if is_many or (cards and use == "id"):
                    remembered.add(shape)
        return set(sorted(shapes, key=lambda shape: -len(verdicts[shape]))[:100])


class SettledGuard(CardGuard):
    """Learns nothing: only the shapes that files have shown to be references count as such."""

    _fewest_to_teach = FEW_ROWS

    def _reference_shapes(self, column: str, values: list[str], use: Use) -> set[str]:
        return self.references.get(column, set()) & {value.translate(_SHAPES) for value in values}
