"""What the board would have recorded of the simulated duty editors' work."""

from datetime import timedelta

import pandas as pd
from django.contrib.auth.hashers import make_password

from accounts.models import Role, User
from intake.storing import revisions
from queueing.engine.actions.acts import TAKE
from queueing.engine.live.reading import as_moment
from queueing.engine.models import Action, Flag
from queueing.orders.models import Order
from queueing.orders.queue import orders

ON_IT_FOR = timedelta(hours=2)


def note_attention(simulated: pd.DataFrame) -> None:
    """From `flagged_at` and `helped_at`. It can be repeated."""
    seen = simulated.set_index("id")[["flagged_at", "helped_at"]].dropna(how="all")
    stored = Order.objects.filter(reference__among=seen.index.tolist())
    seen.index = seen.index.map(dict(stored.values_list("reference", "pk")))
    flags = []
    for key, at in seen["flagged_at"].dropna().items():
        flags.append(Flag(queue=orders.name, item=key, at=as_moment(at)))
    Flag.objects.bulk_create(flags, ignore_conflicts=True)
    _claim(seen["helped_at"].dropna())


def _claim(helped_at: pd.Series) -> None:
    claims = Action.objects.filter(queue=orders.name, kind=TAKE.key)
    taken = claims.filter(item__among=helped_at.index.tolist()).values_list("item", flat=True)
    helped_at = helped_at.drop(list(taken)).sort_values()
    if helped_at.empty:
        return
    editor, _ = User.objects.get_or_create(
        username="simulated",
        defaults={
            "name": "A simulated duty editor",
            "roles": [Role.DUTY_EDITOR],
            "password": make_password(None),
        },
    )
    new = []
    for key, at in helped_at.items():
        claim = Action(queue=orders.name, item=key, kind=TAKE.key, actor=editor, at=as_moment(at))
        claim.ends_at = claim.at + ON_IT_FOR
        new.append(claim)
    with revisions.writing(orders.name):
        Action.objects.bulk_create(new)
