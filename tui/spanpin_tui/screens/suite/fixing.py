"""The dialogs that edit a prompt or a description, and that keep a trial."""

from collections.abc import Callable
from functools import partial
from os.path import relpath
from pathlib import Path

from spanpin.cases.case import Case
from spanpin.errors import SpanpinError
from spanpin.files import read_text
from spanpin.runner.fixing.agent_files import AgentFiles, SourceLine, find_texts
from spanpin.runner.fixing.edits import PROMPT, as_diff, texts_of
from spanpin.runner.fixing.trial import Trial, save_new
from spanpin.text import visible
from spanpin_tui.editor import edit_file, editor_command, scratch_folder
from spanpin_tui.screens.dialogs import Option, Picker, Prompt, TextPrompt
from spanpin_tui.screens.page import Page
from spanpin_tui.views.styled import BOLD, FAINT, GOOD, sensitive, styled

_NAME_WIDTH = 24


class FixDialogs:
    """`changed` is called after anything that may have changed the edits."""

    def __init__(self, page: Page, case: Case, changed: Callable[[], object]) -> None:
        self._page, self._case, self._changed = page, case, changed
        self._session = page.session

    def edit_trial(self, trial: Trial) -> None:
        def edit(name: str) -> None:
            def save(text: str) -> None:
                trial.change(name, text)
                self._changed()

            if not editor_command():
                self._edit_here(name, texts[name], save)
                return
            with scratch_folder() as folder:
                path = folder / ("prompt.md" if name == PROMPT else "description.md")
                path.write_text(f"{texts[name]}\n", encoding="utf-8")
                edit_file(self._page.app, path)
                save(read_text(path))

        texts = self._likeliest_first(trial.texts())
        options = [_option(partial(edit, name), name, text) for name, text in texts.items()]
        self._pick("Try an edit of", options)

    def edit_agent(self, files: AgentFiles) -> None:
        def edit(place: SourceLine) -> None:
            def save(text: str) -> None:
                files.write(place.path, before, text)
                self._changed()

            before = files.watch(place.path, place.number)
            if not editor_command():
                self._edit_here(relpath(place.path), before, save, place.number)
                return
            try:
                with files.editing(place.path):
                    edit_file(self._page.app, place.path, place.number)
            finally:
                self._changed()

        def ask_for_file() -> None:
            def use(name: str) -> None:
                files.watch(path := Path(name.strip()).expanduser())
                prompt.afterwards(partial(edit, SourceLine(path, 1)))

            self._page.app.push_screen(prompt := Prompt(self._session, "The file's path", use))

        def show(found: dict[str, list[SourceLine]]) -> None:
            opened = [SourceLine(*place) for place in reversed(files.opened.items())]
            places = [("Opened before", place) for place in opened]
            places += [(name, one) for name in found for one in found[name] if one not in opened]
            options = [
                _option(partial(edit, place), name, f"{relpath(place.path)}:{place.number}")
                for name, place in sorted(places, key=lambda pair: pair[1].is_documentation)
            ]
            about = (
                "" if found[PROMPT] or opened else "the recorded prompt is in no file of the agent"
            )
            options.append(_option(ask_for_file, "Another file…", about))
            self._pick("Edit the agent's own files", options)

        project, texts = self._session.target, self._likeliest_first(texts_of(self._case.input))
        copies = [project.cases, *map(Path, self._session.loading.paths)]
        folder = project.root / project.settings.run.folder
        find = partial(find_texts, texts, folder, copies, str(project.settings.run.agent))
        self._page.open_after(find, show)

    def keep(self, trial: Trial) -> None:
        def write() -> None:
            try:
                trial.write_to_files()
            finally:
                self._changed()
            self._page.show_notice(f"Wrote {files}. Press r for a result that counts.", GOOD)

        def save_as(default: str, text: Callable[[], str], use: str = "") -> Callable[[], object]:
            def save(name: str) -> None:
                save_new(Path(name.strip()).expanduser(), text())
                hint = f" `spanpin run {use}` takes it." if use else ""
                self._page.show_notice(f"Wrote {name}.{hint}", GOOD)

            return lambda: self._page.app.push_screen(
                Prompt(self._session, "Save as", save, default)
            )

        names = {edit.name for edit in trial.edits}
        options = []
        if files := ", ".join(sorted({trial.file_of(edit) for edit in trial.edits} - {""})):
            options.append(_option(write, f"Write to {files}", "which spanpin.yaml names"))
        diff = save_as(f"{self._case.id}.diff", partial(as_diff, trial.edits))
        options.append(_option(diff, "Save the diff…", "for whoever changes the agent"))
        if PROMPT in names:
            prompt = save_as("prompt.md", trial.prompt_text, "--system-prompt")
            options.append(_option(prompt, "Save the prompt…", "whole, with the edit"))
        if names - {PROMPT}:
            tools = save_as("tools.json", trial.catalogue_text, "--tools")
            options.append(_option(tools, "Save the catalogue…", "whole, with the edit"))
        self._pick("Keep the edit", options)

    def _likeliest_first(self, texts: dict[str, str]) -> dict[str, str]:
        """The prompt, the tools that must not run, the other expected ones, and the rest."""
        order = [PROMPT, *self._case.guarded_tools, *sorted(self._case.expected_tools), *texts]
        return {name: texts[name] for name in order if name in texts}

    def _edit_here(
        self, name: str, text: str, save: Callable[[str], object], line: int = 1
    ) -> None:
        """For a host without an editor."""
        if visible(text) != text:
            raise SpanpinError(f"{name} has control characters or CRLF; set $EDITOR to edit it")
        self._page.app.push_screen(TextPrompt(self._session, name, save, text).at_line(line))

    def _pick(self, title: str, options: list[Option]) -> None:
        if self._page.is_current:
            self._page.app.push_screen(Picker(self._session, title, options, lambda do: do()))


def _option(action: Callable[[], object], name: str, about: str) -> Option:
    return Option(action, styled(f"{name:{_NAME_WIDTH}}  ", BOLD) + sensitive(about, FAINT))
