"""Takes forgotten ids out of free text, such as an analyst's note on another payment."""

import re
from collections.abc import Iterable

ERASED = "(erased)"
#: A shorter id could be any word or amount.
_SHORTEST = 6
_WORD = re.compile(r"\w+(?:-\w+)*")


class Mentions:
    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = {each for each in ids if len(each) >= _SHORTEST}
        # There can be a million ids, so a pattern is made only of those whose words a text has.
        self._by_word: dict[str, list[str]] = {}
        for each in self._ids:
            self._by_word.setdefault(max(_WORD.findall(each), key=len, default=""), []).append(each)

    def __bool__(self) -> bool:
        return bool(self._ids)

    def remove(self, text: str) -> str:
        words = {*_WORD.findall(text), *re.findall(r"\w+", text)}
        named = [each for word in words for each in self._by_word.get(word, ()) if each in text]
        for each in sorted(named, key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(each)}(?!\w)", ERASED, text)
        return text
