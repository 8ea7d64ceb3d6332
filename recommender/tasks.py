"""The registry trains the model and refreshes the matches. What is left is tidying."""

from background.catalogue import schedules
from recommender import services


def register() -> None:
    schedules.append(services.forget_old_reactions)
