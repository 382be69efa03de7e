"""An HTTP service on loopback, whose behaviour a test sets through its attributes."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

METADATA = {"inputs": [{"name": "x", "datatype": "FP32", "shape": [1, 2]}]}


class Handler(BaseHTTPRequestHandler):
    """Open Inference for the model `double`, a streamed /chat, and a plain /api."""

    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def do_GET(self):
        path = self.path.partition("?")[0].removesuffix("/versions/3")
        is_known = path.endswith(("/v2", "/v2/models/double", "/ready"))
        self.reply(METADATA if is_known and self.server.speaks_v2 else None)

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        is_cached = body in server.cache
        server.seen.append((self.path, dict(self.headers), body))
        if len(server.seen) > server.dies_after:
            self.close_connection = True
            return
        if server.caches:
            server.cache.add(body)
        server.under_way.append(1)
        server.most = max(server.most, len(server.under_way))
        time.sleep(0 if is_cached else server.work_s)
        server.under_way.pop()
        if server.refuses:
            self.reply({"error": f"bad key {self.headers['X-Key']} in {self.path}"}, 401)
        elif self.path.startswith("/chat"):
            self.stream()
        elif "/infer" in self.path:
            (x,) = json.loads(body)["inputs"]
            self.reply({"outputs": [x | {"name": "y", "data": [2 * each for each in x["data"]]}]})
        else:
            self.reply({"answer": 1} if self.path.startswith("/api") else None)

    def reply(self, document, status=200):
        body = json.dumps(document or {"error": "no such model"}).encode()
        self.send_response(status if document else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = self.server.hangs_up

    def stream(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        role, token = ({"choices": [{"delta": x}]} for x in ({"role": "a"}, {"content": "b"}))
        usage = {"choices": [], "usage": {"prompt_tokens": 8, "completion_tokens": 2}}
        for event in (role, token, token, usage):
            line = f"data: {json.dumps(event)}\n\n"
            self.wfile.write(f"{len(line):x}\r\n{line}\r\n".encode())
            self.wfile.flush()
            time.sleep(self.server.token_s)
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


class Service(ThreadingHTTPServer):
    request_queue_size = 128
    work_s, token_s, most, dies_after = 0.002, 0, 0, 10**9
    speaks_v2, hangs_up, caches, refuses = True, False, False, False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.seen, self.under_way, self.cache = [], [], set()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)
