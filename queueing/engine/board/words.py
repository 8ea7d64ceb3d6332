"""What a search looks for, so that it finds names and numbers as people type them."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

import numpy as np

from core.arrays import Flags
from queueing.engine.ranking.conditions import contains

PHONE_NUMBER = re.compile(r"\+?(?:[ ().-]*\d){9,}", re.ASCII)
BETWEEN_DIGITS = "[ ().-]*"
ACCENTED_LETTERS = [*range(0xC0, 0x250), *range(0x1E00, 0x1F00)]


class Word:
    """`jose` finds José, and `02079460095` finds +44 20 7946 0095."""

    def __init__(self, typed: str) -> None:
        self.typed = typed
        self.is_a_phone_number = bool(PHONE_NUMBER.fullmatch(typed))

    @property
    def pattern(self) -> str:
        """For Python and for either database, in any letter case."""
        if self.is_a_phone_number:
            digits = re.sub(r"\D", "", self.typed)
            return BETWEEN_DIGITS.join(digits.removeprefix("0"))
        return "".join(_spellings().get(letter.lower(), re.escape(letter)) for letter in self.typed)

    def is_in(self, values: list[str]) -> Flags:
        # Most text has no accents, and a pattern takes many times as long.
        if "".join(values).isascii() and not self.is_a_phone_number:
            return contains(values, self.typed)
        search = re.compile(self.pattern, re.IGNORECASE).search
        return np.array([search(value) is not None for value in values], dtype=bool)


def words_of(search: str) -> list[Word]:
    """A phone number is one word, whatever spaces it has."""
    if PHONE_NUMBER.fullmatch(search):
        return [Word(search)]
    return [Word(typed) for typed in dict.fromkeys(search.split())]


@cache
def _spellings() -> dict[str, str]:
    """For each plain letter, a pattern for it with any accent or none."""
    accented = defaultdict(list)
    for letter in map(chr, ACCENTED_LETTERS):
        plain = unicodedata.normalize("NFD", letter)[0].lower()
        if plain.isascii():
            accented[plain].append(letter)
    return {plain: f"[{plain}{''.join(letters)}]" for plain, letters in accented.items()}
