"""An incident's impact as redacted Markdown, for the incident channel and the postmortem."""

from collections.abc import Iterator

from spanpin import units
from spanpin.cases.recorder import evidence_of
from spanpin.cases.upkeep.disclosure import Disclosure
from spanpin.cases.upkeep.timeline import run_excerpt
from spanpin.config.redaction import RedactionSettings
from spanpin.db.analysis.impact import (
    Impact,
    Symptom,
    VersionChange,
    impact_of,
    subjects_of,
    wait_for_signals,
)
from spanpin.db.analysis.why import Explanation
from spanpin.db.filter.hints import why_empty
from spanpin.db.filter.syntax import Term, parse, quote, terms
from spanpin.db.lookup import read_runs
from spanpin.db.store import Store
from spanpin.errors import SpanpinError
from spanpin.text import markdown_text

_MAX_CAUSES = 3


class ImpactText:
    """Every text that it gives is redacted, and safe in Markdown."""

    def __init__(self, store: Store, impact: Impact, settings: RedactionSettings) -> None:
        self.impact = impact
        symptoms = impact.symptoms + impact.other_symptoms
        examples = [impact.sample, *(symptom.trace_id for symptom in symptoms)]
        runs = read_runs(store, list(dict.fromkeys(examples)))
        self.sample = runs[0]
        self._disclosure = Disclosure(settings, [evidence_of(run) for run in runs])

    def headline(self) -> str:
        impact = self.impact
        share = impact.runs.describe("run")
        if impact.symptoms and (first := impact.symptoms[0]).runs == impact.runs.hit:
            more = f", and {first.elsewhere:,} outside this selection" if first.elsewhere else ""
            return f"{first.describe(self._name)}: {share}{more}"
        match subjects_of(parse(impact.filter)):
            case [Term("failed", call)]:
                return f"{self._subject(call)} failed: {share}"
            case [Term("tool", tool)]:
                return f"Selected runs that called {self._subject(tool)}: {share}"
        return f"Incident: {share}"

    def facts(self, fault: str = "", counted: str = "") -> list[str]:
        """The lines of a Markdown list.

        A case gives its own `fault`, and says what was `counted` if no filter would tell that.
        """
        impact = self.impact
        own, others = impact.symptoms, impact.other_symptoms
        counts_calls = all(term.key == "tool" for term in terms(parse(impact.filter)))
        if counted or (fault and counts_calls):
            own, others = [], own + others
        happened = [fault] if fault else []
        happened += map(self._symptom, own)
        if counts_calls:
            happened.append(
                "every run with such a call is counted, though some may have been right"
            )
        nothing = f"no failed call or signal is known{' of what was selected' if others else ''}"
        restated = ("time", "tool") if counted else ("time",)  # a graded run has the case's tools
        causes = [one for one in impact.why.explanations if one.attribute not in restated]
        facts = {
            "Hit": "; ".join(self._rates()),
            "What happened": "; ".join(happened) or nothing,
            "Also in these runs": "; ".join(map(self._symptom, others)),
            "Likely cause": "; ".join(map(self._cause, causes[:_MAX_CAUSES]))
            or "unknown; no attribute sets these runs apart",
            "Since": self._since(),
            "Changed before": "; ".join(
                f"{self.change(one)} at {units.moment(one.time_ns)} UTC" for one in impact.changes
            ),
            "Counted": f"{counted or self._filter(impact.filter)}, in the traces{self._period()}",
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

    def _symptom(self, symptom: Symptom) -> str:
        text = f"{symptom.describe(self._name)} in {units.counted(symptom.runs, 'run')}"
        is_failed_call = symptom.call and not symptom.signal
        return f"{text} ({symptom.recovered:,} recovered)" if is_failed_call else text

    def _subject(self, call: str) -> str:
        """A name that was typed is shown only as the filter would show it."""
        return self._filter(f"tool:{quote(call)}").removeprefix("tool:")

    def _filter(self, filter_: str) -> str:
        sample, symptoms = self.sample, self.impact.symptoms + self.impact.other_symptoms
        names = [sample.agent, sample.agent_version, sample.prompt_version]
        names += [name for one in symptoms for name in (one.call, one.error_type)]
        names += [call.name for call in sample.calls]
        shown = set(map(self._disclosure.name, names))
        return markdown_text(self._disclosure.filter(parse(filter_), shown))

    def _period(self) -> str:
        start, end = self.impact.loaded_from_ns, self.impact.loaded_until_ns
        return f" from {units.moment(start)} to {units.moment(end)} UTC" if start else ""


def incident_summary(store: Store, filter_: str, settings: RedactionSettings) -> str:
    wait_for_signals(store, filter_)
    if not (impact := impact_of(store, filter_)):
        raise SpanpinError(f"Nothing to summarise: {why_empty(store, filter_)}.")
    text = ImpactText(store, impact, settings)
    span_id = next((one.span_id for one in impact.symptoms + impact.other_symptoms), "")
    sample = run_excerpt(text.sample, span_id, settings)
    return "\n".join([f"**{text.headline()}**", "", *text.facts(), "", sample])
