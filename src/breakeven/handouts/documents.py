"""What `compare`, `size` and `forecast` print with --json. The manual lists the keys."""

import json
import math
from typing import Any

from breakeven.decisions.answer import Answer


def text_of(answer: Answer, figures: dict[str, Any]) -> str:
    words = {
        "advice": answer.advice,
        "recommendation": answer.recommendation,
        "cautions": answer.cautions,
        "assumed": answer.assumed,
        "not_checked": answer.unchecked,
    }
    return json.dumps(_finite(words | figures), allow_nan=False) + "\n"


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so those are null. A whole number has no decimal point."""
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return int(value) if isinstance(value, float) and value % 1 == 0 and value < 2**53 else value
