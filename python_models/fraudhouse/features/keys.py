"""Keys that a model has found: columns whose values, together, link one person's payments.

A key's name spells out its parts, so two models' features stand side by side, and a feature's name
is enough to tell what it means.
"""

import re
from collections.abc import Sequence

from fraudhouse.features.columns import Column, built_in_columns
from fraudhouse.settings import Settings

#: The names of its parts. One part alone is a number that is really a code.
Key = tuple[str, ...]
#: Before a number's name: the day on which a count of days was zero. It stays, while that grows.
START_OF = "start_of_"
_PREFIX = "same"


def possible_parts(settings: Settings) -> dict[str, Column]:
    """By their names in a key. `name` is the column of `fh_window` that each is read from."""
    known = {name: column for name, column in built_in_columns(settings).items() if column}
    parts = {
        f"{entity}_key": Column(f"{entity}_key", "bigint", known[entity].words)
        for entity in sorted(settings.entities)
    }
    parts |= {n: c for n, c in known.items() if n == "amount" or n.startswith(("num_", "cat_"))}
    start = "floor(occurred_second / 86400) - cast({} as double)"
    return parts | {
        START_OF + name: Column(name, "double", f"date less {column.words} days", template=start)
        for name, column in parts.items()
        if column.type == "float"
    }


def keys_from(listed: Sequence[Sequence[str]]) -> tuple[Key, ...]:
    """Keys as JSON gives them back."""
    return tuple(map(tuple, listed))


def name_of(key: Key) -> str:
    return "__".join((_PREFIX, *key))


def key_column(key: Key, settings: Settings) -> Column:
    """What a declaration's `per` reads. A missing value is a value too, so no row lacks a key."""
    parts = tuple(map(possible_parts(settings).__getitem__, key))
    *first, last = (part.words for part in parts)
    if not first:
        return parts[0]
    return Column(name_of(key), "bigint", f"{', '.join(first)} and {last}", parts=parts)


def key_behind(feature: str, settings: Settings) -> Key:
    """The key that a feature is named after. It is empty for any other feature."""
    if f"__{_PREFIX}__" not in feature:
        return ()
    longest_first = sorted(possible_parts(settings), key=len, reverse=True)
    part = f"__({'|'.join(longest_first)})(?=__|$)"
    named = re.search(f"__{_PREFIX}((?:{part})+)", feature)
    return tuple(re.findall(part, named[1])) if named else ()


def in_words(keys: Sequence[Key], settings: Settings) -> str | None:
    """Full sentences, for the build's output and the `model_versions` table."""
    words = {key: key_column(key, settings).words for key in keys}
    linking = "; ".join(f"the same {words[key]}" for key in keys if len(key) > 1)
    codes = ", ".join(words[key] for key in keys if len(key) == 1)
    sentences = [f"Payments are also linked by {linking}."] * bool(linking)
    sentences += [f"These numbers are also read as codes: {codes}."] * bool(codes)
    return " ".join(sentences) or None
