from typing import Any

from django.conf import settings

from operations import server
from operations.management import base


class Command(base.Command):
    help = "Runs the Celery scheduler on REDIS_URL. One is enough."

    def handle(self, *args: Any, **options: Any) -> None:
        server.become_celery("beat", f"--schedule={settings.DATA_DIR / 'schedule'}")
