from typing import Any

from django.conf import settings
from django.http import HttpRequest

from accounts.access import screens_for


def site(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    screens = screens_for(user) if user and user.is_authenticated else []
    current = next((screen for screen in screens if request.path.startswith(screen.url)), None)
    return {"simulated": settings.DEMO, "screens": screens, "current_screen": current}
