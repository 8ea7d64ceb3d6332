"""Small parts of messages."""

import re

QUOTED_LENGTH = 40


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= QUOTED_LENGTH else f"{cell[:QUOTED_LENGTH]}…")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {plural_of(noun)}"


def plural_of(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"


def with_article(noun: str) -> str:
    """It goes by the sound: an order, a unit, an RFQ."""
    is_spelt_out = noun[:2].isupper()
    vowel_sound = "[AEFHILMNORSX]" if is_spelt_out else "(?i)(?!eu|one|uni|us[aeu]|uti)[aeiou]|hour"
    return f"an {noun}" if re.match(vowel_sound, noun) else f"a {noun}"


def percentage(share: float) -> str:
    """In whole numbers, unless that would say none or all when it is not so."""
    whole = f"{share:.0%}"
    return f"{share:.1%}" if whole in ("0%", "100%") and 0 < share < 1 else whole
