from functools import partial
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from accounts.access import Screen, screens_for
from background import pulses
from operations.health import problems


def site(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    screens = screens_for(user) if user and user.is_authenticated else []
    within = [screen for screen in screens if request.path.startswith(screen.url)]
    current = max(within, key=lambda screen: len(screen.url), default=None)
    sections: dict[str, list[Screen]] = {}
    for screen in screens:
        sections.setdefault(screen.section, []).append(screen)
    return {
        "simulated": settings.DEMO,
        # Called only by the templates that show it.
        "stalled_since": pulses.stalled_since if screens else None,
        "problems": partial(_problems_for, request) if screens else None,
        "sections": [own[0] for own in sections.values()],
        "section": sections[current.section] if current else [],
        "current_screen": current,
    }


def _problems_for(request: HttpRequest) -> list[str]:
    """Those of the whole installation, and of the job whose page this is."""
    job = request.resolver_match.namespace if request.resolver_match else ""
    return [problem.words for problem in problems.found() if problem.job in ("", job)]
