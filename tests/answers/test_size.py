"""`breakeven size` and `load` against live nodes, with limits too wide for speed to matter."""

import json
import shlex

import numpy as np
import pytest
from mock_service import Service
from models import tokens_model

from breakeven.commands.answers import without_secrets
from helpers.errors import InputError
from helpers.formats.bodies import read_bodies
from helpers.transport import Credentials, WireError, connect
from helpers.transport.endpoint import Response
from helpers.transport.tokens import heard

WIDE = "--rate=1", "--p99-ms=5000"
SECRETS = "pa55word", "querykey", "headerkey"


@pytest.fixture
def service():
    with Service() as server:
        yield server


@pytest.fixture
def bodies(tmp_path):
    (path := tmp_path / "b.jsonl").write_text("".join(f'{{"n": {n}}}\n' for n in range(30)))
    return f"--bodies={path}"


def with_secrets(url):
    return url.replace("//", "//me:pa55word@") + "?api_key=querykey", "--header=X-Key: headerkey"


def test_the_rest_client_survives_a_closed_connection_and_keeps_a_token_safe(service):
    service.hangs_up, client = True, connect(f"{service.url}/v2/models/double/infer")
    for _ in range(2):
        assert client.infer("double", {"x": np.ones((1, 2), "f4")})[0]["y"].tolist() == [[2, 2]]
    with pytest.raises(WireError, match="404: 'no such model'") as absent:
        client.signature("other")
    assert absent.value.code == "not_found"
    client.close()
    with pytest.raises(InputError, match="token in clear"):
        connect("http://node.invalid", Credentials("secret"))  # refused before any lookup


def test_an_endpoint_is_sized_and_priced_without_a_flood(breakeven, service, tmp_path):
    options = ["--model=double", "--seconds=20", "--max-concurrent=3", "--price=2", "--json"]
    page = tmp_path / "a.html"
    done = breakeven("size", service.url, *WIDE, *options, "--candidate=b=0.5@1", f"--page={page}")
    found = json.loads(done.stdout)
    assert [(x["name"], x["status"], x["nodes"], x["monthly_cost"]) for x in found["options"]] == [
        ("measured", "confirmed", 1, 1460),
        ("b", "modelled", 1, 730),
    ]
    assert service.most <= 3
    assert len({body for *_, body in service.seen}) > 0.99 * len(service.seen)
    assert "Use 1 node of b" in page.read_text()

    check = shlex.split(found["load_command"].replace("http://BALANCER", service.url))[1:]
    assert breakeven(*check, "--seconds=0.5", "--rate=50", "--warm-up-s=0").returncode == 0


def test_a_stream_is_costed_by_its_tokens_and_no_secret_is_kept(
    breakeven_process, service, bodies, tmp_path
):
    url, header = with_secrets(f"{service.url}/chat")
    files = [f"--page={tmp_path / 'a.html'}", f"--save={tmp_path / 'a.json'}"]
    options = ["--ttft-ms=4000", "--seconds=20", "--max-concurrent=4", "--price=0.72", "--json"]
    done = breakeven_process("size", url, header, bodies, *WIDE, *options, *files)
    (option,) = json.loads(done.stdout)["options"]
    assert (option["nodes"], option["cost_per_million_output_tokens"]) == (1, pytest.approx(100))
    assert option["ttft_p99_ms"] <= option["p99_ms"]
    assert "only 30 distinct requests" in done.stdout

    path, headers, _ = service.seen[-1]
    assert (path, headers["x-key"]) == ("/chat?api_key=querykey", "headerkey")
    assert headers["authorization"] == "Basic bWU6cGE1NXdvcmQ="
    kept = [done.stdout, done.stderr, *(x.read_text() for x in tmp_path.glob("a.*"))]
    assert [x for x in SECRETS if x in "".join(kept)] == []

    sent = len(service.seen)
    again = breakeven_process("size", tmp_path / "a.json", "--price=1", "--json")
    assert (json.loads(again.stdout)["options"][0]["monthly_cost"], len(service.seen)) == (
        730,
        sent,
    )


@pytest.mark.parametrize("command", ["size", "load"])
def test_a_key_that_the_server_quotes_is_not_shown(breakeven, service, bodies, command):
    service.refuses = True
    done = breakeven(command, *with_secrets(f"{service.url}/api"), bodies, *WIDE)
    assert (done.returncode, "HTTP 401" in done.stderr) == (1, True)
    assert [x for x in SECRETS if x in done.stderr] == []


def test_a_pages_command_has_no_secret():
    words = ["--header", "A: b", "--candidate=x=http://me:pw@h:1/p?k=v@0.5", "http://me:1@h"]
    hidden = ["--header", "A: ***", "--candidate=x=http://h:1/p?k=***@0.5", "http://h"]
    assert without_secrets(words) == hidden


def test_a_cache_confirms_nothing_whether_it_is_empty_or_full(breakeven, service, bodies):
    service.caches, service.work_s = True, 0.1
    for sign in ("repeated requests", "slightly altered ones"):
        done = breakeven("size", f"{service.url}/api", bodies, *WIDE, "--seconds=100", "--json")
        found = json.loads(done.stdout)
        assert (found["options"][0]["status"], found["options"][0]["nodes"]) == ("undecided", None)
        assert sign in found["recommendation"]


def test_a_full_cache_is_found_with_a_single_body(breakeven, service, tmp_path):
    (path := tmp_path / "one.jsonl").write_text('{"text": "a"}')
    service.caches, service.work_s, service.cache = True, 0.1, {path.read_bytes()}
    done = breakeven("size", f"{service.url}/api", f"--bodies={path}", *WIDE, "--seconds=20")
    assert done.stdout.startswith("No count is confirmed: your requests were")


def test_a_node_that_dies_is_a_failure(breakeven, service, bodies):
    service.dies_after = 100
    done = breakeven("size", f"{service.url}/api", bodies, *WIDE, "--seconds=10")
    assert (done.returncode, done.stdout) == (1, "")
    assert "The node stopped answering" in done.stderr


@pytest.mark.parametrize(
    ("limits", "code"),
    [(["--p99-ms=5000"], 0), (["--p99-ms=20"], 1), (["--p99-ms=5000", "--ttft-ms=5"], 1)],
)
def test_load_passes_or_fails_by_its_exit_status(breakeven, service, bodies, limits, code):
    service.token_s = (
        0.01  # so the first token comes after 10 ms at the least, and the end after 40
    )
    done = breakeven("load", f"{service.url}/chat", bodies, "--rate=40", "--seconds=0.5", *limits)
    assert (done.returncode, json.loads(done.stdout)["passed"]) == (code, not code)


def test_a_prefix_and_a_version_are_kept(breakeven, service):
    path = "/v2/team/v2/models/double/versions/3"
    breakeven("load", service.url + path, "--seconds=0.1", "--warm-up-s=0")
    assert {path for path, *_ in service.seen} == {f"{path}/infer"}


def test_a_long_token_is_sent_whole(breakeven, service, servers, tmp_path):
    (token := tmp_path / "token").write_text("k" * 9000)
    worker = servers.worker("--grpc=127.0.0.1:0", "--board=fan=true", f"--token-file={token}").url
    for node in ([worker, "--model=board"], [service.url, "--model=double"]):
        done = breakeven("load", *node, f"--token-file={token}", "--seconds=0.3", "--warm-up-s=0")
        assert (done.returncode, json.loads(done.stdout)["errors"]) == (0, {})
    assert service.seen[0][1]["authorization"] == "Bearer " + "k" * 9000


def test_the_scheduler_takes_an_http_node(service, servers):
    client = connect(servers.scheduler(f"--node={service.url}").url)
    assert client.infer("double", {"x": np.ones((1, 2), "f4")})[0]["y"].tolist() == [[2, 2]]


@pytest.mark.filterwarnings("always")
def test_a_file_is_served_here_and_an_endpoint_may_be_a_candidate(breakeven, tmp_path, servers):
    tokens_model(path := tmp_path / "m.onnx")
    other = servers.worker("--grpc=127.0.0.1:0", f"--workload={path}", "--for-s=120").url
    options = ["--shape=ids=1x8", "--seconds=2", f"--candidate=far={other}@1", "--json"]
    found = json.loads(breakeven("size", path, *WIDE, *options).stdout)
    assert [x["is_measured"] for x in found["options"]] == [True, True]
    assert "ids=1x8 mask=1x8" in found["assumed"][0]
    assert "The node is this machine" in found["cautions"][0]


def test_a_server_of_another_kind_is_told_how_to_be_sized(breakeven, service):
    service.speaks_v2 = False
    done = breakeven("size", service.url, *WIDE)
    assert (done.returncode, "HTTP 404" in done.stderr) == (1, True)
    assert "--bodies FILE.jsonl" in done.stderr


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ([], 2, "with --model NAME"),
        (["--model=other"], 1, "no such model"),
        (["--rate=0"], 2, "--rate 0: give a number"),
        (["--p99-ms=nan"], 2, "--p99-ms nan"),
        (["--balancer=least"], 2, "round-robin or random"),
        (["--candidate=big=fast@1"], 2, "as in big=2.5@0.90"),
        (["--candidate=a=2@1", "--candidate=a=3@1"], 2, "that name is taken"),
        (["--price=free"], 2, "is no price"),
        (["--header=Bearer key"], 2, "Header 1 is not 'NAME: VALUE'"),
        (["--header", "Authorization:", "Bearer", "key"], 2, "Too many words"),
        ([f"--save={__file__}"], 2, "saved as JSON"),
    ],
)
def test_a_slip_is_refused_before_the_node_is_loaded(breakeven, service, words, code, message):
    done = breakeven("size", service.url, *WIDE, *words)
    assert (done.returncode, done.stdout, service.most) == (code, "", 0)
    assert message in done.stderr


def test_bodies_may_span_lines_and_those_that_say_the_same_are_repeats(tmp_path):
    (path := tmp_path / "b.jsonl").write_text('{"a": "é", "b": 1}\r\n\n{\n"b":1,"a":"é"}', "utf-16")
    first, second = read_bodies(path).each
    assert first.content == '{"a": "é", "b": 1}'.encode()
    assert (second.key, second.place[-6:]) == (first.key, "line 3")


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "holds no request"), ('{}\n{"a": }', "line 2: not JSON"), ("[{}, {}]", "one JSON array")],
)
def test_bodies_that_cannot_be_read_are_refused_by_line(tmp_path, text, message):
    (path := tmp_path / "b.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        read_bodies(path)


def test_the_first_token_is_not_the_role_and_an_error_in_a_stream_is_heard(monkeypatch):
    read = []

    def pieces():
        for delta in ({"role": "assistant"}, {"content": "a"}, {"content": "b"}):
            read.append(delta)
            yield f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode()
        yield b'data: {"error": "out of memory"}\n\n'

    with monkeypatch.context() as patch:
        patch.setattr("time.perf_counter", lambda: len(read))
        found = heard(Response("text/event-stream", pieces()))
    assert (found.first_token_at, found.error) == (2, "out of memory")
