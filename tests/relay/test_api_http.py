"""How the relay's API answers at the level of HTTP."""

import pytest


def raw_answer(relay, request):
    with relay.dial("api") as connection, connection.makefile("rb") as answer:
        connection.sendall(request)
        return answer.read()


@pytest.mark.parametrize(
    "request_bytes",
    [b"not HTTP\r\n\r\n", b"POST /api/enroll HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n"],
)
def test_malformed_http_is_refused_in_json(relay, request_bytes):
    answer = raw_answer(relay, request_bytes)

    assert answer.startswith(b"HTTP/1.1 400 ")
    assert answer.endswith(b'\r\n\r\n{"error": "bad_request"}')


def test_a_head_request_gets_no_body(relay):
    answer = raw_answer(relay, b"HEAD /api/enroll HTTP/1.1\r\nHost: x\r\n\r\n")

    assert answer.startswith(b"HTTP/1.1 405 ")
    assert answer.endswith(b"\r\n\r\n")
    assert "ERROR" not in relay.computer.log()


def test_a_connection_carries_one_request(relay):
    answer = raw_answer(relay, 2 * b"GET /other HTTP/1.1\r\nHost: x\r\n\r\n")

    assert answer.count(b"HTTP/1.1 404 ") == 1
