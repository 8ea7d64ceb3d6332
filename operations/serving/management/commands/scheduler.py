from typing import Any

from operations.management import base
from operations.serving import server


class Command(base.Command):
    help = "Runs the Celery scheduler on REDIS_URL. One is enough, and two do no harm."

    def handle(self, *args: Any, **options: Any) -> None:
        # It keeps no state, because what is due is decided from the database.
        server.become_celery("beat", "--scheduler=celery.beat:Scheduler")
