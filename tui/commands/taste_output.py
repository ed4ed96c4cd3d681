"""The text and the JSON objects that `oddly taste` prints."""

from oddly.core.services.taste import TasteStatus
from oddly.core.taste.records import Answer, AnswerKind
from oddly.core.taste.validation import AccuracyEstimate
from oddly.tui.taste import formatting

BAR_WIDTH_CELLS = 30


def format_status(status: TasteStatus) -> str:
    lines = [formatting.format_summary(status), status.headline]
    if status.facet_importances:
        lines += ["", f"What you hear ({formatting.BAR_LEGEND})"]
    for importance in status.facet_importances:
        bar = "".join(formatting.build_bar_cells(importance, BAR_WIDTH_CELLS))
        lines.append(f"  {importance.facet:<12} {bar} {formatting.format_importance(importance)}")
    lines += ["", f"Answers guessed beforehand: {status.validation.verdict}"]
    lines += [f"  {line}" for line in formatting.format_accuracies(status.validation)]
    if status.data.votes:
        lines += ["", "Listening test"]
        lines += [f"  {line}" for line in formatting.format_vote_counts(status.vote_counts)]
    return "\n".join(lines)


def serialise_status(status: TasteStatus) -> dict[str, object]:
    return {
        "taste": status.name,
        "answers": len(status.data.answers),
        "teaching": status.fitted_answer_count,
        "groups": len(status.data.groups),
        "trust": status.trust,
        "facets": [
            {
                "facet": importance.facet,
                "personal": importance.personal,
                "low": importance.low,
                "high": importance.high,
                "default": importance.default,
            }
            for importance in status.facet_importances
        ],
        "predicted": {
            "personal": _serialise_latest(status.validation.personal),
            "default": _serialise_latest(status.validation.default),
        },
        "verdict": status.validation.verdict,
        "listening_test": [
            dict(zip(sources, counts, strict=True))
            for sources, counts in status.vote_counts.items()
        ],
    }


def serialise_answer(answer: Answer) -> dict[str, object]:
    kind: dict[str, object] = {} if answer.kind is AnswerKind.QUESTION else {"kind": answer.kind}
    return kind | {
        "at": answer.answered_at,
        "ids": answer.track_ids,
        "heard": [item.heard_seconds for item in answer.items],
        "weight": answer.weight,
        "odd": answer.odd_index,
        "personal_guess": answer.personal_guess,
        "default_guess": answer.default_guess,
    }


def _serialise_latest(estimates: list[AccuracyEstimate]) -> dict[str, float] | None:
    if not estimates:
        return None
    latest = estimates[-1]
    return {"share": latest.accuracy, "low": latest.low, "high": latest.high}
