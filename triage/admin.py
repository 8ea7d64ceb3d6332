from django.contrib import admin

from scoring.registry.admin import SettingsAdmin
from triage.job import triage
from triage.models import TriageSettings


@admin.register(TriageSettings)
class TriageSettingsAdmin(SettingsAdmin):
    job = triage
    lede = "What mistakes cost, how much you can check, and how the bench works."
    parts = {
        "Costs": ["bad_sold", "good_recycled", "check"],
        "Checking": ["max_checked", "audit_share", "largest_shift"],
        "At the bench": ["defect_reasons", "hold_minutes"],
        "Model": ["retrain_nightly"],
    }
