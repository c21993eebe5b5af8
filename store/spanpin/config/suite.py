"""The `suite` section: where cases live, and the team's vocabulary."""

from spanpin.messages import Stored


class SuiteSettings(Stored):
    cases: str = "evals/cases"
    postmortems: str = "postmortems"
    failure_modes: list[str] = []
    owner: str = ""
