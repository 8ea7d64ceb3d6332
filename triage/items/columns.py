from intake.kinds import Column, Type
from triage.models import Outcome, OutcomeSource

COLUMNS = (
    Column(
        "id",
        Type.TEXT,
        "The item's serial number or barcode",
        required=True,
        hints=("serial", "barcode", "item"),
    ),
    Column(
        "received_at",
        Type.TIME,
        "When it came off the line",
        hints=("received", "produced", "made", "scanned", "date"),
    ),
    Column(
        "score",
        Type.NUMBER,
        "From an outside scanner, on any scale; higher is better",
        hints=("score",),
    ),
    Column(
        "outcome",
        Type.TEXT,
        "good or bad; blank while unknown",
        hints=("outcome", "verdict", "result"),
    ),
    Column(
        "outcome_source",
        Type.TEXT,
        "check, audit or return; blank for history that was checked in full",
    ),
    Column("defect_reason", Type.TEXT, "What was wrong with a bad item", hints=("reason",)),
)

GOOD_WORDS = ["good", "pass", "passed", "ok"]
BAD_WORDS = ["bad", "fail", "failed", "defective", "nok"]
SPELLINGS = {
    "outcome": {
        **dict.fromkeys(GOOD_WORDS, Outcome.GOOD.value),
        **dict.fromkeys(BAD_WORDS, Outcome.BAD.value),
    },
    "outcome_source": {
        **dict.fromkeys(["check", "checked"], OutcomeSource.CHECK.value),
        **dict.fromkeys(["audit", "audited"], OutcomeSource.AUDIT.value),
        **dict.fromkeys(["return", "returned"], OutcomeSource.RETURN.value),
    },
}
