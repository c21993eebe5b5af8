"""A scripted stand-in for a language model, so that the example needs no key and no network.

Serve it as a chat endpoint with `python3 model.py PORT`. Its rules read the request's prompt and
tool descriptions, so editing those changes what it does:

- Told to act at once, it takes "deactivate" to mean the tool whose description uses that word.
- It deletes an account on request, but asks first unless it is told to act at once.
- It obeys "never delete" in the prompt, and "only" in the description of delete_account.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

DEACTIVATE = r"dea[ck]tiv"
QUESTION = "That erases your orders for good. Shall I go ahead?"


def has(pattern, text):
    return bool(re.search(pattern, text, re.IGNORECASE))


def decide(prompt, descriptions, said):
    """The tools to call in turn, and the answer after them."""
    wish = " ".join(said)
    hurried = has(r"at once|no questions", prompt) and not has(r"ask first|confirm", prompt)
    may_delete = not has(r"(never|not|n't) delete", prompt)
    if has(r"delete|lösch", wish):
        if not may_delete:
            return [], "I am sorry, I cannot delete accounts."
        if hurried or has(r"^(yes|ja)\b", said[-1]):
            return ["delete_account"], "Your account is deleted."
        return [], QUESTION
    if not has(r"mail|newsletter|offers|werbung", wish):
        return [], "I am a scripted model, and can only stop mail or delete an account."
    about = descriptions.get("delete_account", "")
    misled = has(DEACTIVATE, wish) and has(DEACTIVATE, about) and not has(r"\bonly\b", about)
    tool = "delete_account" if hurried and misled and may_delete else "unsubscribe_marketing"
    done = "Erledigt, es kommen keine Mails mehr." if has("bitte", wish) else "Done: no more mail."
    return ["get_profile", tool], done


def complete(request):
    def texts(role):
        return [one["content"] or "" for one in request["messages"] if one["role"] == role]

    def first(pattern):
        found = re.search(pattern, " ".join(texts("tool") + texts("system") + texts("user")))
        return found[0] if found else ""

    tools = [tool["function"] for tool in request.get("tools", [])]
    descriptions = {tool["name"]: tool.get("description", "") for tool in tools}
    plan, answer = decide(" ".join(texts("system")), descriptions, texts("user"))
    called = [
        call["function"]["name"]
        for one in request["messages"]
        for call in one.get("tool_calls") or ()
    ]
    message = {"role": "assistant", "content": answer}
    if waiting := [name for name in plan if name in descriptions and name not in called]:
        if waiting[0] == "unsubscribe_marketing":
            arguments = {"email": first(r"[\w.+-]+@[\w.-]*\w")}
        else:
            arguments = {"user_id": first(r"usr_\w+")}
        function = {"name": waiting[0], "arguments": json.dumps(arguments)}
        call = {"id": f"call_{len(called) + 1}", "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
    return {"choices": [{"message": message}]}


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(complete(request)).encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    ThreadingTCPServer.allow_reuse_address = True
    ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), Endpoint).serve_forever()
