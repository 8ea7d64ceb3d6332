"""A model as one query that SQLite and PostgreSQL both run, whatever the types of the columns."""

from collections.abc import Iterable, Sequence
from textwrap import dedent

from scoring.ml.builder.variables.terms import CategoryTerm, NumberTerm, Term

DIGITS = "'0123456789'"
LONGEST_NUMBER = 100
HIGHEST_POWER = 307
# PostgreSQL's exp raises an error where others would overflow.
MOST_LOG_ODDS = 700
# Names and values never go into a comment, which a line break in one would end.
QUERY = dedent("""\
    -- Adds a probability to each row. The model says yes at {threshold} or more.
    SELECT source.*, (
      SELECT 1 / (1 + exp(-CASE WHEN z > {most} THEN {most} WHEN z < -{most} THEN -{most} ELSE z END))
      FROM (
        -- The log odds: the intercept, and what each column adds.
        SELECT CAST({intercept} AS DOUBLE PRECISION){adds} AS z
        FROM (
          -- Numbers must be plain, such as 1200.5. Anything else, such as 1,200 or $500, counts as blank.
          SELECT{values}
          FROM (
            SELECT{cells}
          ) AS cells
        ) AS inputs
      ) AS odds
    ) AS probability
    FROM {table} AS source
    """)


def query(
    terms: Sequence[Term],
    intercept: float,
    threshold: float,
    blanks: Sequence[str],
    table: str,
) -> str:
    cells = []
    values = []
    adds = []
    for number, term in enumerate(terms, start=1):
        # Short names of our own, because PostgreSQL cuts long ones off.
        x = f"x{number}"
        # SQLite would take an unknown column for a piece of text, unless it is qualified.
        column = f"source.{_name(term.column)}"
        cells.append(f"lower(trim(coalesce(CAST({column} AS TEXT), ''))) AS {x}")
        if isinstance(term, NumberTerm):
            values.append(f"{_as_number(x, blanks)} AS {x}")
            adds.append(_number(x, term))
        else:
            values.append(x)
            adds.append(_category(x, term))
    return QUERY.format(
        threshold=threshold,
        most=MOST_LOG_ODDS,
        intercept=intercept,
        adds="".join(f"\n      + {part}" for part in adds),
        values=",".join(f"\n        {part}" for part in values or ["1"]),
        cells=",".join(f"\n          {part}" for part in cells or ["1"]),
        table=_name(table),
    )


def _as_number(x: str, blanks: Sequence[str]) -> str:
    """A cast would read "unknown" as 0 in SQLite and fail in PostgreSQL. They share no regex."""
    unsigned = f"ltrim({x}, '+-')"
    exponent = f"ltrim({unsigned}, '.0123456789')"
    mantissa = f"substr({unsigned}, 1, length({unsigned}) - length({exponent}))"
    digits_of_power = f"ltrim({exponent}, 'e+-')"
    is_an_exponent = f"rtrim({exponent}, {DIGITS}) IN ('e', 'e-', 'e+') AND {digits_of_power} <> ''"
    tests = [
        f"length({x}) <= {LONGEST_NUMBER} AND length({x}) - length({unsigned}) <= 1",
        f"trim({mantissa}, {DIGITS}) IN ('', '.') AND trim({mantissa}, '.') <> ''",
        f"({exponent} = '' OR {is_an_exponent})",
    ]
    is_a_number = "\n          AND ".join(tests)
    # PostgreSQL also fails on a number that it cannot hold. Only a CASE fixes the order of tests.
    power = f"CAST('0' || {digits_of_power} AS DOUBLE PRECISION)"
    fits = f"{power} + length({mantissa}) <= {HIGHEST_POWER}"
    number = f"CASE WHEN {fits} THEN CAST({x} AS DOUBLE PRECISION) END"
    placeholders = [word for word in blanks if any(map(str.isdigit, word))]
    blank = f" WHEN {x} IN ({_texts(placeholders)}) THEN NULL" if placeholders else ""
    return f"CASE{blank} WHEN {is_a_number}\n          THEN {number} END"


def _number(x: str, term: NumberTerm) -> str:
    if not term.coefficient:
        return f"CASE WHEN {x} IS NULL THEN {term.if_blank} ELSE 0 END"
    too_low = f"WHEN {x} < {term.low} THEN {term.low}"
    too_high = f"WHEN {x} > {term.high} THEN {term.high}"
    held = f"CASE {too_low} {too_high} ELSE {x} END"
    return f"coalesce({term.coefficient} * {held}, {term.blank_adds})"


def _category(x: str, term: CategoryTerm) -> str:
    # A CASE needs a WHEN, even if every weight has come out as zero.
    levels = [level for level in term.levels if level.adds != term.otherwise] or term.levels[:1]
    lines = ["CASE"]
    lines += [f"WHEN {x} IN ({_texts(level.values)}) THEN {level.adds}" for level in levels]
    lines.append(f"ELSE {term.otherwise} END")
    return "\n          ".join(lines)


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _texts(values: Iterable[str]) -> str:
    return ", ".join("'" + value.replace("'", "''") + "'" for value in values)
