from accounts.access import Screen, job_titles, screens
from accounts.models import Role
from intake.kinds import Kind, kinds
from scoring.registry.jobs import Job, jobs


def register(job: Job, own_kinds: list[Kind], own_screens: list[tuple[str, Role, str]]) -> None:
    """Makes a job known to the layers below. Each screen is a title, a role and the name of a URL."""
    jobs[job.name], job_titles[job.name] = job, job.title
    kinds.update({kind.name: kind for kind in own_kinds})
    settings = job.settings_model._meta
    screens.extend(
        [
            *(Screen(job.title, *own) for own in own_screens),
            Screen(job.title, "Model", Role.ADMIN, "registry:versions", (job.name,)),
            Screen(job.title, "Settings", Role.ADMIN, f"admin:{settings.app_label}_{settings.model_name}_changelist"),
        ]
    )
