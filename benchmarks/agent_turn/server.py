"""A scripted Chat Completions endpoint on loopback. It prints its port, and serves until its input is closed."""

import json
import sys
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchmarks.agent_turn.scenario import CALLED, CALLS, MODEL, SUBJECTS, TOOLS, Case, offers

ARGUMENT_FRAGMENT = 16
USAGE = {"prompt_tokens": 2000, "completion_tokens": 100, "total_tokens": 2100}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    gap_seconds = 0.0

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            case, answered = _progress(request)
        except ValueError as error:
            self.send_error(400, str(error))
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for payload in _payloads(case, answered):
            event = f"data: {payload}\n\n".encode()
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))
            if self.gap_seconds and payload != "[DONE]":
                time.sleep(self.gap_seconds)
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _progress(request: dict[str, Any]) -> tuple[Case, int]:
    """The case, and how many of its calls are answered. A request that leaves out any of the work is refused."""
    messages = request["messages"]
    questions = (str(message["content"]) for message in reversed(messages) if message["role"] == "user")
    case = next(filter(None, map(Case.named_in, questions)), None)
    if case is None or not request.get("stream") or len(request.get("tools", ())) != len(TOOLS):
        raise ValueError("Not a streamed request of the benchmark with all its tools")
    results = [_text(message["content"]) for message in messages if message["role"] == "tool"]
    answered = len(results) - case.earlier_exchanges
    expected = {offers(subject, **case.arguments) for subject in SUBJECTS[:answered]}
    if answered < 0 or set(results[case.earlier_exchanges :]) != expected:
        raise ValueError("Part of the history or a result is missing")
    return case, answered


def _text(content: str | list[dict[str, str]]) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _payloads(case: Case, answered: int) -> Iterator[str]:
    head = {"id": f"reply-{case.number}-{answered}", "object": "chat.completion.chunk", "created": 1, "model": MODEL}

    def chunk(delta: dict[str, Any], finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return json.dumps({**head, "choices": [choice]}, ensure_ascii=False)

    yield chunk({"role": "assistant"})
    if answered == CALLS:
        yield from (chunk({"content": text}) for text in case.chunks)
    arguments = json.dumps(case.arguments)
    for index, name in enumerate(CALLED[answered : answered + case.calls_per_reply]):
        opening = {"id": f"call_{name}", "type": "function", "function": {"name": name, "arguments": ""}}
        yield chunk({"tool_calls": [{"index": index, **opening}]})
        for start in range(0, len(arguments), ARGUMENT_FRAGMENT):
            fragment = {"arguments": arguments[start : start + ARGUMENT_FRAGMENT]}
            yield chunk({"tool_calls": [{"index": index, "function": fragment}]})
    yield chunk({}, "stop" if answered == CALLS else "tool_calls")
    yield json.dumps({**head, "choices": [], "usage": USAGE})
    yield "[DONE]"


class Server(ThreadingHTTPServer):
    def handle_error(self, request: Any, client_address: Any) -> None:
        # Some clients hang up as soon as they have read [DONE].
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


if __name__ == "__main__":
    Handler.gap_seconds = float(sys.argv[1]) / 1000
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()
