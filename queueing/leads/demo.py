"""Setting the demo's travel agency up."""

from intake import attributes
from intake.parsing.roles import AttributeRole
from queueing.journeys import demo as journeys
from queueing.leads import simulation
from queueing.leads.queue import leads
from scoring.registry.configuration import configure

LINK_PATTERN = "https://crm.example.com/leads/{id}"


def load_history() -> bool:
    configure(leads, {"link_pattern": LINK_PATTERN, "rank_by_value": "true"})
    has_news = journeys.load_history(leads, simulation.day_of)
    attributes.give_roles(leads.name, {"budget": AttributeRole.VALUE})
    # They are drawn by lot, so there is nothing to learn from them.
    attributes.keep_from_models(leads.name, ["customer", "assignee"])
    return has_news
