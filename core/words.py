"""Small parts of messages."""

QUOTED_LENGTH = 40


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= QUOTED_LENGTH else f"{cell[:QUOTED_LENGTH]}…")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
