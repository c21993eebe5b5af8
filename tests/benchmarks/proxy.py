"""What the proxy adds to a model request, and how often a service starts.

Run `python -m tests.benchmarks.proxy`. A client in another process sends each request straight to
a scripted model and through the proxy, in turns, on connections that stay open.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

from spanpin.runner.api import run_configured
from tests.store.runner.support import make_case, make_project
from tests.store.runner.test_frameworks import SERVICE
from tests.support.provider import follows, serving_provider

CLIENT = """
import json, os, statistics, sys, time
from http.client import HTTPConnection
from urllib.parse import urlsplit

ROLES = "user", "assistant"
case, figures = json.load(sys.stdin), {}
functions = [tool["function"] for tool in case["tools"]]
for turns, stream in ((0, False), (0, True), (50, False)):
    said = [{"role": role, "content": "A few words." * 80} for role in ROLES] * turns
    said.append({"role": "user", "content": case["text"]})
    requests = {
        "/chat/completions": {"messages": said, "tools": case["tools"]},
        "/responses": {"input": said, "tools": [{"type": "function"} | f for f in functions]},
        "/messages": {"messages": said, "tools": functions},
    }
    for path, request in requests.items():
        body = json.dumps(request | {"model": "m", "stream": stream}).encode()
        urls = [urlsplit(os.environ[name]) for name in ("DIRECT_URL", "OPENAI_BASE_URL")]
        routes = [(HTTPConnection(url.netloc), url.path + path, []) for url in urls]
        for _ in range(200):
            for connection, address, times in routes:
                start = time.perf_counter()
                connection.request("POST", address, body, {"x-api-key": os.environ["DIRECT"][1:]})
                response = connection.getresponse()
                assert response.read() and response.status == 200
                times.append((time.perf_counter() - start) * 1000)
        added = [proxied - direct for direct, proxied in zip(routes[0][2], routes[1][2])]
        name = f"{path}, {len(body) // 1000} KB, {'streamed' if stream else 'whole'}"
        figures[name] = statistics.median(added), statistics.quantiles(added, n=20)[-1]
json.dump(figures, open("figures.json", "w"))
"""


def added_latency(provider):
    os.environ["DIRECT_URL"] = provider.environment["OPENAI_BASE_URL"]
    os.environ["DIRECT"] = "-" + provider.environment["OPENAI_API_KEY"]  # so that it is not hidden
    Path("client.py").write_text(CLIENT)
    run_configured([make_case()], make_project(agent=f"{sys.executable} client.py", timeout="10m"))
    for name, (median, p95) in json.loads(Path("figures.json").read_text()).items():
        print(f"{name:40} adds {median:.1f} ms, p95 {p95:.1f} ms")


def service_starts(provider):
    provider.script = follows("get_profile", "unsubscribe_marketing")
    project = make_project(agent=SERVICE | {"start": f"echo >> starts; {SERVICE['start']}"})
    started = time.perf_counter()
    (result,) = run_configured([make_case(runs=10)], project)
    seconds, starts = time.perf_counter() - started, Path("starts").read_text().count("\n")
    later = sum(attempt.seconds for attempt in result.attempts[1:]) / 9
    print(f"service: {result.tally}; {starts} start; {seconds:.1f} s; later attempts {later:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, serving_provider(follows()) as scripted:
        os.chdir(folder)
        os.environ.update(scripted.environment, XDG_STATE_HOME=folder)
        added_latency(scripted)
        service_starts(scripted)
