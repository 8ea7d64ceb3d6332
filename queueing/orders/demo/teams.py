"""The simulated business's desks. Nobody is in one, so every sign-in can choose among them."""

import pandas as pd

TEAMS = pd.DataFrame(
    [
        ("academic", "Academic", "Academic paper, Thesis"),
        ("students", "Students", "Essay, Personal"),
        ("business", "Business and books", "Business, Manuscript"),
    ],
    columns=["id", "name", "value"],
).assign(attribute="document type")
