"""What this installation calls its jobs, and which of them it hides.

The choices are read at most once for each request or run, and only if it asks. So every process
follows a change at once, and a page can use a noun as often as it likes.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache

from django.apps import apps
from django.core.signals import request_started
from django.db import connection
from django.dispatch import receiver
from django.utils.text import capfirst

from accounts.models import JobChoices, Role
from core.caching import cached
from core.words import plural_of


@dataclass(frozen=True)
class Nouns:
    noun: str
    plural: str
    staff_noun: str
    assignee_noun: str


job_titles: dict[str, str] = {}
"""Every job, with the title that it comes with."""
usual_nouns: dict[str, Nouns] = {}
"""Of the jobs that can be renamed."""
job_of_role: dict[str, str] = {}
assignee_lists: list[Callable[[], Iterable[str]]] = []
"""Each gives the names that one job's data uses for people."""


class Chosen:
    @cached
    def by_job(self) -> dict[str, JobChoices]:
        # Every page asks, and the ORM would take ten times as long.
        columns = ", ".join(field.name for field in JobChoices._meta.fields)
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {columns} FROM {JobChoices._meta.db_table}")
            return {row[0]: JobChoices(*row) for row in cursor.fetchall()}


@cache
def chosen() -> Chosen:
    """It reads later, so that a thread which is still reading cannot put old words back."""
    return Chosen()


@receiver(request_started)
def forget(**signal: object) -> None:
    chosen.cache_clear()


def nouns_of(job: str) -> Nouns:
    usual = usual_nouns[job]
    choices = _choices_for(job)
    if choices is None:
        return usual
    nouns = replace(
        usual,
        staff_noun=choices.staff_noun or usual.staff_noun,
        assignee_noun=choices.assignee_noun or usual.assignee_noun,
    )
    if not choices.noun:
        return nouns
    return replace(nouns, noun=choices.noun, plural=choices.plural or plural_of(choices.noun))


def in_own_words(job: str, sentence: str) -> str:
    """For a fixed sentence from code that cannot ask, such as the maths. Not for users' text."""
    if job not in usual_nouns:
        return sentence
    usual = usual_nouns[job]
    own = nouns_of(job)
    words = {usual.noun: own.noun, usual.plural: own.plural}
    return re.sub(r"\w+", lambda word: words.get(word[0], word[0]), sentence)


def title_of(job: str) -> str:
    return capfirst(nouns_of(job).plural) if job in usual_nouns else job_titles[job]


def is_hidden(job: str) -> bool:
    choices = _choices_for(job)
    return bool(choices and choices.is_hidden)


def shown_jobs() -> list[str]:
    return [job for job in job_titles if not is_hidden(job)]


def title_of_role(role: str) -> str:
    job = job_of_role.get(role, "")
    choices = _choices_for(job)
    return capfirst(choices.staff_noun) if choices and choices.staff_noun else Role(role).label


def _choices_for(job: str) -> JobChoices | None:
    # While Django starts there may be no database yet.
    return chosen().by_job.get(job) if apps.ready and job in job_titles else None
