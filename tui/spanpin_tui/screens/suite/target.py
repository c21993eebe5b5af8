"""Ask what to run cases against, and offer to save the answer."""

from collections.abc import Callable
from functools import partial

from spanpin.cases.case import Case
from spanpin.config import FILE_NAME, Project
from spanpin.errors import SpanpinError
from spanpin.runner.overrides import may_be_saved, save_target, with_options
from spanpin.runner.proxy.endpoint import parse_url
from spanpin.runner.targets.model import KEY_VARIABLE
from spanpin_tui.screens.dialogs import Dialog, Option, Picker, Prompt
from spanpin_tui.screens.page import Page
from spanpin_tui.views.styled import BOLD, FAINT, styled
from spanpin_tui.views.suite import attempts_text, target_name


class TargetQuestions:
    """A series of dialogs. `then` is called once the session has its target."""

    def __init__(self, page: Page, case: Case, then: Callable[[], object]) -> None:
        self._page, self._case, self._then = page, case, then
        self._session = page.session
        self._configured = page.session.project

    def ask(self) -> None:
        project, run = self._configured, self._configured.settings.run
        known = [project] if run.agent else []
        if run.model.url and run.model.name:
            known.append(with_options(project, model=run.model.name))
        attempts = attempts_text(self._case.attempts, self._session)
        options = [
            _option(partial(self._use, one), target_name(one), f"start {attempts}") for one in known
        ]
        options += [
            _option(self._ask_agent, "An agent…", "a command; its tools are kept from running"),
            _option(self._ask_url, "A bare model…", "spanpin plays the agent"),
        ]
        self._pick("Run against", options)

    def _ask_agent(self) -> None:
        def use(command: str) -> None:
            if not command.strip():
                raise SpanpinError("give the command that starts your agent")
            self._offer_to_save(with_options(self._configured, agent=command.strip()))

        example = 'such as: python agent.py "$SPANPIN_TEXT"'
        self._show(Prompt(self._session, "The agent's command", use, placeholder=example))

    def _ask_url(self) -> None:
        def use(url: str) -> None:
            parse_url(url.strip(), "a model's URL")
            self._ask_name(url.strip())

        example = f"such as http://localhost:8000/v1; the key is read from ${KEY_VARIABLE}"
        self._show(Prompt(self._session, "The model's URL", use, placeholder=example))

    def _ask_name(self, url: str) -> None:
        def use(name: str) -> None:
            if not name.strip():
                raise SpanpinError("give the name of the model")
            self._offer_to_save(with_options(self._configured, model_url=url, model=name.strip()))

        self._show(Prompt(self._session, "The model's name", use, self._case.source.model))

    def _offer_to_save(self, chosen: Project) -> None:
        def save() -> None:
            save_target(chosen)
            self._configured.settings.run = Project.find(chosen.root).settings.run
            self._use(chosen)

        options = [_option(partial(self._use, chosen), "Start", "and forget it when you quit")]
        if may_be_saved(chosen):
            options.insert(0, _option(save, "Save and start", f"it goes into {FILE_NAME}"))
        self._pick(f"Start {attempts_text(self._case.attempts, self._session)}?", options)

    def _use(self, chosen: Project) -> None:
        self._session.chosen_target = chosen
        self._then()

    def _pick(self, title: str, options: list[Option]) -> None:
        self._show(Picker(self._session, title, options, lambda chosen: chosen()))

    def _show(self, dialog: Dialog) -> None:
        app = self._page.app
        app.call_later(app.push_screen, dialog)  # once the dialog before it has closed


def _option(action: Callable[[], object], name: str, about: str) -> Option:
    return Option(action, styled(name, BOLD) + styled(f"  {about}", FAINT))
