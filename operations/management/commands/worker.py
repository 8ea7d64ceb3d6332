from argparse import ArgumentParser
from typing import Any

from operations import server
from operations.management import base


class Command(base.Command):
    help = "Runs a Celery worker on REDIS_URL. Start as many as you like."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, help="with 2, scoring never waits for training")

    def handle(self, *args: Any, **options: Any) -> None:
        server.become_celery("worker", f"--concurrency={options['concurrency']}", "--prefetch-multiplier=1")
