"""An incident's impact as redacted Markdown, for the incident channel and the postmortem."""

from collections.abc import Iterator

from spanpin import units
from spanpin.cases.recorder import evidence_of
from spanpin.cases.upkeep.disclosure import Disclosure
from spanpin.cases.upkeep.timeline import run_excerpt
from spanpin.config.redaction import RedactionSettings
from spanpin.db.analysis.impact import Impact, Symptom, VersionChange, impact_of, wait_for_signals
from spanpin.db.analysis.why import Explanation
from spanpin.db.filter.hints import why_empty
from spanpin.db.filter.syntax import parse, terms
from spanpin.db.lookup import read_runs
from spanpin.db.store import Store
from spanpin.errors import SpanpinError
from spanpin.text import markdown_text

_MAX_CAUSES = 3


class ImpactText:
    """Every text that it gives is redacted, and safe in Markdown."""

    def __init__(self, store: Store, impact: Impact, settings: RedactionSettings) -> None:
        self.impact = impact
        examples = [impact.sample, *(symptom.trace_id for symptom in impact.symptoms)]
        runs = read_runs(store, list(dict.fromkeys(examples)))
        self.sample = runs[0]
        self._has_one_symptom = any(one.runs == impact.runs.hit for one in impact.symptoms)
        self._disclosure = Disclosure(settings, [evidence_of(run) for run in runs])

    def headline(self) -> str:
        what = self.impact.symptoms[0].describe(self._name) if self._has_one_symptom else "Incident"
        return f"{what}: {self.impact.runs.describe('run')}"

    def facts(self) -> list[str]:
        """The lines of a Markdown list."""
        impact = self.impact
        symptoms = [f"{one.describe(self._name)} in {_outcome(one)}" for one in impact.symptoms]
        if not self._has_one_symptom and all(t.key == "tool" for t in terms(parse(impact.filter))):
            symptoms.append("every call counts, though some may have been right")
        causes = [one for one in impact.why.explanations if one.attribute != "time"]
        facts = {
            "Hit": "; ".join(self._rates()),
            "What happened": "; ".join(symptoms) or "no failed call or signal is known",
            "Likely cause": "; ".join(map(self._cause, causes[:_MAX_CAUSES]))
            or "unknown; no attribute sets these runs apart",
            "Since": self._since(),
            "Changed before": "; ".join(
                f"{self.change(one)} at {units.moment(one.time_ns)} UTC" for one in impact.changes
            ),
            "Counted": self._counted(),
        }
        return [f"- **{label}:** {text}" for label, text in facts.items() if text]

    def change(self, change: VersionChange) -> str:
        return f"{change.what} {self._name(change.old)} → {self._name(change.new)}"

    def _name(self, text: str) -> str:
        return markdown_text(self._disclosure.name(text))

    def _rates(self) -> Iterator[str]:
        impact = self.impact
        yield impact.runs.describe("run")
        yield impact.conversations.describe("conversation")
        if impact.tool and impact.runs.hit < impact.callers < impact.runs.total:
            rate = units.percent(impact.runs.hit / impact.callers)
            yield f"{rate} of the {impact.callers:,} runs that called {self._name(impact.tool)}"

    def _cause(self, cause: Explanation) -> str:
        value = markdown_text(self._disclosure.value(cause.attribute, cause.value))
        rates = f"{units.percent(cause.rate_with)} hit with it, {units.percent(cause.rate_without)}"
        return f"{self._name(cause.attribute)} = {value} ({rates} without)"

    def _since(self) -> str:
        impact = self.impact
        if not impact.first_ns:
            return "unknown; these runs have no times"
        text = f"{units.moment(impact.first_ns)} UTC"
        if impact.last_ns != impact.first_ns:
            text += f", last at {units.moment(impact.last_ns)}"
        return f"{text}; the rate {impact.trend}" if impact.trend else text

    def _counted(self) -> str:
        impact, sample = self.impact, self.sample
        names = [sample.agent, sample.agent_version, sample.prompt_version]
        names += [name for one in impact.symptoms for name in (one.call, one.error_type)]
        names += [call.name for call in sample.calls]
        shown = set(map(self._disclosure.name, names))
        filter_ = markdown_text(self._disclosure.filter(parse(impact.filter), shown))
        start, end = impact.loaded_from_ns, impact.loaded_until_ns
        period = f" from {units.moment(start)} to {units.moment(end)} UTC" if start else ""
        return f"{filter_}, in the traces{period}"


def _outcome(symptom: Symptom) -> str:
    runs = units.counted(symptom.runs, "run")
    return (
        runs if symptom.signal or not symptom.call else f"{runs} ({symptom.recovered:,} recovered)"
    )


def incident_summary(store: Store, filter_: str, settings: RedactionSettings) -> str:
    wait_for_signals(store, filter_)
    if not (impact := impact_of(store, filter_)):
        raise SpanpinError(f"Nothing to summarise: {why_empty(store, filter_)}.")
    text = ImpactText(store, impact, settings)
    span_id = impact.symptoms[0].span_id if impact.symptoms else ""
    sample = run_excerpt(text.sample, span_id, settings)
    return "\n".join([f"**{text.headline()}**", "", *text.facts(), "", sample])
