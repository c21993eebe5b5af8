"""A stand-in for a language model, so that the example needs no key and no network.

It picks the tool whose description shares most words with the customer's message. Run this file
to serve it as a chat endpoint.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def complete(request):
    last = request["messages"][-1]
    if last["role"] == "tool":
        message = {"role": "assistant", "content": "Done. You will get no more marketing mails."}
    else:
        functions = [tool["function"] for tool in request["tools"]]
        best = max(functions, key=lambda f: len(words(f["description"]) & words(last["content"])))
        email = re.search(r"\S+@\S*\w", last["content"])
        function = {"name": best["name"], "arguments": json.dumps({"email": email and email[0]})}
        call = {"id": "call_1", "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
    return {"choices": [{"message": message}]}


def words(text):
    return set(re.findall(r"\w{4,}", text.lower()))


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(complete(request)).encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Endpoint)
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()
