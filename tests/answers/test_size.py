"""`breakeven size` against live nodes. Nothing here depends on how fast the host is."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from models import tokens_model
from typer.testing import CliRunner

from breakeven.commands.cli import app
from helpers.errors import InputError
from helpers.transport import Credentials, WireError, connect


class Rest(BaseHTTPRequestHandler):
    """Doubles its input, one request at a time."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        about = {"inputs": [{"name": "x", "datatype": "FP32", "shape": [1, 2]}]}
        self.reply(about if self.path in ("/v2", "/v2/models/double") else None)

    def do_POST(self):
        (x,) = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
        self.server.under_way.append(1)
        self.server.most = max(self.server.most, len(self.server.under_way))
        with self.server.slot:
            time.sleep(0.01)
        self.server.under_way.pop()
        self.reply({"outputs": [x | {"name": "y", "data": [2 * each for each in x["data"]]}]})

    def reply(self, document):
        body = json.dumps(document or {"error": "no such model"}).encode()
        self.send_response(200 if document else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = self.server.hangs_up

    def log_message(self, *_):
        pass


@pytest.fixture
def rest():
    with ThreadingHTTPServer(("127.0.0.1", 0), Rest) as server:
        server.slot, server.under_way, server.most, server.hangs_up = threading.Lock(), [], 0, False
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def size(*words):
    return CliRunner().invoke(app, ["size", "--rate=1", "--p99-ms=5000", *map(str, words)])


def test_the_rest_client_survives_a_closed_connection_and_keeps_a_token_safe(rest):
    rest.hangs_up, client = True, connect(f"{rest.url}/v2/models/double/infer")
    for _ in range(2):
        assert client.infer("double", {"x": np.ones((1, 2), "f4")})[0]["y"].tolist() == [[2, 2]]
    with pytest.raises(WireError, match="404: 'no such model'") as absent:
        client.signature("other")
    assert absent.value.code == "not_found"
    client.close()
    with pytest.raises(InputError, match="token in clear"):
        connect("http://node.invalid", Credentials("secret"))  # refused before any lookup


def test_an_endpoint_is_sized_priced_and_checked_without_a_flood(rest, tmp_path):
    options = ["--model=double", "--seconds=3", "--max-concurrent=3", "--price=2", "--json"]
    done = size(rest.url, *options, "--candidate=cheap=0.5@1", f"--page={tmp_path / 'a.html'}")
    assert done.exit_code == 0, done.stderr
    found = json.loads(done.stdout)
    assert [(x["name"], x["nodes"], x["monthly_cost"]) for x in found["options"]] == [
        ("measured", 1, 1460),
        ("cheap", 1, 730),
    ]
    assert found["options"][1]["capacity_per_s"] == pytest.approx(found["capacity_per_s"] / 2)
    assert [bool(x["predicted_p99_ms"] and x["requests"]) for x in found["checks"]] == [True] * 2
    assert "1 at once" in done.stderr
    assert rest.most <= 3
    assert "Use 1 node of cheap" in (tmp_path / "a.html").read_text()


@pytest.mark.filterwarnings("always")
def test_a_file_is_served_here_and_an_endpoint_may_be_a_candidate(tmp_path, servers):
    tokens_model(path := tmp_path / "m.onnx")
    other = servers.worker("--grpc=127.0.0.1:0", f"--workload={path}", "--for-s=120").url
    done = size(path, "--shape=ids=1x8", "--seconds=2", f"--candidate=far={other}@1", "--json")
    assert done.exit_code == 0, done.stderr
    found = json.loads(done.stdout)
    assert [x["is_measured"] for x in found["options"]] == [True, True]
    assert "ids=1x8 mask=1x8" in found["assumed"][0]
    assert "The node is this machine" in found["cautions"][0]


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ([], 2, "with --model NAME"),
        (["--model=other"], 1, "no such model"),
        (["--rate=0"], 2, "--rate 0: give a number"),
        (["--p99-ms=nan"], 2, "--p99-ms nan"),
        (["--candidate=big=fast@1"], 2, "as in big=2.5@0.90"),
        (["--candidate=a=2@1", "--candidate=a=3@1"], 2, "that name is taken"),
        (["--price=free"], 2, "is no price"),
    ],
)
def test_a_slip_is_refused_before_the_node_is_loaded(rest, words, code, message):
    done = size(rest.url, *words)
    assert (done.exit_code, done.stdout, rest.most) == (code, "", 0)
    assert message in done.stderr
