import json
import socket
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import tritonclient.grpc as triton
import trustme
from google.protobuf.message import DecodeError

from helpers.errors import InputError
from helpers.placement import Session
from helpers.transport import Credentials, WireError, connect
from helpers.transport._frames import Frames
from helpers.transport._grpc_bulk import Bulk
from helpers.transport._tcp_client import TcpClient
from helpers.transport.address import Address
from helpers.transport.grpc_messages import pb
from helpers.transport.interface import DTYPES


def still_serves(url, credentials=None):
    result, _ = connect(url, credentials).infer("squares", {"x": np.array([3])})
    return result["y"].tolist() == [9]


def test_arrays_of_every_type_and_layout_come_back_equal(small_worker, wire):
    sent = {name: np.arange(6).reshape(2, 3).astype(name) for name in DTYPES}
    sent |= {"empty": np.zeros((0, 3)), "scalar": np.array(2.5), "strided": np.eye(9)[::2].T}
    sent |= {"big-endian": np.arange(4, dtype=">i4"), "over 4 MiB": np.arange(700_000)}
    back, _ = connect(small_worker[wire]).infer("echo", sent)
    for name, array in sent.items():
        assert back[name].dtype.name == array.dtype.name
        assert np.array_equal(back[name], array)


def test_a_result_that_is_kept_is_not_overwritten_by_the_next(small_worker):
    client = connect(small_worker["tcp"])
    kept = [client.infer("echo", {"x": np.full(2**15, i)})[0]["x"][::2] for i in range(6)]
    assert [set(each) for each in kept] == [{i} for i in range(6)]


def test_stock_tritonclient_can_call_it(small_worker):
    client = triton.InferenceServerClient(Address.parse(small_worker["grpc"]).target)
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.is_model_ready("squares")
    assert not client.is_model_ready("other")
    assert client.get_server_metadata().name == "breakeven"
    assert client.get_model_metadata("squares").inputs[0].datatype == "INT64"
    x = triton.InferInput("x", [2], "INT64").set_data_from_numpy(np.array([4, 5]))
    assert client.infer("squares", [x]).as_numpy("y").tolist() == [16, 25]


@pytest.mark.parametrize(
    ("model", "size", "message"),
    [
        ("square", 1, "Did you mean 'squares'"),
        ("raises", 1, "ZeroDivisionError"),
        ("echo", 2**21, "8,?388,?608"),
    ],
)
def test_a_bad_request_is_named_and_the_worker_goes_on(small_worker, wire, model, size, message):
    with pytest.raises(WireError, match=message):
        connect(small_worker[wire]).infer(model, {"x": np.arange(size)})
    assert still_serves(small_worker[wire])


def frame(header):
    text = json.dumps(header).encode()
    return b"BKV1" + struct.pack("<I", len(text)) + text


@pytest.mark.parametrize(
    ("sent", "hang_up", "message"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", False, "Not a frame"),
        (b"BKV1\x03\0\0\0{{{", False, "malformed"),
        (frame({"tensors": [["x", "object", [1]]]}), False, "real or integer type"),
        (frame({"tensors": [["x", "uint8", [-1]]]}), False, "zero or more"),
        (frame({"tensors": [["x", "uint8", [2**39]]]}), False, "over the limit"),
        (frame({"tensors": [["x", "uint8", [100]]]}) + b"short", True, "truncated"),
        (frame({"tensors": [["x", "uint8", [100]]]}) + b"short", False, "stalled"),
    ],
)
def test_damaged_frames(small_worker, sent, hang_up, message):
    address = Address.parse(small_worker["tcp"])
    with socket.create_connection((address.host, address.port), 10) as connection:
        connection.sendall(sent)
        if hang_up:
            connection.shutdown(socket.SHUT_WR)
        assert message in Frames(connection, 10).header()[0]["message"]
    assert still_serves(small_worker["tcp"])


def test_damaged_and_stalled_grpc_messages(small_worker):
    over = threading.Event()

    def never():
        over.wait(20)
        yield b""

    with grpc.insecure_channel(Address.parse(small_worker["grpc"]).target) as channel:
        call = channel.stream_unary("/inference.GRPCInferenceService/ModelInfer")
        for messages, message in [(iter([b"\xff\xff\xff"]), "Malformed"), (never(), "stalled")]:
            with pytest.raises(grpc.RpcError, match=message):
                call(messages, timeout=10)
    over.set()
    assert still_serves(small_worker["grpc"])


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "worker.invalid"])
@pytest.mark.parametrize("held", [{}, {"token": "secret"}, {"cert": "c", "key": "k"}])
def test_another_address_needs_tls_and_a_token(wire, host, held):
    with pytest.raises(InputError, match="needs TLS and a token"):
        Credentials(**held).listening(wire, f"{host}:0")  # decided before any socket exists


def test_the_command_refuses_before_it_opens_a_socket(monkeypatch, wire, capsys):
    from typer import Exit

    from breakeven.commands.worker import worker

    monkeypatch.setattr("helpers.transport.serving.serve", lambda *_: pytest.fail("it listened"))
    with pytest.raises(Exit):
        worker(**{wire: "0.0.0.0:0"})
    assert "needs TLS and a token" in capsys.readouterr().err


def test_a_token_is_never_sent_in_clear_over_a_network():
    with pytest.raises(InputError, match="in clear"):
        connect("tcp://192.0.2.1:7227", Credentials("secret"))  # a client connects on first use


def test_tls_and_tokens_on_both_wires(servers, tmp_path, toy):
    authority, stranger = trustme.CA(), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    files = {"cert": issued.cert_chain_pems[0], "key": issued.private_key_pem}
    for name, blob in (files | {"ca": authority.cert_pem, "other": stranger.cert_pem}).items():
        blob.write_to_path(tmp_path / name)
    (tmp_path / "token-file").write_text("secret\n")
    options = [f"--{name}={tmp_path / name}" for name in ("cert", "key", "token-file")]
    urls = servers.worker("--workload", toy(), "--for-s=120", *options).urls
    assert [url.split(":")[0] for url in urls] == ["grpcs", "tcps"]
    for url in urls:
        for address, token, ca, code in [
            (url, "wrong", "ca", "unauthenticated"),
            (url, "", "ca", "unauthenticated"),
            (url, "secret", "other", "unavailable"),
            (url.replace("s://", "://"), "secret", "ca", "unavailable"),
        ]:
            with pytest.raises(WireError) as refused:
                still_serves(address, Credentials(token, tmp_path / ca))
            assert refused.value.code == code
        assert still_serves(url, Credentials("secret", tmp_path / "ca"))


def test_a_shaped_link_passes_every_byte(small_worker, servers, wire):
    sent = np.random.default_rng(0).random(200_000)
    url = servers.link(small_worker[wire], 400, 2).url
    assert np.array_equal(connect(url).infer("echo", {"x": sent})[0]["x"], sent)


@pytest.mark.parametrize("at_once", [1, 4])
def test_threads_that_share_a_client_each_get_their_own_reply(small_worker, wire, at_once):
    client = connect(small_worker[wire], at_once=at_once)

    def ask(number):
        sent = np.full(1 + number * 7919 % 400_000, number)
        if number % 5 == 0:
            with pytest.raises(WireError, match="ZeroDivisionError"):
                client.infer("raises", {"x": sent})
        model, name, power = ("squares", "y", 2) if number % 2 else ("echo", "x", 1)
        return np.array_equal(client.infer(model, {"x": sent})[0][name], sent**power)

    with ThreadPoolExecutor(12) as pool:
        assert all(pool.map(ask, range(60)))


def test_a_worker_that_cannot_share_a_connection_still_serves(small_worker, toy, monkeypatch):
    describe = TcpClient.describe
    monkeypatch.setattr(TcpClient, "describe", lambda *x: describe(*x) | {"at_once": None})
    with Session(toy(), workers=[small_worker["tcp"]]) as session:
        assert {session.run("remote").checksum for _ in range(3)} == {4324}


@pytest.mark.parametrize("lengths", [[], [0], [3], [2**17], [2**17, 0, 5], [300] * 1200])
def test_a_bulk_message_is_the_one_that_protobuf_reads_and_writes(lengths):
    raw = [bytes([place % 256]) * length for place, length in enumerate(lengths)]
    head = {"model_name": "m", "inputs": [{"name": "x", "shape": [2]}]}
    whole = pb.ModelInferRequest(**head, raw_input_contents=raw)
    written = Bulk(pb.ModelInferRequest(**head), raw).SerializeToString()
    assert pb.ModelInferRequest.FromString(written) == whole
    for extra in (b"", b"\xf8\x07\x01"):  # a field that no release of the protocol has
        message, found = Bulk.parse(pb.ModelInferRequest, whole.SerializeToString() + extra)
        assert (message.inputs, list(map(bytes, found))) == (whole.inputs, raw)
    with pytest.raises(DecodeError):
        Bulk.parse(pb.ModelInferRequest, written[:-1])
