"""The registry trains the model and refreshes the matches. What is left is tidying."""

from background.catalogue import schedules
from recommender.carriers import notices
from recommender.shipments import services


def register() -> None:
    # An import that was interrupted leaves notices that have yet to be emailed.
    schedules.extend([notices.email_new, notices.forget_old, services.forget_old_reactions])
