"""What a simulated colleague has left for the demo's first editor to come back to."""

from datetime import timedelta

from django.utils import timezone

from accounts.models import User
from queueing.engine.actions import acting
from queueing.engine.actions.acts import HAND_OVER, NOTE, TAKE, Answer
from queueing.engine.board.personal.models import Visit
from queueing.orders.queue import orders

AWAY_FOR = timedelta(hours=14)


def leave_notes() -> None:
    editor = User.objects.get(username="editor")
    colleague = User.objects.get(username="editor2")
    Visit.objects.create(person=editor, queue=orders.name, seen_at=timezone.now() - AWAY_FOR)
    deeds = [
        (HAND_OVER, Answer("The client expects a call before the deadline.", to=editor)),
        (TAKE, Answer()),
        (NOTE, Answer("Asked for a first draft. No reply yet.")),
        (NOTE, Answer("The client would accept it a day later.")),
    ]
    for key, (act, answer) in zip(orders.live.current().main.keys.tolist(), deeds, strict=False):
        acting.act(orders, colleague, act, [key], answer)
