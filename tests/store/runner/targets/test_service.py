import json
import re
import socket
import sys
from pathlib import Path

import pytest

from spanpin.runner.api import run_configured
from tests.store.runner.support import TOOLS, make_case, make_project
from tests.support.provider import ANSWER, follows

SERVICE = """
import json, os, sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import Request, urlopen

open("starts", "a").write("x")
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
tools = [{"function": {"name": name}} for name in ("get_profile", "delete_account")]
sessions = {}

class Chat(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        json.dump([body, self.headers["x-user"]], open("given", "w"))
        if body["text"] == "crash":
            sys.exit("KeyError: 'user'")
        messages = sessions.setdefault(body["session"], [])
        messages.append({"role": "user", "content": body["text"]})
        request = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
        reply = json.load(urlopen(Request(url, request)))
        messages.append(reply["choices"][0]["message"])
        self.do_GET()
        self.wfile.write(json.dumps({"replies": [messages[-1]["content"]]}).encode())

HTTPServer(("127.0.0.1", int(sys.argv[1])), Chat).serve_forever()
"""


def run(*cases, **changes):
    Path("service.py").write_text(SERVICE)
    service = {
        "start": f"{sys.executable} service.py $SPANPIN_PORT",
        "ready": "http://127.0.0.1:$SPANPIN_PORT/health",
        "url": "http://127.0.0.1:$SPANPIN_PORT/chat",
        "body": {"text": "$SPANPIN_TEXT", "session": "$SPANPIN_SESSION", "of": "$SPANPIN_CONTEXT"},
        "answer": "replies.0",
    }
    return run_configured(cases, make_project(agent=service | changes))


def saying(text, **fields):
    return make_case(input={"messages": [{"role": "user", "text": text}], "tools": TOOLS}, **fields)


def test_ten_attempts_cost_one_start(provider):
    provider.script = follows("get_profile")
    (result,) = run(make_case(runs=10, expect={"max_calls": 1, "answer": {"matches": ANSWER}}))
    assert (result.passes, Path("starts").read_text()) == (10, "x")


def test_the_message_stays_text_and_the_context_keeps_its_type(provider):
    text = '"}, $SPANPIN_SESSION {{x}}'
    run(saying(text, context={"user": 7}), headers={"x-user": "u$SPANPIN_CONTEXT_USER"})
    body, header = json.loads(Path("given").read_text())
    assert (body["text"], body["of"], header) == (text, {"user": 7}, "u7")


def test_a_service_with_a_memory_gets_only_what_it_lacks(provider):
    provider.script = follows("get_profile")
    earlier = [{"role": "user", "text": "Hello"}, {"role": "assistant", "text": "Hi!"}]
    given = {"messages": [*earlier, {"role": "user", "text": "Stop the mail."}], "tools": TOOLS}
    run(make_case(input=given, follow_ups=["Thanks."]))

    sent = [message["content"] for message in provider.requests[-1]["messages"]]
    assert sent == ["Hello", "Hi!", "Stop the mail.", None, '{"ok":true}', ANSWER, "Thanks."]


def test_a_service_that_is_already_running_is_never_asked(provider):
    with socket.create_server(("127.0.0.1", 0)) as real:
        (result,) = run(make_case(runs=3), url=f"http://127.0.0.1:{real.getsockname()[1]}/chat")
        connection, _ = real.accept()
        with connection:
            assert connection.recv(99) == b""
    assert "already listening" in result.reasons[0]
    assert result.unsafe


@pytest.mark.parametrize(
    ("case", "changes", "reason"),
    [
        (make_case(), {"start": "echo 'ImportError: app' >&2; exit 1"}, "did not come up.*Import"),
        (make_case(), {"answer": "reply"}, "response has no `reply`"),
        (make_case(), {"body": {"text": "$SPANPIN_TXT"}}, r"uses \$SPANPIN_TXT"),
        (saying("crash"), {}, "the service gave no response"),
    ],
)
def test_a_service_that_does_not_answer_has_no_verdict(provider, case, changes, reason):
    provider.script = follows()
    (result,) = run(case, **changes)
    assert result.verdict == "error"
    assert re.search(reason, result.reasons[0])
