from django.apps import AppConfig


class EngineConfig(AppConfig):
    name = "queueing.engine"
    verbose_name = "All queues"

    def ready(self) -> None:
        from queueing.engine import tasks

        tasks.register()
