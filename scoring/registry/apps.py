from django.apps import AppConfig


class RegistryConfig(AppConfig):
    name = "scoring.registry"

    def ready(self) -> None:
        from scoring.registry import tasks

        tasks.register()
