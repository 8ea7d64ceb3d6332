from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate


class EngineConfig(AppConfig):
    name = "queueing.engine"
    verbose_name = "All queues"

    def ready(self) -> None:
        from queueing.engine import tasks

        tasks.register()
        post_migrate.connect(set_up_queues, sender=self)


def set_up_queues(**signal: object) -> None:
    from intake.models import Revision
    from queueing.engine import services
    from queueing.engine.queue import queues

    # The signal also follows a partial migration, after which there may be no tables to fill.
    if Revision._meta.db_table in connection.introspection.table_names():
        for queue in queues().values():
            services.set_up(queue)
