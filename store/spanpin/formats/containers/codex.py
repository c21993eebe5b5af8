"""Codex's transcript files, `rollout-….jsonl`. A session is one run."""

import re
from collections.abc import Iterator
from typing import Any

from spanpin.formats.containers.chat_messages import as_message
from spanpin.formats.containers.conversation import ChatSpans, deny, digest
from spanpin.formats.containers.gen_ai import CONVERSATION, SYSTEM, usage_attributes
from spanpin.formats.containers.records import (
    BadRecordError,
    Record,
    SpanOrSkip,
    expect_object,
    without_empty,
)
from spanpin.formats.containers.times import time_of
from spanpin.values import as_number, as_text, dig

_NOT_TYPED = re.compile(
    r"<(?:environment_context|user_instructions|turn_aborted|skill|user_shell_command)>"
    r"|# AGENTS\.md instructions"
)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_DENIALS = ("exec command rejected by user", "patch rejected by user")
_FAILURES = (
    "apply_patch verification failed",
    "failed to parse function",
    "unsupported call:",
    "failed in sandbox",
    "execution error:",
)
_BOOKKEEPING = ("ghost_snapshot", "compaction", "compaction_summary")
_NOTHING_SAID = {"role": "assistant", "content": ""}


def is_line(record: Record) -> bool:
    return "payload" in record and "type" in record and "timestamp" in record


class CodexLines:
    def __init__(self, _growing_source: str) -> None:
        self._chats: dict[str, ChatSpans] = {}
        self._chat: ChatSpans | None = None
        self._model: Any = None
        self._total: Record = {}
        self._answers = 0
        """Rises whenever an answer has ended. The items in between make one answer."""

    def add(self, line: Record) -> None:
        kind, payload = line["type"], expect_object(line["payload"])
        if kind == "session_meta":
            self._begin(payload, payload.get("id"))
        elif kind == "turn_context":
            self._model = payload.get("model")
        elif kind == "response_item" and payload.get("type") not in _BOOKKEEPING:
            chat = self._chat or self._begin({}, digest(line))
            self._add_item(chat, payload, time_of(line["timestamp"]))
        elif kind == "event_msg" and self._chat:
            self._add_event(self._chat, payload, line["timestamp"])

    def spans(self) -> Iterator[SpanOrSkip]:
        for chat in self._chats.values():
            yield from chat.spans()

    def _begin(self, about: Record, session_id: Any) -> ChatSpans:
        session = as_text(session_id) or digest(about)
        if self._chat and self._chat.root.attributes.get("codex.forked_from") == session:
            return self._chat  # a fork repeats the first line of its origin
        if session not in self._chats:
            chat = self._chats[session] = ChatSpans(session, digest(session), "codex")
            system = dig(about, "base_instructions", "text") or about.get("instructions")
            chat.provider = as_text(about.get("model_provider"))
            chat.setup = without_empty({SYSTEM: system})
            chat.root.attributes |= without_empty(
                {
                    CONVERSATION: session,
                    "gen_ai.agent.version": about.get("cli_version"),
                    "process.working_directory": about.get("cwd"),
                    "codex.forked_from": about.get("forked_from_id"),
                }
            )
        self._chat = self._chats[session]
        return self._chat

    def _add_item(self, chat: ChatSpans, item: Record, time: int) -> None:
        message = as_message(item)
        if not message:
            kind = as_text(item.get("type"))[:40]
            raise BadRecordError(f"an item of a Codex transcript has the unknown type {kind!r}")
        role, content = message["role"], message.get("content")
        if role == "assistant":
            said = {"role": role, "content": content}
            chat.answer(said, time, str(self._answers), self._model, None)
            return
        self._answers += 1
        if role == "user" and _NOT_TYPED.match(as_text(dig(content, 0, "text"))):
            role = "system"
        tool = chat.hear({"role": role, "content": content}, time)
        if not tool:
            return
        output = item.get("output")
        if output in _DENIALS:
            deny(tool)
        elif type(output) is str and output.startswith(_FAILURES):
            tool.error_status, tool.status_message = True, output.partition("\n")[0]
        elif (code := _exit_code(output)) not in ("", "0"):
            tool.error_status, tool.status_message = True, f"Exit code {code}"

    def _add_event(self, chat: ChatSpans, event: Record, timestamp: Any) -> None:
        kind = event.get("type")
        if kind == "token_count" and (info := expect_object(event.get("info"))):
            # The same count is written again whenever the rate limits are.
            before, self._total = self._total, expect_object(info.get("total_token_usage"))
            if chat.last_answer and (not before or before != self._total):
                usage = info.get("last_token_usage") or _increase(before, self._total)
                self._add_usage(chat, usage, timestamp)
        elif kind == "error" or (kind == "task_complete" and event.get("error")):
            span = chat.last_answer
            if not (span and span.error_status and kind == "task_complete"):
                span = chat.answer(
                    _NOTHING_SAID, time_of(timestamp), digest(event, timestamp), self._model, None
                )
            span.error_status = True
            span.status_message = as_text(dig(event, "error", "message") or event.get("message"))

    def _add_usage(self, chat: ChatSpans, usage: Any, timestamp: Any) -> None:
        self._answers += 1
        span = chat.last_answer
        if span and "gen_ai.usage.input_tokens" not in span.attributes:
            span.attributes |= usage_attributes(usage)
        else:  # a call that left no item, such as a compaction
            chat.answer(_NOTHING_SAID, time_of(timestamp), str(self._answers), self._model, usage)
            self._answers += 1


def _increase(before: Record, after: Record) -> Record:
    return {key: (as_number(after[key]) or 0) - (as_number(before.get(key)) or 0) for key in after}


def _exit_code(output: Any) -> str:
    """A command's exit code. Codex writes it above the output, and early versions beside it."""
    if found := _EXIT_CODE.search(as_text(output).partition("Output:")[0]):
        return found[1]
    return as_text(dig(output, "metadata", "exit_code"))
