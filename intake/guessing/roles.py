"""Which of the other columns are an item's title, its customer, a phone number and so on.

No model reads a title or a contact detail, so a column's values must bear its name out. A wrong
guess would cost a model a useful category.
"""

from collections.abc import Callable, Mapping

from core.spelling import plain_name
from intake.guessing.draft import Draft
from intake.guessing.sample import Candidate
from intake.parsing.column_types import is_most, is_written_as_numbers
from intake.parsing.known.columns import Fit, Match, fillers, role
from intake.parsing.known.contacts import EMAIL, ROUNDED_PHONE, WEB_ADDRESS, read_phone
from intake.parsing.known.phrases import phrase_of, without
from intake.parsing.roles import FOR_PEOPLE, ONE_EACH, AttributeRole, is_a_job_title

LEAST_VARIETY = 1 / 3
"""With fewer different values than this for each item, a column is a category."""


def guess_roles(draft: Draft, catalogue: Mapping[str, str]) -> dict[str, list[str]]:
    """`catalogue` has the job's attributes so far, with their roles. Those stay as they are."""
    guesser = RoleGuesser(draft, catalogue)
    guesser.go_by_own_names()
    guesser.choose(AttributeRole.EMAIL, guesser.emails())
    guesser.choose(AttributeRole.PHONE, guesser.phones())
    guesser.choose(AttributeRole.LINK, guesser.links())
    guesser.choose_customer()
    guesser.choose(AttributeRole.TITLE, guesser.named("title", guesser.is_prose))
    guesser.choose(AttributeRole.TEXT, guesser.named("text", guesser.is_prose))
    guesser.choose(AttributeRole.VALUE, guesser.values())
    return guesser.roles


class RoleGuesser:
    def __init__(self, draft: Draft, catalogue: Mapping[str, str]) -> None:
        self._draft = draft
        self.roles: dict[str, list[str]] = {}
        self._taken = {*catalogue.values(), *draft.said.roles}
        spoken_for = [name for name, held in catalogue.items() if held]
        spoken_for += [name for names in draft.said.roles.values() for name in names]
        spoken_for += [rule.column for rule in draft.mapping.statuses]
        names = [*catalogue, *(column.name for column in draft.free)]
        spoken_for += [name for name in names if is_a_job_title(draft.kind.job, name, names)]
        not_free = {*map(plain_name, spoken_for), *draft.kind.names}
        self._free = [column for column in draft.free if plain_name(column.name) not in not_free]

    def go_by_own_names(self) -> None:
        """A column that is named "phone" is the phone, whatever it holds."""
        for own in ONE_EACH:
            self.choose(own, [column for column in self._free if plain_name(column.name) == own])

    def choose(self, chosen: AttributeRole, columns: list[Candidate]) -> None:
        """The first gets the role. If models are not to read it, nor are they the others."""
        if columns and chosen not in self._taken:
            self._give(chosen, columns[:1])
            self._taken.add(chosen)
            columns = columns[1:]
        if chosen in FOR_PEOPLE:
            self._give(AttributeRole.DETAIL, columns)

    def choose_customer(self) -> None:
        """A whole name, or else a first and a last name joined, or else a company."""
        whole = self.named("customer_name", _holds_words, Fit.PARTLY)
        whole += self.named("contact", self._names_people)
        if self._draft.kind.job == "leads":
            whole += self.named("person_name", _holds_words)
        parts = self._first_and_last_name()
        field = self._draft.holder_of(AttributeRole.CUSTOMER)
        if field and role("company").match(field.name).fit is Fit.NAMED:
            # The board shows the person to ring before their company.
            self.choose(AttributeRole.CUSTOMER, self.named("requester", _holds_names))
        if field or AttributeRole.CUSTOMER in self._taken:
            self._give(AttributeRole.DETAIL, parts)
        elif whole:
            self._give(AttributeRole.CUSTOMER, whole[:1])
            self._give(AttributeRole.DETAIL, parts)
        elif parts:
            self._give(AttributeRole.CUSTOMER, parts)
        else:
            self.choose(AttributeRole.CUSTOMER, self.named("company", _holds_words))

    def emails(self) -> list[Candidate]:
        def fits(column: Candidate) -> bool:
            return _mostly(column, EMAIL.fullmatch)

        named = self.named("contact_email", fits)
        return named + self._by_values("contact_email", fits, named)

    def phones(self) -> list[Candidate]:
        def fits(column: Candidate) -> bool:
            is_a_number = _mostly(column, read_phone, ROUNDED_PHONE.fullmatch)
            return is_a_number and not column.has_dates

        def is_international(column: Candidate) -> bool:
            is_dialled = all(cell.startswith("+") for cell in column.counts)
            return is_dialled and fits(column)

        named = self.named("phone", fits, Fit.PARTLY)
        return named + self._by_values("phone", is_international, named)

    def links(self) -> list[Candidate]:
        def fits(column: Candidate) -> bool:
            return _mostly(column, WEB_ADDRESS.fullmatch) and self._is_varied(column)

        named = self.named("link", fits)
        return named + self._by_values("link", fits, named)

    def values(self) -> list[Candidate]:
        def fits(column: Candidate) -> bool:
            return is_written_as_numbers(column.values)

        return self.named("value", fits, Fit.FALLBACK)

    def is_prose(self, column: Candidate) -> bool:
        """An order's subject may be Biology, but a ticket's is its title even if many share it."""
        is_a_ticket = self._draft.kind.job == "tickets"
        return _holds_words(column) and (is_a_ticket or self._is_varied(column))

    def named(
        self, known: str, fits: Callable[[Candidate], bool], least: Fit = Fit.NAMED
    ) -> list[Candidate]:
        """The best first. An empty column goes by its name alone, which must then be exact."""

        def merit(column: Candidate) -> tuple[bool, Match]:
            return bool(column.values), role(known).match(column.name)

        found = []
        for column in self._free:
            has_values, match = merit(column)
            is_borne_out = has_values and match.fit >= least and fits(column)
            if is_borne_out or (not has_values and match.fit is Fit.NAMED):
                found.append(column)
        return sorted(found, key=merit, reverse=True)

    def _by_values(
        self, known: str, fits: Callable[[Candidate], bool], besides: list[Candidate]
    ) -> list[Candidate]:
        others = [column for column in self._free if column not in besides]
        others = [column for column in others if not role(known).rules_out(column.name)]
        return [column for column in others if fits(column) and self._is_varied(column)]

    def _first_and_last_name(self) -> list[Candidate]:
        for first in self.named("first_name", _holds_words):
            for last in self.named("last_name", _holds_words):
                if _whose(first, "first_name") == _whose(last, "last_name"):
                    return [first, last]
        return []

    def _names_people(self, column: Candidate) -> bool:
        """A contact can also be a way of reaching them, such as "telephone"."""
        return _holds_words(column) and self._is_varied(column)

    def _is_varied(self, column: Candidate) -> bool:
        """A log repeats an item's values on each of its rows, so items are counted."""
        ids = self._draft.holder_of(self._draft.kind.id_name)
        items = len(column.values)
        if ids and column.is_filled.any():
            items = len({item for item, cell in zip(ids.cells, column.cells, strict=True) if cell})
        return len(column.counts) > LEAST_VARIETY * items

    def _give(self, given: AttributeRole, columns: list[Candidate]) -> None:
        for column in columns:
            self.roles.setdefault(given.value, []).append(column.name)
            self._free.remove(column)


def _mostly(column: Candidate, *tests: Callable[[str], object]) -> bool:
    fitting = 0
    for cell, rows in column.counts.items():
        if any(test(cell) for test in tests):
            fitting += rows
    return is_most(fitting, len(column.values))


def _holds_words(column: Candidate) -> bool:
    return not (column.has_numbers or column.has_dates or column.has_flags)


def _holds_names(column: Candidate) -> bool:
    return _holds_words(column) and not _mostly(column, EMAIL.fullmatch, read_phone)


def _whose(column: Candidate, known: str) -> str:
    """Such as "billing", for "Billing first name"."""
    return without(phrase_of(column.name), [*role(known).names, *fillers("any")])
