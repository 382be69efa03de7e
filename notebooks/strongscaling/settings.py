"""What the backtest can be set to. The report needs no experiment of this build."""

from typing import Any

from breakeven.studies import Count, Settings, Study


class Backtest(Settings):
    is_timed = False
    target = "peers"
    timed: Count = 3
    tables: dict[str, str] = {}

    def recorded(self) -> dict[str, Any]:
        return {"timed": self.timed, "tables": list(self.tables)}


class StrongScaling(Study):
    order = 5
    experiments = {"backtest": Backtest}
