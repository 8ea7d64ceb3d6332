from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.utils import timezone

from accounts.models import AuditEntry, Role, User
from core.refusal import Refusal
from tests.helpers import at_once
from tests.triage.helpers import (
    SURE,
    UNSURE,
    an_id,
    configure,
    decisions,
    item,
    scanned,
)
from triage.bench import services


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


def test_each_inspector_gets_an_item_of_their_own_oldest_first(inspector, colleague):
    scanned(A=1, B=2)
    assert [services.take_next(who).reference for who in (inspector, colleague, inspector)] == ["A", "B", "A"]
    with pytest.raises(Refusal, match="Day inspector has A until 11:10"):
        services.take(colleague, "A")


def test_scanning_another_item_lets_go_of_the_first(inspector, colleague):
    scanned(A=1, B=2)
    services.take_next(inspector)
    assert (services.take(inspector, "b").reference, services.take_next(colleague).reference) == ("B", "A")


def test_the_last_item_comes_back_when_its_hold_lapses(inspector, colleague, client_of):
    scanned(A=1)
    key = services.take_next(inspector).pk
    assert services.take_next(colleague) is None
    assert "Colleagues have the last item" in client_of(colleague).get("/triage/").text
    with later(minutes=11):
        assert services.take_next(colleague).pk == key
        with pytest.raises(Refusal, match="Night inspector has A"):
            services.judge(inspector, key, "good")


def test_a_late_verdict_stands_if_nobody_else_took_the_item(inspector):
    scanned(A=1)
    key = services.take_next(inspector).pk
    with later(hours=1):
        assert services.judge(inspector, key, "good").outcome == "good"


def test_an_item_that_is_put_back_goes_to_the_end(inspector):
    scanned(A=1, B=2)
    services.put_back(inspector, services.take_next(inspector).pk)
    assert services.take_next(inspector).reference == "B"


def test_twenty_inspectors_at_once_give_one_holder_and_one_verdict(transactional_db):
    scanned(A=1)
    people = [User.objects.create_user(f"i{number}", roles=[Role.INSPECTOR]) for number in range(20)]
    taken = at_once(*(partial(services.take, who, "A") for who in people))
    assert sum(isinstance(result, Refusal) for result in taken) == 19
    own = item("A")
    verdicts = at_once(*[partial(services.judge, own.held_by, own.pk, "good")] * 20)
    assert sum("already been found good" in str(result) for result in verdicts) == 19
    assert AuditEntry.objects.filter(action="Gave a verdict").count() == 1


def test_undo_gives_the_item_back_and_is_for_ones_own_recent_verdicts(inspector, colleague, admin):
    scanned(A=1, B=2)
    key = services.judge(inspector, services.take_next(inspector).pk, "bad", "Damaged").pk
    services.take_next(inspector)
    with pytest.raises(Refusal, match="Only an admin"):
        services.undo(colleague, key)
    undone = services.undo(inspector, key)
    assert (undone.outcome, undone.defect_reason, undone.held_by, item("B").held_by) == ("", "", inspector, None)
    services.judge(inspector, key, "good")
    with later(days=1):
        with pytest.raises(Refusal, match="Only an admin"):
            services.undo(inspector, key)
        assert services.undo(admin, key, to_judge_again=False).is_open


def test_new_thresholds_do_not_sell_an_item_out_of_an_inspectors_hands(scanner, inspector):
    scanned(A=80, B=80)
    services.take_next(inspector)
    configure(check=40)
    assert decisions() == {"A": "check", "B": "sell"}


def test_checks_and_audits_are_weighted_and_an_item_picked_by_hand_is_not_learned_from(scanner, inspector):
    configure(audit_share=0.02)
    names = ["unsure", an_id(audited_at=0.02), "picked"]
    scanned(**dict(zip(names, [UNSURE, SURE, SURE], strict=True)))
    judged = [services.judge(inspector, services.take(inspector, name).pk, "bad") for name in names]
    assert [(own.outcome_source, own.weight) for own in judged] == [("check", 1), ("audit", 50), ("check", 0)]


def test_the_score_and_the_audit_are_told_only_after_the_verdict(scanner, inspector, client_of):
    configure(audit_share=0.02)
    scanned(**{(name := an_id(audited_at=0.02)): 96.25})
    client, chance = client_of(inspector), f"{item(name).chance:.0%}"
    before = client.post("/triage/", {"act": "next"}).text
    assert name in before
    assert not any(secret in before for secret in (chance, "96.25", "udit"))
    after = client.post("/triage/", {"item": item(name).pk, "verdict": "good"}).text
    assert f"chance of being good was {chance}" in after
    assert "a random audit: it would have been sold" in after


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"act": "scan", "reference": "\0"},
        {"act": "scan", "reference": "nothing"},
        {"act": "undo", "item": 10**30},
        {"item": 2**62, "verdict": "good"},
        {"item": 1, "verdict": "fine"},
    ],
)
def test_nonsense_is_refused_in_words(inspector, client_of, form):
    answer = client_of(inspector).post("/triage/", form)
    assert (answer.status_code, bool(answer.context["said"].words)) == (409, True)
