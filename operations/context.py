from functools import partial

from django.conf import settings
from django.http import HttpRequest

from accounts.access import Screen, job_titles, screens_for
from background import pulses
from operations.demo import preparations
from operations.health import problems

JOB_BEHIND = {"overview": "orders"}
"""For pages that are about a job, and are not its own."""


def site(request: HttpRequest) -> dict[str, object]:
    user = getattr(request, "user", None)
    screens = screens_for(user) if user and user.is_authenticated else []
    within = [screen for screen in screens if request.path.startswith(screen.url)]
    current = max(within, key=lambda screen: len(screen.url), default=None)
    sections: dict[str, list[Screen]] = {}
    for screen in screens:
        sections.setdefault(screen.section, []).append(screen)
    return {
        "simulated": settings.DEMO,
        "read_only": getattr(request, "read_only", False),
        # Called only by the templates that show them.
        "stalled_since": pulses.stalled_since if screens else None,
        "problems": partial(_problems_for, request) if screens else None,
        "preparation": partial(_unfinished_preparation, request) if settings.DEMO else None,
        "sections": [first for first, *_ in sections.values()],
        "section": sections[current.section] if current else [],
        "current_screen": current,
    }


def _problems_for(request: HttpRequest) -> list[str]:
    """Those of the whole installation, and of the job whose page this is."""
    job = _job_of(request)
    return [problem.words for problem in problems.found() if problem.job in ("", job)]


def _unfinished_preparation(request: HttpRequest) -> preparations.Preparation | None:
    job = _job_of(request)
    if job not in job_titles:
        return None
    preparation = preparations.of(job)
    return None if preparation.is_done else preparation


def _job_of(request: HttpRequest) -> str:
    match = request.resolver_match
    if match is None:
        return ""
    return match.kwargs.get("job_name", JOB_BEHIND.get(match.namespace, match.namespace))
