"""Setting the demo's support desk up: office hours, a target for each severity, and its log."""

import pandas as pd

from intake import attributes
from intake.simulated import load
from queueing.engine.models import Rule
from queueing.engine.rules import rulebook
from queueing.journeys import demo as journeys
from queueing.tickets import simulation
from queueing.tickets.queue import tickets
from scoring.registry.configuration import configure

CALENDAR = "Support desk"
DEADLINE_WEIGHT = 10
LINK_PATTERN = "https://helpdesk.example.com/tickets/{id}"


def load_history() -> bool:
    load("calendars", pd.DataFrame([{"id": CALENDAR, "hours": simulation.OFFICE_HOURS}]))
    configure(tickets, {"calendar": CALENDAR, "link_pattern": LINK_PATTERN})
    targets = []
    for severity, hours in simulation.TARGET_HOURS.items():
        condition = {"attribute": "severity", "value": str(severity), "queue": tickets.name}
        targets.append({"id": f"Severity {severity}", "hours": str(hours)} | condition)
    load("targets", pd.DataFrame(targets))
    with rulebook.changing(tickets, actor=None):
        rule = {"name": tickets.signals["deadline"].title, "weight": DEADLINE_WEIGHT}
        Rule.objects.get_or_create(queue=tickets.name, signal="deadline", defaults=rule)
    has_news = journeys.load_history(tickets, simulation.day_of)
    # They are drawn by lot, so there is nothing to learn from them.
    attributes.keep_from_models(tickets.name, ["assignee"])
    return has_news
