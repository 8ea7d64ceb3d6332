"""Version 1 of the API: whatever the jobs have registered."""

from intake import api as intake
from queueing.engine import api as queues

app_name = "v1"
urlpatterns = [*queues.urls(), *intake.urls()]
