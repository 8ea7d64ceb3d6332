"""Rules for a file's statuses, and questions about those that are unknown."""

import numpy as np

from core.arrays import Flags
from core.spelling import FLAGS, NO, YES, canonical, plain_name
from intake.guessing.draft import Draft
from intake.guessing.sample import Candidate
from intake.guessing.states import States
from intake.guessing.whole_file import WholeFile
from intake.parsing.columns import OPEN
from intake.parsing.findings import Answer, Question
from intake.parsing.known.columns import Fit, fillers, is_named, role
from intake.parsing.known.phrases import phrase_of, without
from intake.parsing.known.statuses import Meaning, can_be_retried, meaning_of, surely_cancels
from intake.parsing.statuses import MOST_QUESTIONS, MOST_STATUSES, StatusRule, what_it_means

HALF = 0.5
FEW = 0.05
RARE = 0.01
USUAL_DURATION = 90
"""A percentile of the time that finished items took."""


class StatusGuesser:
    def __init__(self, draft: Draft, states: States, whole: WholeFile) -> None:
        self._draft = draft
        self._kind = draft.kind
        self._states = states
        self._whole = whole

    def guess(self) -> None:
        main = self._states.column
        if self._guess_from_won_and_closed():
            return
        if main:
            self._guess_main(main)
        elif self._kind.rows_are_dated:
            self._guess_from_events()
        self._guess_from_flags()
        if self._kind.rows_are_dated:
            self._ask_what_stands_for_an_escalation()
            return
        self._guess_from_other_statuses()
        self._guess_from_resolutions()
        if self._kind.can_be_called_off:
            self._guess_from_deliveries()
        if self._kind.set_by(Meaning.LOST):
            self._guess_losses()

    def _guess_from_won_and_closed(self) -> bool:
        """Salesforce's two flags say what every stage means, even one that is added later."""
        won = self._flag("is_won")
        closed = self._flag("is_closed")
        converted = self._kind.set_by(Meaning.CONVERTED)
        if not (won and closed and converted) or self._kind.rows_are_dated:
            return False
        self._add_flag(won, converted, when=True)
        self._add_flag(closed, self._kind.set_by(Meaning.LOST), when=True)
        return True

    def _guess_losses(self) -> None:
        """Odoo archives a lost lead and leaves it in its stage."""
        lost = self._kind.set_by(Meaning.LOST)
        is_said_elsewhere = self._draft.is_set_by_a_status(lost) or self._whole.has_time(lost).any()
        active = self._flag("is_active")
        if active:
            self._add_flag(active, lost, when=False)
        if is_said_elsewhere:
            # Other systems keep the reason on a lead that is taken up again.
            return
        for column in self._named("lost_reason"):
            # Some exports write False for a blank.
            is_a_reason = FLAGS.keys().isdisjoint(map(canonical, column.counts))
            if is_a_reason and not self._said_of(column):
                self._add(column, "*", lost)

    def _guess_from_resolutions(self) -> None:
        """Jira's Done may be a Won't Do."""
        cancelled = self._kind.set_by(Meaning.CANCELLED)
        for column in self._named("resolution"):
            if len(column.counts) > MOST_STATUSES:
                continue
            for status in self._unsaid(column):
                if cancelled and surely_cancels(status, self._kind.job):
                    self._add(column, status, cancelled)

    def _guess_from_deliveries(self) -> None:
        """Odoo's own status stays at "Sales order", and only a delivery's says done."""
        done = self._kind.set_by(Meaning.DONE)
        for column in self._states.other_columns():
            if role("delivery_status").match(column.name).fit >= Fit.PARTLY:
                self._add_endings(column, Meaning.DONE)
                self._watch(column, self._that_mean(column, Meaning.OPEN))
            elif not self._draft.is_set_by_a_status(done):
                for status, rows in self._on_open_rows(column, Meaning.DONE).items():
                    question = what_it_means(self._kind, column.name, status, rows)
                    self._draft.questions.append(question)

    def _guess_main(self, column: Candidate) -> None:
        statuses = self._unsaid(column)
        doubtful = []
        for status in statuses:
            sets = self._kind.set_by(self._meaning(column, status))
            sets = sets or self._by_the_evidence(column, status)
            if not sets:
                doubtful.append(status)
            elif sets != OPEN or meaning_of(status, self._kind.job) is None:
                self._add(column, status, self._unless_contradicted(column, status, sets))

        rows = {status: int(self._whole.rows(column, status).sum()) for status in doubtful}
        for status in sorted(doubtful, key=rows.__getitem__, reverse=True)[:MOST_QUESTIONS]:
            question = what_it_means(self._kind, column.name, status, rows[status])
            self._draft.questions.append(question)
        self._watch(column, [status for status in statuses if status not in doubtful])

    def _watch(self, column: Candidate, open_statuses: list[str]) -> None:
        """Later files are asked about new endings only in a column that has a rule."""
        has_a_rule = any(rule.column == column.name for rule in self._draft.statuses)
        if open_statuses and not has_a_rule and not self._said_of(column):
            self._add(column, open_statuses[0], OPEN)

    def _guess_from_events(self) -> None:
        column = self._draft.holder_of("kind")
        if column is None:
            return
        for event in self._unsaid(column):
            sets = self._kind.set_by(meaning_of(event, self._kind.job))
            if sets in self._kind.names:
                self._add(column, event, self._unless_contradicted(column, event, sets))

    def _guess_from_flags(self) -> None:
        """Columns such as IsConverted, for what no status says."""
        for column in self._draft.free:
            if not column.has_flags or self._said_of(column):
                continue
            word = without(phrase_of(column.name), fillers("any"))
            meaning = meaning_of(word, self._kind.job) if " " not in word else None
            # The status of an escalated or cancelled item moves on, and its flag stays.
            stays = meaning is Meaning.ESCALATED or is_named(column.name, "cancelled")
            if self._states.column and not stays and meaning is not Meaning.CONVERTED:
                continue
            sets = self._kind.set_by(meaning)
            is_needed = stays or not self._draft.is_set_by_a_status(sets)
            if sets in self._kind.names and is_needed:
                for value in self._whole.text(column).vocabulary.values:
                    if FLAGS.get(canonical(value)):
                        self._add(column, value, sets)

    def _guess_from_other_statuses(self) -> None:
        """A refund cancels an order that is still open, and a lead's stage may end it."""
        for column in self._states.side_columns():
            self._add_endings(column, Meaning.CANCELLED)
            self._watch(column, self._that_mean(column, Meaning.OPEN))
        if self._kind.set_by(Meaning.CONVERTED):
            for column in self._states.other_columns():
                self._add_endings(column, Meaning.CONVERTED)
                self._add_endings(column, Meaning.LOST)

    def _add_endings(self, column: Candidate, meaning: Meaning) -> None:
        for status in self._on_open_rows(column, meaning):
            if not can_be_retried(status):
                self._add(column, status, self._kind.set_by(meaning))

    def _on_open_rows(self, column: Candidate, meaning: Meaning) -> dict[str, int]:
        """The statuses with some meaning, and how many rows that nothing else ends have each."""
        is_open = ~self._whole.has_ended()
        counts = {}
        for status in self._that_mean(column, meaning):
            counts[status] = int((is_open & self._whole.rows(column, status)).sum())
        return {status: rows for status, rows in counts.items() if rows}

    def _that_mean(self, column: Candidate, meaning: Meaning) -> list[str]:
        job = self._kind.job
        return [status for status in self._unsaid(column) if meaning_of(status, job) is meaning]

    def _meaning(self, column: Candidate, status: str) -> Meaning | None:
        meaning = meaning_of(status, self._kind.job) or self._meaning_elsewhere(column, status)
        if meaning is Meaning.SHIPPED and self._kind.set_by(meaning) == OPEN:
            return self._meaning_of_shipped(column, status)
        return meaning

    def _meaning_elsewhere(self, column: Candidate, status: str) -> Meaning | None:
        """What the status's category says of all its rows."""
        rows = self._whole.rows(column, status)
        for other in self._states.other_columns():
            if not role("status_category").match(other.name).fit:
                continue
            text = self._whole.text(other)[rows]
            values = [text.vocabulary.values[code] for code in set(text.codes[~text.is_blank])]
            meanings = {meaning_of(value, self._kind.job) for value in values}
            if meanings in ({Meaning.OPEN}, {Meaning.DONE}):
                return meanings.pop()
        return None

    def _meaning_of_shipped(self, column: Candidate, status: str) -> Meaning | None:
        """It is done if that is as far as this system follows an order."""
        rows = self._whole.rows(column, status)
        done = self._kind.set_by(Meaning.DONE)
        if self._whole.has_time(done).any():
            is_the_end = self._whole.has_time(done)[rows].mean() > HALF
            return Meaning.DONE if is_the_end else Meaning.OPEN
        if not self._states.is_done.any():
            return Meaning.DONE
        # Where more are shipped than delivered, most may never be marked as delivered.
        return Meaning.OPEN if rows.mean() < self._states.is_done.mean() else None

    def _by_the_evidence(self, column: Candidate, status: str) -> str:
        """What an unknown status sets, or "" if that must be asked."""
        rows = self._whole.rows(column, status)
        if self._kind.rows_are_dated:
            is_last = self._is_last_of_its_item()
            return OPEN if is_last[rows].mean() < HALF else ""
        dated = [name for name in self._kind.endings if self._whole.has_time(name).any()]
        for name in dated:
            if self._whole.has_time(name)[rows].mean() > HALF and name in self._kind.status_names:
                return name
        if dated and (rows.mean() < RARE or not self._is_stale(column, status, dated[0])):
            return OPEN
        return ""

    def _is_stale(self, column: Candidate, status: str, ending: str) -> bool:
        """Whether most of its rows have been open for longer than items ever take."""
        sample = self._draft.sample
        opening = self._draft.holder_of(self._kind.required_names[1])
        end = self._draft.holder_of(ending)
        if not (opening and end):
            return False
        opened = sample.times(opening)
        durations = sample.times(end) - opened
        rows = np.array([cell == status for cell in column.cells]) & ~np.isnan(opened)
        if np.isnan(durations).all() or not rows.any():
            return False
        ages = np.nanmax(opened) - opened[rows]
        return bool(np.median(ages) > np.nanpercentile(durations, USUAL_DURATION))

    def _is_last_of_its_item(self) -> Flags:
        """In the file's order, or the reverse if that is the order of its times."""
        identity = self._draft.holder_of(self._kind.id_name)
        at = self._draft.holder_of("at")
        if not (identity and at):
            return np.ones(len(self._draft.sample.table.lines), dtype=bool)
        codes = self._whole.text(identity).codes
        steps = np.diff(self._draft.sample.times(at))
        is_newest_first = (steps < 0).sum() > (steps > 0).sum()
        direction = 1 if is_newest_first else -1
        is_last = np.zeros(len(codes), dtype=bool)
        is_last[np.unique(codes[::direction], return_index=True)[1]] = True
        return is_last[::direction]

    def _unless_contradicted(self, column: Candidate, status: str, sets: str) -> str:
        """In a log, what many converted leads have been through is no loss: an offer lapsed."""
        identity = self._draft.holder_of(self._kind.id_name)
        if not (self._kind.rows_are_dated and identity and sets == self._kind.set_by(Meaning.LOST)):
            return sets
        text = self._whole.text(column)
        meanings = [meaning_of(value, self._kind.job) for value in text.vocabulary.values]
        is_won = text.pick([meaning is Meaning.CONVERTED for meaning in meanings], False, bool)
        items = self._whole.text(identity).codes
        were_won = np.isin(items[self._whole.rows(column, status)], items[is_won])
        return OPEN if were_won.mean() > FEW else sets

    def _ask_what_stands_for_an_escalation(self) -> None:
        draft = self._draft
        name = self._kind.set_by(Meaning.ESCALATED)
        if name not in self._kind.names or draft.is_settled(name) or draft.is_set_by_a_status(name):
            return
        answers = []
        for column in draft.free:
            is_a_count = role("escalation_count").match(column.name).fit >= Fit.PARTLY
            if is_a_count and column.has_numbers and len(column.counts) > 1:
                rule = StatusRule(column.name, ">0", name)
                answers.append(Answer(f"{column.name} rises above 0", (("when", str(rule)),)))
        if answers:
            answers.append(Answer("Nothing in this file", (("map", f"{name}="),)))
            cause = "No status says “escalated”. What should count as an escalation?"
            draft.questions.append(Question(cause, answers))

    def _named(self, name: str) -> list[Candidate]:
        return [column for column in self._draft.free if is_named(column.name, name)]

    def _flag(self, name: str) -> Candidate | None:
        return next((column for column in self._named(name) if column.has_flags), None)

    def _add_flag(self, column: Candidate, sets: str, *, when: bool) -> None:
        """In the column's own spelling, even if no row has that value yet."""
        seen = canonical(column.values[0])
        place = YES.index(seen) if seen in YES else NO.index(seen)
        if not self._said_of(column):
            self._add(column, YES[place] if when else NO[place], sets)

    def _add(self, column: Candidate, status: str, sets: str) -> None:
        self._draft.statuses.append(StatusRule(column.name, status, sets))

    def _unsaid(self, column: Candidate) -> list[str]:
        """The column's statuses for which nobody has given a rule, each in one spelling."""
        said = self._said_of(column)
        statuses: dict[str, str] = {}
        for status in self._whole.text(column).vocabulary.values:
            # No rule can name a value that reads as a pattern.
            is_a_pattern = status == "*" or StatusRule(column.name, status, OPEN).is_a_comparison
            if not is_a_pattern and not any(rule.speaks_for(status) for rule in said):
                statuses.setdefault(canonical(status), status)
        return list(statuses.values())

    def _said_of(self, column: Candidate) -> list[StatusRule]:
        rules = self._draft.said.statuses
        return [rule for rule in rules if plain_name(rule.column) == plain_name(column.name)]
