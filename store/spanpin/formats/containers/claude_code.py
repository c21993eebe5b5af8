"""Claude Code's transcript files. A session is one run, and takes in its sub-agents' files."""

from collections.abc import Iterator
from typing import Any

from spanpin.formats.containers.chat_messages import cost_in
from spanpin.formats.containers.conversation import ChatSpans, deny, digest, span_id_at
from spanpin.formats.containers.gen_ai import CONVERSATION, OPERATION, SYSTEM, TOOLS
from spanpin.formats.containers.records import (
    BadRecordError,
    Record,
    SpanOrSkip,
    expect_object,
    without_empty,
)
from spanpin.formats.containers.times import time_of
from spanpin.spans import Span
from spanpin.values import as_text, dig

_NOT_TYPED = (
    "<local-command-", "<system-reminder>", "<bash-", "<ide_", "<task-notification>",
    "[Request interrupted by user",
)  # fmt: skip
_DENIALS = (
    "The user doesn't want to ", "Permission for this ", "Permission to use ",
    "Claude requested permissions to ",
)  # fmt: skip
_NO_MODEL = "<synthetic>"


def is_line(record: Record) -> bool:
    if "parentUuid" in record or "leafUuid" in record:
        return True
    kind = as_text(record.get("type"))  # most lines that are no message have a hyphen in it
    return ("sessionId" in record or "messageId" in record) and ("-" in kind or kind == "mode")


class ClaudeCodeLines:
    def __init__(self, _growing_source: str) -> None:
        self._chats: dict[tuple[str, str], ChatSpans] = {}
        self._side_chains: dict[str, str] = {}
        self._seen: set[tuple[str, str]] = set()
        self._sub_agents: list[Span] = []
        self._counted: object = None

    def add(self, line: Record) -> None:
        uuid, kind = as_text(line.get("uuid")), line.get("type")
        key = as_text(line.get("sessionId")), uuid
        if line.get("isSidechain") and not line.get("agentId"):  # as early versions wrote them
            self._side_chains[uuid] = self._side_chains.get(as_text(line.get("parentUuid")), uuid)
        if kind == "api-request-shape":
            shape = expect_object(line.get("shape"))
            system = {"role": "system", "content": shape.get("system")}
            self._chat(line, *key).setup = without_empty(
                {SYSTEM: [system], TOOLS: shape.get("tools")}
            )
        elif kind in ("user", "assistant") and not (uuid and key in self._seen):
            self._seen.add(key)
            message = expect_object(line.get("message"))
            if "content" not in message:
                raise BadRecordError("a line of a transcript has no message")
            add = self._add_answer if kind == "assistant" else self._add_input
            add(self._chat(line, *key), line, message)

    def spans(self) -> Iterator[SpanOrSkip]:
        yield from self._sub_agents
        for chat in self._chats.values():
            yield from chat.spans()

    def _chat(self, line: Record, session: str, uuid: str) -> ChatSpans:
        agent = as_text(line.get("agentId")) or self._side_chains.get(uuid, "")
        if (session, agent) not in self._chats:
            seed = digest(session, agent or uuid)
            chat = ChatSpans(session or seed, seed, "" if agent else "claude-code")
            chat.root.attributes |= without_empty(
                {
                    CONVERSATION: session,
                    "gen_ai.agent.version": line.get("version"),
                    "process.working_directory": line.get("cwd"),
                    "vcs.ref.head.name": line.get("gitBranch"),
                }
            )
            self._chats[session, agent] = chat
        return self._chats[session, agent]

    def _add_input(self, chat: ChatSpans, line: Record, message: Record) -> None:
        content = message["content"]
        by_harness = line.get("isMeta") or line.get("isCompactSummary") or _is_not_typed(content)
        role, time = "system" if by_harness else "user", time_of(line.get("timestamp"))
        # The editor's state and reminders stand before the user's words, as blocks of their own.
        while not by_harness and _has_several(content) and _is_not_typed(content[:1]):
            chat.hear({"role": "system", "content": content[:1]}, time)
            content = content[1:]
        tool = chat.hear({"role": role, "content": content}, time)
        if tool and tool.status_message.startswith(_DENIALS):
            deny(tool)
        result = line.get("toolUseResult")
        if tool and type(result) is dict and result.get("agentId"):
            self._sub_agents += _sub_agent(tool, as_text(result["agentId"]))

    def _add_answer(self, chat: ChatSpans, line: Record, message: Record) -> None:
        """Each block of an answer has a line of its own, and each line repeats the usage."""
        time, model = time_of(line.get("timestamp")), message.get("model")
        key = as_text(message.get("id") or line.get("uuid"))
        if line.get("isApiErrorMessage"):
            span = chat.answer({"role": "assistant", "content": ""}, time, key, None, None)
            span.error_status, span.status_message = True, _text(message["content"])
        elif model != _NO_MODEL:
            said = {"role": "assistant", "content": message["content"]}
            usage = message.get("usage")
            is_repeat, self._counted = self._counted == (chat, key, usage), (chat, key, usage)
            span = chat.answer(said, time, key, model, None if is_repeat else usage)
            span.attributes |= cost_in(line)


def _sub_agent(tool: Span, agent_id: str) -> list[Span]:
    """The first two spans of a sub-agent, which merge with those from its own file.

    They give it its parent. Without that file, the call that lacks usage marks totals as partial.
    """
    root_id, call_id = (span_id_at(place, digest(tool.trace_id, agent_id)) for place in (0, 1))
    root = Span(tool.trace_id, root_id, tool.span_id, "invoke_agent", tool.start_ns)
    call = Span(tool.trace_id, call_id, root_id, "chat", tool.start_ns)
    root.attributes[OPERATION], call.attributes[OPERATION] = "invoke_agent", "chat"
    return [root, call]


def _has_several(content: Any) -> bool:
    return type(content) is list and len(content) > 1


def _text(content: Any) -> str:
    """The text, or that of the last block."""
    return as_text(dig(content[-1], "text") if type(content) is list and content else content)


def _is_not_typed(content: Any) -> bool:
    text = _text(content)
    if not text.startswith(_NOT_TYPED):
        return False
    # A reminder may stand before the user's own words.
    return not text.startswith("<system-reminder>") or text.rstrip().endswith(">")
