from django.apps.registry import Apps
from django.db import migrations

MARGIN = 0.1
MOST_VALUES = 5
NEARLY_ALL = 0.98


def narrowed(limits: list[float]) -> list[float]:
    """They reached a whole range beyond each end of the range seen."""
    width = (limits[1] - limits[0]) / 3
    low, high = limits[0] + width, limits[1] - width
    is_never_negative = low >= -1e-9 * width
    low -= MARGIN * width
    return [max(low, 0.0) if is_never_negative else low, high + MARGIN * width]


def narrow_stored_models(apps: Apps, schema_editor: object) -> None:
    for version in apps.get_model("registry", "ModelVersion").objects.filter(job="triage").iterator(chunk_size=10):
        scanner, learned = version.parameters["scanner"], version.parameters["learned"]
        if scanner:
            scanner["limits"] = narrowed(scanner["limits"])
        if learned:
            readings = learned["readings"]
            readings["numbers"] = {name: narrowed(limits) for name, limits in readings["numbers"].items()}
            readings["known_values"] = {
                term["name"]: term["values"]
                for term in learned["terms"]
                if "values" in term
                and term["name"] in readings["categories"]
                and len(term["values"]) <= MOST_VALUES
                and sum(term["shares"]) >= NEARLY_ALL
            }
        version.save(update_fields=["parameters"])
    apps.get_model("triage", "Item").objects.filter(is_open=True, decided_at=None).update(scored_by=None)


def mend_outcomes_of_automatic_decisions(apps: Apps, schema_editor: object) -> None:
    """They were learned as if they were a fair sample."""
    automatic = apps.get_model("triage", "Item").objects.filter(decision__in=["sell", "recycle"], is_audit=False)
    from_files = automatic.filter(inspector=None).exclude(outcome="")
    for item in from_files.filter(decision="sell", outcome="bad", outcome_source=""):
        item.outcome_source = "return"
        item.returned_at = item.returned_at or item.judged_at
        item.save(update_fields=["outcome_source", "returned_at"])
    from_files.exclude(outcome_source="audit").update(weight=0)


class Migration(migrations.Migration):
    dependencies = [("triage", "0002_returns_and_ranges"), ("registry", "0001_initial")]

    operations = [
        migrations.RunPython(narrow_stored_models),
        migrations.RunPython(mend_outcomes_of_automatic_decisions),
    ]
