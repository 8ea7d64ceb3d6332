from intake.kinds import Column, Type
from triage.models import Outcome, OutcomeSource

COLUMNS = (
    Column("id", Type.TEXT, "The item's serial number or barcode", required=True, hints=("serial", "barcode", "item")),
    Column(
        "received_at", Type.TIME, "When it came off the line", hints=("received", "produced", "made", "scanned", "date")
    ),
    Column("score", Type.NUMBER, "From an outside scanner, on any scale; higher is better", hints=("score",)),
    Column("outcome", Type.TEXT, "good or bad; blank while unknown", hints=("outcome", "verdict", "result")),
    Column("outcome_source", Type.TEXT, "check, audit or return; blank for history that was checked in full"),
    Column("defect_reason", Type.TEXT, "What was wrong with a bad item", hints=("reason",)),
)

SPELLINGS = {
    "outcome": dict.fromkeys(["good", "pass", "passed", "ok"], Outcome.GOOD.value)
    | dict.fromkeys(["bad", "fail", "failed", "defective", "nok"], Outcome.BAD.value),
    "outcome_source": {word + ending: word for word in OutcomeSource.values for ending in ("", "ed")},
}
