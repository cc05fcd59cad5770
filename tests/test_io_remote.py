"""Zarr at http, https and s3 addresses, all of which lead to a server on loopback."""

import hashlib
import hmac
import json
import os
import ssl
import subprocess
import threading
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
import zarr

import voxmill as vm
from command_support import command, discs, names_in, rows_of, succeed
from file_support import assert_reads, assert_refused, assert_same, noise
from store_server import serving

DATA = noise((4, 40, 48), "uint16")
CHUNK = r"/c/\d"
SECRET = "s3cr3t"


@pytest.fixture(autouse=True)
def _no_other_host(monkeypatch):
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def server(tmp_path, monkeypatch):
    with serving(tmp_path / "served") as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield server


def store(server, name="a.zarr", data=DATA, **options):
    zarr.create_array(server.folder / name, data=data, chunks=(2, 16, 16), **options)
    return f"{server.url}/{name}"


def on_chunks(fault):
    return lambda request: fault if "/c/" in request.name else None


@pytest.mark.parametrize("options", [{}, {"zarr_format": 2}, {"shards": (4, 32, 32)}])
@pytest.mark.parametrize("sends_ranges", [True, False])
def test_layouts_with_missing_chunks(server, options, sends_ranges):
    data, server.sends_ranges = DATA.copy(), sends_ranges
    data[:, :32, :32] = data[:2, 32:] = 7
    assert_reads(store(server, "my é.zarr", data, fill_value=7, **options), data, "ZYX")


def test_only_a_regions_chunks_are_asked_for(server):
    address = store(server)
    for given in (address + "/", Path(address)):
        server.log.clear()
        assert_same(vm.io.read(given, region=np.s_[2, 20:30, 10:20]).data, DATA[2, 20:30, 10:20])
        assert sorted(server.asked_for(CHUNK)) == ["a.zarr/c/1/1/0", "a.zarr/c/1/1/1"]


def test_chunks_are_downloaded_side_by_side(server):
    address, four = store(server, data=DATA[:, :16, :32]), threading.Barrier(4, timeout=20)

    def wait_for_the_others(request):
        if "/c/" in request.name:
            four.wait()

    server.fault = wait_for_the_others
    assert_same(vm.io.read(address).data, DATA[:, :16, :32])


@pytest.mark.parametrize("options", [{}, {"shards": (4, 32, 32)}])
@pytest.mark.parametrize("status", [400, 401, 403, 410])
def test_a_refused_chunk_is_an_error(server, status, options):
    address, server.fault = store(server, **options), on_chunks(status)
    assert_refused(address, rf"c/\d/\d/\d.*{status}", OSError)


def test_missing_and_refused_stores_are_told_apart(server):
    assert_refused(f"{server.url}/a.tif", "no Zarr store here", FileNotFoundError)
    server.fault = lambda request: 403
    assert_refused(store(server), "refused to send .*403 Forbidden", OSError)
    server.fault = lambda request: 200
    assert_refused(f"{server.url}/a.zarr", "not JSON")


def test_a_shard_that_vanishes_is_not_empty(server):
    address = store(server, shards=(4, 48, 48))
    server.fault = lambda request: 404 if len(server.asked_for(CHUNK)) > 1 else None
    assert_refused(address, "truncated")


@pytest.mark.parametrize("fault", [429, 503, "cut", "silent"])
def test_a_passing_failure_is_retried(server, monkeypatch, fault):
    monkeypatch.setenv("VOXMILL_HTTP_TIMEOUT", "1")
    address = store(server, data=DATA[:2, :16, :16], compressors=None)
    server.fault = lambda request: fault if len(server.asked_for(CHUNK)) == 1 else None
    assert_same(vm.io.read(address).data, DATA[:2, :16, :16])
    assert len(server.asked_for(CHUNK)) >= 2


def test_a_lasting_failure_ends(server, monkeypatch):
    monkeypatch.setenv("VOXMILL_HTTP_TIMEOUT", "0.05")
    server.fault = lambda request: "silent"
    assert_refused(store(server), "in 4 attempts: the server does not answer in time", OSError)


def test_a_chunk_larger_than_its_metadata_allows_is_refused(server):
    address = store(server)
    (server.folder / "a.zarr/c/0/0/0").write_bytes(bytes(2 << 20))
    assert_refused(address, "larger than the store's metadata allows", OSError)


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"well": {"images": [{"path": "0"}]}}, "more than 3 deep"),
        ({"well": {"images": [{"path": "../b"}]}}, "no valid path"),
        ({"bioformats2raw.layout": 3}, "more than 1000 images"),
        ({}, "does not list its contents"),
    ],
)
def test_a_server_with_a_group_at_every_name(server, attributes, words):
    zarr.create_group(server.folder, attributes=attributes)
    server.fault = lambda request: setattr(request, "name", "zarr.json")
    assert_refused(f"{server.url}/a.zarr", words)


@pytest.mark.parametrize("is_plate", [False, True])
def test_series_are_those_of_the_folder(server, is_plate):
    root = zarr.create_group(server.folder / "a.zarr", zarr_format=2)
    names = ["A/2/0", "A/2/1", "A/10/0"] if is_plate else ["0", "1", "2"]
    root.attrs["bioformats2raw.layout"] = 3
    if is_plate:
        root.attrs["plate"] = {"wells": [{"path": "A/10"}, {"path": "A/2"}]}
        root.create_group("A/2", attributes={"well": {"images": [{"path": "0"}, {"path": "1"}]}})
        root.create_group("A/10", attributes={"well": {"images": [{"path": "0"}]}})
    for number, name in enumerate(names):
        vm.io.write(server.folder / f"a.zarr/field {number}.zarr", DATA[number])
        (server.folder / f"a.zarr/field {number}.zarr").rename(server.folder / "a.zarr" / name)
    for place in (f"{server.url}/a.zarr", server.folder / "a.zarr"):
        for number in range(3):
            assert_same(vm.io.read(place, series=number).data, DATA[number])
        assert_refused(place, '2 "A/10/0"' if is_plate else '2 "field 2"')


def is_signed(request, secret):
    """By AWS's Signature Version 4, in the query."""
    fields = {name: values[0] for name, values in parse_qs(request.query).items()}
    if "X-Amz-Signature" not in fields:
        return False
    query = sorted(it for it in request.query.split("&") if not it.startswith("X-Amz-Signature"))
    lines = ["GET", urlsplit(request.path).path, "&".join(query), f"host:{request.headers['Host']}"]
    digest = hashlib.sha256("\n".join([*lines, "", "host", "UNSIGNED-PAYLOAD"]).encode())
    scope, key = fields["X-Amz-Credential"].split("/", 1)[1], f"AWS4{secret}".encode()
    text = "\n".join(["AWS4-HMAC-SHA256", fields["X-Amz-Date"], scope, digest.hexdigest()])
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex() == fields["X-Amz-Signature"] and "/eu-north-1/s3/" in scope


def test_public_and_private_buckets(server, monkeypatch):
    store(server, "lab/my data/a.zarr", shards=(4, 32, 32))
    address = "s3://lab/my data/a.zarr"
    assert_reads(address, DATA, "ZYX")
    assert not any(query for _, query in server.log)
    server.fault = lambda request: None if is_signed(request, SECRET) else 403
    assert_refused(address, "403.*a private bucket needs AWS_ACCESS_KEY_ID", OSError)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "someone")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    monkeypatch.setenv("AWS_REGION", "eu-north-1")
    assert_refused(address, "403.*check AWS_ACCESS_KEY_ID", OSError)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    assert_reads(address, DATA, "ZYX")


def test_https_needs_a_trusted_certificate(tmp_path):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 1"
    request += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for name in ("own", "other"):
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem"]
        subprocess.run([*request.split(), *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "own.pem", tmp_path / "own.key")
    with serving(tmp_path / "served", tls) as server:
        convert = ["convert", store(server), tmp_path / "a.npy"]
        assert "certificate" in command(*convert, SSL_CERT_FILE=tmp_path / "other.pem").stderr
        assert command(*convert, SSL_CERT_FILE=tmp_path / "own.pem").stderr == ""
    assert_same(np.load(tmp_path / "a.npy"), DATA)


def test_commands_take_addresses_and_keep_their_secrets(server, tmp_path):
    for name, count in [("x", 2), ("y", 3)]:
        (server.folder / name).mkdir(parents=True)
        vm.io.write(server.folder / name / "a.ome.zarr", discs(count))
    server.fault = lambda request: None if request.query == f"key={SECRET}/1" else 403
    given = [f"{server.url}/{name}/a.ome.zarr?key={SECRET}/1" for name in ("x", "y", "gone")]
    out = tmp_path / "out"
    done = command("segment", *given, "--out", out, "--device", "cpu", "--diameter", "18")
    assert f"{server.url}/gone/a.ome.zarr: there is no Zarr store" in done.stderr
    assert [len(rows_of(out / f"{name}_a.csv")) for name in "xy"] == [2, 3]
    assert rows_of(out / "combined.csv")[0]["file"] == f"{server.url}/x/a.ome.zarr"
    info = succeed("info", given[0], "--json")
    assert json.loads(info)["series"][0]["shape"] == [48, 120]
    texts = [it.read_text() for it in out.iterdir() if it.suffix in (".json", ".csv")]
    assert SECRET not in "".join([done.stdout, done.stderr, info, *texts, *names_in(out)])


def test_a_batch_skips_only_what_the_server_vouches_for(server, tmp_path):
    def status():
        options = {"steps": "invert", "skip_existing": True, "devices": "cpu", "progress": False}
        return vm.batch(f"{server.url}/a.zarr", tmp_path / "out", **options)[0].status

    store(server)
    assert [status(), status()] == ["done", "skipped"]
    store(server, data=DATA[:3], overwrite=True)
    assert [status(), status()] == ["done", "skipped"]
    assert_same(vm.io.read(tmp_path / "out/a.tif").data, ~DATA[:3])
    server.sends_tags = False
    assert [status(), status()] == ["done", "done"]


def test_a_tiled_run_resumes_after_a_refusal(server, tmp_path):
    data, out = noise((48, 16, 16), "uint16"), tmp_path / "out.zarr"
    address, server.fault = store(server, data=data), lambda it: 403 if "c/23/" in it.name else None
    with pytest.raises(OSError, match="403"):
        vm.Pipeline("invert")(address, out=out, tile=16, devices="cpu")
    first = next(tmp_path.glob(".*/work/out.zarr/0/[01]/0/0"))
    written, server.fault = first.stat().st_mtime_ns, lambda request: None
    vm.Pipeline("invert")(address, out=out, tile=16, devices="cpu")
    assert out.joinpath(*first.parts[-4:]).stat().st_mtime_ns == written
    assert_same(vm.io.read(out).data, ~data)


def test_nothing_is_written_to_an_address(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    address = store(server)
    for name in ("b.zarr", "b.tif"):
        with pytest.raises(ValueError, match="writes only to files"):
            vm.io.write(f"{server.url}/{name}", DATA)
        with pytest.raises(ValueError, match="writes only to files"):
            vm.Pipeline("invert")(address, out=f"{server.url}/{name}", devices="cpu")
    with pytest.raises(ValueError, match="writes only to files"):
        vm.batch(address, f"{server.url}/results", steps="invert", devices="cpu")
    assert names_in(tmp_path) == ["served"]
