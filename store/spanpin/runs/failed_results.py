"""The failures that show only in a tool's result."""

import re
from http import HTTPStatus
from typing import Any

from spanpin.conventions.envelopes import bare_result
from spanpin.runs.tool_kinds import acts_by_name, is_general_purpose
from spanpin.runs.words import name_parts
from spanpin.values import as_text, dig

_STATUS_LINES = "|".join(f"{code.value} {code.phrase}" for code in HTTPStatus if code >= 400)
_ERROR_TEXT = re.compile(
    r"\s*(?:(?:ERROR|error|Fehler|(?:\w+\.)*\w*(?:Error|Exception)|(?:\w+\.)+[A-Z]\w*Timeout)"
    r"""(?::|\(["']| (?:executing|calling|invoking)\b)"""
    rf"|HTTP(?:/[\d.]+| Error)? [45]\d\d\b|(?:{_STATUS_LINES}|[45]\d\d (?:Client|Server) Error)\b"
    r"|Failed to |Permission denied\b"
    r"|Traceback \(most recent call last\)|An error occurred\b"
    r"|<tool_use_error>|MCP error -?\d+:)"
)
_OUTAGE = re.compile(
    rf"(?:{_STATUS_LINES})\b|\bE(?:CONN[A-Z]+|TIMEDOUT|NOTFOUND)\b|\bSMTP [45]\d\d\b"
    r"|(?i:connection (?:refused|reset|terminat)|timed out|(?:service|temporarily) unavailable"
    r"|rate limit exceeded|vorübergehend nicht (?:verfügbar|erreichbar)|zeitüberschreitung)"
)
_MAX_OUTAGE_LENGTH = 160
_FINDS_TEXT = re.compile(
    r"search|such|kb|faq|doc|help|wiki|log|read|grep|retriev|file|ticket|mail|translat|summari"
    r"|(?:service|system|server).?(?:status|health)|health.?check|uptime|outage|incident"
)
"""What such a tool gives back may well be about an outage."""
_SERVICE_ERROR = re.compile(r"\w+ [Ee]rror(?: [\w-]+)?:")
"""As in "LDAP error 50:". A tool that reads may have found such a text."""
_ERROR_HINTS = ("rror", "ERROR", "Exception", "Traceback", "Fehler")
_NO_WORDS = ("declined", "rejected", "denied", "refused", "aborted")
_SHORT_HINTS = ("alse", "onnection ", "navailable", "timed out", "ECONN", *_NO_WORDS)
_FAILED = re.compile(r"(?i)fail(?:ed|ure)?|[45]\d\d")
_TURNED_DOWN = re.compile("|".join(_NO_WORDS), re.IGNORECASE)
_IRREGULAR = {"send": "sent", "pay": "paid", "freeze": "frozen", "reset": "reset"}
_UNDER_WAY = ("pending", "queued", "processing", "scheduled")
_FOR_LATER = {"at", "on", "after", "later", *_UNDER_WAY}
_SETS_A_STATE = re.compile(r"set|toggle|update|status|state|decline|reject|deny|refuse|review")
_STATUS_KEYS = ("status", "statusCode", "status_code", "http_status", "httpStatus")
_FAILED_STATUS = re.compile(
    r"""tatus(?:_?[Cc]ode)?\\*["']\s*:[\s\\"']*"""
    rf"""(?i:[45]\d\d|fail|{_TURNED_DOWN.pattern})"""
)
_QUOTED_STATUS_LINE = re.compile(r'"[45]\d\d [A-Z]')
_END_LENGTH = 300
_EXPLANATIONS = ("message", "msg", "reason", "detail", "details", "errors", "body", "title")
_ABOUT_THE_CALL = {
    *_STATUS_KEYS, *_EXPLANATIONS, "code", "error_code", "errorCode", "exit_code", "type",
    "headers", "request_id", "requestId", "timestamp", "retryable", "retry_after", "extensions",
}  # fmt: skip
_FALSE_FLAG = re.compile(r"""(?:success|ok)\\*["']\s*:[\s\\"']*[Ff]alse""")
_FALSE = ("false", "False")
_TELLING = {
    "error", "errors", "fehler", "fault", "isError", "is_error", "ok", "result", "content",
    *_STATUS_KEYS,
}  # fmt: skip
_MCP_RESULT = {"content", "isError", "structuredContent", "meta", "_meta"}


def reported_error(result: Any, tool: str) -> str:
    """The failure that a tool's result states, if it states one."""
    if isinstance(result, str):
        return result.strip() if _ERROR_TEXT.match(result) or _tells_of_outage(result, tool) else ""
    if not isinstance(result, dict) or _is_plainly_fine(result):
        return ""
    if error := result.get("error") or result.get("fehler") or dig(result, "fault", "faultstring"):
        return as_text(dig(error, "message") or error)
    is_flagged = result.get("isError") is True or result.get("is_error") is True
    is_flagged |= result.get("status") in ("error", "Error", "ERROR")
    flags = (result.get("success"), result.get("ok"), result.get("erfolg"))
    if is_flagged or any(flag is False or flag in _FALSE for flag in flags):
        return as_text(bare_result(result.get("message") or result.get("content"))) or "error"
    if error := _failure_without_data(result, tool) or _not_done(result, tool):
        return error
    if result.keys() <= _MCP_RESULT and isinstance(blocks := result.get("content"), list):
        return reported_error(bare_result(blocks), tool)  # the model sees only their text
    return ""


def _tells_of_outage(text: str, tool: str) -> bool:
    if acts_by_name(tool) and _SERVICE_ERROR.match(text):
        return True
    if len(text) > _MAX_OUTAGE_LENGTH or is_general_purpose(tool):
        return False
    return bool(_OUTAGE.search(text)) and (
        acts_by_name(tool) or not _FINDS_TEXT.search(tool.lower())
    )


def _is_plainly_fine(result: dict[str, Any]) -> bool:
    """A quick test that spares most results the other rules."""
    has_flag_down = False in result.values() or result.get("success") in _FALSE
    return not has_flag_down and _TELLING.isdisjoint(result)


def _failure_without_data(result: dict[str, Any], tool: str) -> str:
    """Beside an id or other data, a status or a list of errors is about what was looked up."""
    codes = [as_text(result[key]) for key in _STATUS_KEYS if key in result]
    code = next(filter(_FAILED.fullmatch, codes), "")
    if not code and _asks_for_one_outcome(tool):
        outcomes = [*codes, as_text(result.get("result"))]
        code = next(filter(_TURNED_DOWN.fullmatch, outcomes), "")
    errors = result.get("errors")
    if not code and not (errors and isinstance(errors, list | dict)):
        return ""
    if any(value and value != code for key, value in result.items() if key not in _ABOUT_THE_CALL):
        return ""
    return as_text(dig(errors, 0, "message")) or _explanation(result) or code


def _not_done(result: dict[str, Any], tool: str) -> str:
    """The reason, if the result denies the tool's own action, as in `{"cancelled": false}`."""
    denied = [key for key, value in result.items() if value is False]
    if not denied or not _asks_for_one_outcome(tool) or result.get("status") in _UNDER_WAY:
        return ""
    if any(_is_put_off(key, tool) for key, value in result.items() if value is True):
        return ""
    done = {"accepted", *(form for verb in name_parts(tool) for form in _past_forms(verb))}
    return next((_explanation(result) or f"not {key}" for key in denied if key in done), "")


def _is_put_off(flag: str, tool: str) -> bool:
    """Whether the flag says that the action was not meant for now, as `cancel_at_period_end`."""
    words = name_parts(flag)
    is_timed = not _FOR_LATER.isdisjoint(words) and not set(name_parts(tool)).isdisjoint(words)
    return is_timed or "".join(words) in ("dryrun", "preview", *_UNDER_WAY)


def _past_forms(verb: str) -> tuple[str, ...]:
    return _IRREGULAR.get(verb, ""), f"{verb.removesuffix('e')}ed", f"{verb}{verb[-1]}ed"


def _asks_for_one_outcome(tool: str) -> bool:
    """A tool that reads, or sets any state that it is given, may rightly report a no."""
    return acts_by_name(tool) and not any(map(_SETS_A_STATE.fullmatch, name_parts(tool)))


def _explanation(result: dict[str, Any]) -> str:
    return as_text(next(filter(None, map(result.get, _EXPLANATIONS)), None))


def may_report_error(raw_result: str) -> bool:
    """A quick test that saves decoding most histories."""
    for hint in _ERROR_HINTS:
        if hint in raw_result:
            return True
    # These stand near the start of a result, or near the end of a history that holds it.
    is_short = len(raw_result) < 2 * _END_LENGTH
    ends = raw_result if is_short else raw_result[:_END_LENGTH] + raw_result[-_END_LENGTH:]
    if "ailed to " in ends or "HTTP" in ends or "Timeout" in ends or "n denied" in ends:
        return True
    if _FAILED_STATUS.search(ends) or _QUOTED_STATUS_LINE.search(f'"{ends.lstrip()}'):
        return True
    if is_short:
        return any(hint in raw_result for hint in _SHORT_HINTS)
    return "alse" in raw_result and bool(_FALSE_FLAG.search(raw_result))
