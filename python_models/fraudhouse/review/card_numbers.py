"""Card numbers that an analyst types: they find their card, and are kept nowhere."""

import re
import unicodedata

import pyarrow as pa

from fraudhouse.load.cards import CardGuard, card_digits, mask_cards
from fraudhouse.load.masking import mask_secrets
from fraudhouse.review.edition import Edition

_LONG_NUMBER = re.compile(r"(?<!\d)\d(?:[ -]?\d){11,18}(?!\d)")


def plain(typed: str) -> str:
    """Text that is copied from a document may hold other spaces and digits than a keyboard's."""
    return unicodedata.normalize("NFKC", typed).strip()


def stored_id(text: str, key: bytes) -> str:
    """The id under which a card, or anything that passes for one, is stored."""
    return CardGuard(key).digest(card_digits(pa.array([text]))[0].as_py())


def without_secrets(typed: str, edition: Edition, key: bytes | None) -> str:
    """As a file's note is masked. A number of one of the project's cards is, whatever its form."""
    text = plain(typed)
    known = set()
    if key and "card" in edition.entities:
        numbers = {stored_id(n, key): re.sub(r"\D", "", n) for n in _LONG_NUMBER.findall(text)}
        if numbers:
            with edition.only("card_id", list(numbers)) as cursor:
                found = cursor.execute("select distinct card_id from scored_transactions")
                known = {numbers[card] for (card,) in found.fetchall()}
    return mask_secrets(pa.array([mask_cards(text, frozenset(known))]))[0].as_py()
