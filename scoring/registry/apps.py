from django.apps import AppConfig
from django.db import connection, transaction
from django.db.models.signals import post_migrate


class RegistryConfig(AppConfig):
    name = "scoring.registry"

    def ready(self) -> None:
        from scoring.registry import tasks

        tasks.register()
        post_migrate.connect(set_up_jobs, sender=self)


def set_up_jobs(**signal: object) -> None:
    from intake.models import Revision
    from scoring.registry.jobs import installed, jobs

    # The signal also follows a partial migration, after which there may be no tables to fill.
    needed = set(connection.introspection.django_table_names())
    if not needed <= set(connection.introspection.table_names()):
        return
    known = set(Revision.objects.values_list("job", flat=True))
    for job in jobs.values():
        if job.name not in known:
            with transaction.atomic():
                Revision.objects.create(job=job.name)
                installed.send(job)
