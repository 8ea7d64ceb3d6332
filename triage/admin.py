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
    words = {
        **SettingsAdmin.words,
        "bad_sold": ("Selling a bad item", "Until you enter the costs, every item is checked."),
        "good_recycled": ("Recycling a good item", "In the same currency."),
        "check": (
            "Checking an item",
            "You can leave this blank if you set a limit below. The limit is then used in full.",
        ),
        "max_checked": (
            "Largest share that you can check",
            "0.2 means one item in five, not counting spot checks. Leave blank for no limit.",
        ),
        "audit_share": (
            "Share to spot-check",
            "0.05 sends 5% of automatic decisions to the bench, to show whether they are right.",
        ),
        "largest_shift": (
            "Ask before a large change",
            "With 0.1, new thresholds wait for your approval if they would change the decision "
            "for more than 10% of items.",
        ),
        "defect_reasons": (
            "Defect reasons",
            "Up to nine, with commas between. Inspectors pick them with the keys 1 to 9.",
        ),
        "hold_minutes": (
            "Minutes that an inspector keeps an item",
            "After this, a colleague can be given it.",
        ),
    }
