"""Zarr and OME-Zarr, with zarr and ome-zarr as the oracles."""

import itertools
import json

import numcodecs
import numpy as np
import pytest
import zarr
from ome_zarr import format as ome_format
from ome_zarr.io import parse_url
from ome_zarr.reader import Reader
from ome_zarr.writer import write_multiscale
from zarr import codecs

import voxmill as vm
from file_support import (
    TYPES,
    assert_calibration,
    assert_reads,
    assert_refused,
    assert_same,
    noise,
    shape_of,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "image.zarr"


def store(path, data, chunks=(2, 16, 16), **options):
    options = {"shape": data.shape, "dtype": data.dtype, "chunks": chunks} | options
    zarr.create_array(path, overwrite=True, **options)[...] = data


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("dtype", [*TYPES, "float16", "complex64", ">u2", ">f8", ">c16"])
@pytest.mark.parametrize("version", [2, 3])
def test_types(path, dtype, version):
    data = noise(shape_of("ZYX"), dtype)
    order = (
        {"serializer": codecs.BytesCodec(endian="big")} if (version, dtype[0]) == (3, ">") else {}
    )
    store(path, data, zarr_format=version, **order)
    assert_calibration(assert_reads(path, data, "ZYX"), None, None)


@pytest.mark.parametrize(
    "options",
    [
        *(
            {"zarr_format": 2, "compressors": it}
            for it in (None, numcodecs.Zlib(), numcodecs.GZip(), numcodecs.LZ4())
        ),
        {"zarr_format": 2, "compressors": numcodecs.Zstd(checksum=True), "order": "F"},
        {"zarr_format": 2, "chunk_key_encoding": {"name": "v2", "separator": "/"}},
        {"compressors": None, "chunks": (5, 21, 37)},
        {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()], "chunks": (1, 4, 37)},
        {"filters": codecs.TransposeCodec(order=(1, 2, 0)), "compressors": codecs.BloscCodec()},
        {"chunk_key_encoding": {"name": "default", "separator": "."}},
        {"chunk_key_encoding": {"name": "v2"}},
        {"shards": (4, 32, 32)},
        {"shards": (4, 32, 32), "filters": codecs.TransposeCodec(order=(2, 0, 1))},
        {"filters": [codecs.TransposeCodec(order=it) for it in [(1, 0, 2), (0, 2, 1)]]},
        {"zarr_format": 2, "compressors": numcodecs.Blosc(), "order": "F"},
        {"zarr_format": 2, "compressors": numcodecs.Zlib(), "filters": numcodecs.Shuffle(2)},
        {"shards": {"shape": (2, 16, 48), "index_location": "start"}, "compressors": None},
    ],
)
@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
def test_layouts(path, options, dtype):
    data = noise(shape_of("ZYX"), dtype)
    store(path, data, **options)
    assert_reads(path, data, "ZYX")


@pytest.mark.parametrize("name", ["blosclz", "lz4", "lz4hc", "zlib", "zstd"])
def test_blosc(path, name):
    # Runs, short periods and a far repeat give every kind of match.
    far = noise(9000, "uint8")
    values = np.r_[np.zeros(3000), np.arange(20000) % 251, far, far, np.arange(29003) // 7]
    for shuffle, dtype, block in itertools.product([0, 1, 2], ["u1", "u2", "f8"], [0, 4096]):
        blosc = numcodecs.Blosc(name, 9, shuffle, block)
        for data in (values.astype(dtype), values[:64000].astype(dtype), noise(100, dtype)):
            store(path, data, data.shape, zarr_format=2, compressors=blosc)
            assert_same(vm.io.read(path).data, data)


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [("f4", np.nan), ("f2", -np.inf), ("i2", -7), ("u8", 2**64 - 1), ("?", True), ("c8", 1 + 2j)],
)
@pytest.mark.parametrize("options", [{"zarr_format": 2}, {}, {"shards": (8, 8)}])
def test_missing_chunks_have_the_fill_value(path, dtype, fill, options):
    options |= {"shape": (20, 19), "chunks": (4, 4), "dtype": dtype, "fill_value": fill}
    array = zarr.create_array(path, **options)
    array[5:7, 2:11] = noise((2, 9), dtype)
    assert_reads(path, array[...], "YX")


def test_axes_come_from_their_names(path):
    data = noise((2, 3, 4))
    store(path, data, dimension_names=["y", "x", "c"])
    assert_reads(path, data, "YXC")
    store(
        path, data, zarr_format=2, attributes={"_ARRAY_DIMENSIONS": ["time", "y", "x"], "a": np.nan}
    )
    assert_reads(path, data, "TYX")


def test_a_groups_arrays_are_series(path):
    group, data = zarr.create_group(path), noise((4, 5))
    for name, values in [("a10", data + 1), ("a2", data), ("b/deep", data[0])]:
        group.create_array(name, data=values)
    assert_refused(path, r'0 "a2" \(YX 4x5 uint8\), 1 "a10" .*, 2 "b/deep" \(X 5 uint8\)')
    assert_reads(path, data + 1, "YX", series=1)


@pytest.mark.parametrize("version", [ome_format.FormatV04(), ome_format.FormatV05()])
@pytest.mark.parametrize("axes", ["YX", "CYX", "TZYX", "TCZYX"])
def test_ome_pyramids(path, version, axes):
    data = noise(shape_of(axes), "uint16")
    kinds, sizes = {"T": "time", "C": "channel"}, {"Z": 2.0, "Y": 0.25, "X": 0.5}
    described = [
        {"name": it.lower(), "type": kinds.get(it, "space")}
        | ({} if it in kinds else {"unit": "micrometer"})
        for it in axes
    ]
    scales = [[sizes.get(it, 1.0) * (by if it in "YX" else 1) for it in axes] for by in (1, 2)]
    write_multiscale(
        [data, data[..., ::2, ::2]],
        zarr.create_group(path, zarr_format=version.zarr_format),
        fmt=version,
        axes=described,
        coordinate_transformations=[[{"type": "scale", "scale": it}] for it in scales],
    )
    z = (2,) if "Z" in axes else ()
    assert_calibration(assert_reads(path, data, axes), (*z, 0.25, 0.5), "um")
    assert_calibration(assert_reads(path, data[..., ::2, ::2], axes, level=1), (*z, 0.5, 1), "um")
    assert_refused(path, "level is 2, and the image's are 0 to 1", IndexError, level=2)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("axes", "stored"), [("YX", "YX"), ("TZCYX", "TCZYX"), ("YXS", "SYX")])
def test_ome_zarr_reads_what_is_written(path, dtype, axes, stored):
    data, spacing = noise(shape_of(axes), dtype), (3, 0.1, 0.2)[-2 - ("Z" in axes) :]
    vm.io.write(path, data, axes, spacing, "nm")
    wanted, stored = np.einsum(f"{axes}->{stored}", data), stored.replace("S", "C")
    node = next(Reader(parse_url(path))())
    assert_same(np.asarray(node.data[0]), wanted)
    assert_same(np.asarray(node.data[1]), wanted[..., ::2, ::2])
    assert "".join(it["name"] for it in node.metadata["axes"]) == stored.lower()
    assert node.metadata["axes"][-1]["unit"] == "nanometer"
    scales = [it[0]["scale"][-len(spacing) :] for it in node.metadata["coordinateTransformations"]]
    assert scales == [list(spacing), [*spacing[:-2], 0.2, 0.4]]
    assert_calibration(assert_reads(path, wanted, stored), spacing, "nm")


def test_channel_names_and_the_interval_are_written(path):
    data, names = noise(shape_of("TCYX"), "uint16"), ("DAPI", "", "β-tubulin", "<b>")
    vm.io.write(path, data, "TCYX", channels=names, interval=0.25)
    about = next(Reader(parse_url(path))()).metadata
    assert tuple(about["channel_names"]) == names
    assert about["axes"][0]["unit"] == "second"
    assert about["coordinateTransformations"][1][0]["scale"] == [0.25, 1, 2, 2]
    scan = vm.io.read(path, level=1)
    assert (scan.channels, scan.interval) == (names, 0.25)


@pytest.mark.parametrize("version", [ome_format.FormatV04(), ome_format.FormatV05()])
@pytest.mark.parametrize(
    ("unit", "interval"), [("millisecond", 0.5), ("minute", 3e4), (None, None)]
)
def test_channel_names_and_the_interval_are_read(path, version, unit, interval):
    group = zarr.create_group(path, zarr_format=version.zarr_format)
    axes = [{"name": "t", "type": "time"} | ({"unit": unit} if unit else {})]
    axes += [{"name": "c", "type": "channel"}, *({"name": it, "type": "space"} for it in "yx")]
    scale = [[{"type": "scale", "scale": [500.0, 1.0, 1.0, 1.0]}]]
    data = noise((3, 2, 4, 5))
    write_multiscale([data], group, fmt=version, axes=axes, coordinate_transformations=scale)
    for names, wanted in [(["GFP", "DAPI"], ("GFP", "DAPI")), (["GFP"], None)]:
        omero = {"omero": {"channels": [{"label": it} for it in names]}}
        group.attrs.update({"ome": group.attrs["ome"] | omero} if "ome" in group.attrs else omero)
        scan = vm.io.read(path)
        assert (scan.channels, scan.interval) == (wanted, interval)


def test_a_slides_label_and_overview_are_no_series(path):
    zarr.create_group(path, zarr_format=2, attributes={"bioformats2raw.layout": 3})
    for number, name in enumerate(["scan", "label image", "macro image"]):
        vm.io.write(path / f"{name}.zarr", noise((4, 5 + number)))
        (path / f"{name}.zarr").rename(path / str(number))
    assert_reads(path, noise((4, 5)), "YX")


@pytest.mark.parametrize(
    ("dtype", "changes"),
    [
        ("u2", {"fill_value": None, "filters": []}),
        ("u2", {"fill_value": 0.0, "made by": "someone"}),
        ("u2", {"fill_value": "0"}),
        ("f4", {"fill_value": "0.0"}),
        ("u2", {"filters": ..., "fill_value": ...}),
        ("u1", {"dtype": "<u1"}),
        ("?", {"fill_value": 0}),
        ("?", {"fill_value": None}),
        ("f4", {"fill_value": None}),
        ("c8", {"fill_value": None}),
    ],
)
def test_metadata_as_lax_writers_leave_it(path, dtype, changes):
    data = noise((4, 20, 20), dtype)
    data[:2] = 0
    store(path, data, zarr_format=2, compressors=None)
    entries = json.loads((path / ".zarray").read_text()) | changes
    (path / ".zarray").write_text(json.dumps({k: v for k, v in entries.items() if v is not ...}))
    assert_reads(path, data, "ZYX")


def test_checksums_count_within_shards(path):
    store(path, noise((4, 20, 20)), shards=(4, 32, 32), compressors=codecs.Crc32cCodec())
    shard = path / "c/0/0/0"
    whole = shard.read_bytes()
    for place in (0, len(whole) - 1):
        shard.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        assert_refused(path, "checksum", region=np.s_[0, :4, :4])


@pytest.mark.parametrize("codec", ["Zstd", "Blosc", "Zlib", "GZip", "LZ4"])
def test_a_chunk_that_expands_beyond_its_size_is_refused(path, codec):
    codec = getattr(numcodecs, codec)()
    store(path, noise((4, 20, 20)), zarr_format=2, compressors=codec)
    (path / "0.0.0").write_bytes(codec.encode(bytes(1 << 24)))
    assert_refused(path, "cannot be decompressed")


def test_chunks_and_shards_that_claim_too_much_are_refused(path):
    store(path, noise((4, 20, 20)), zarr_format=2)
    for side in (10**5, 2**63):
        edit(path / ".zarray", chunks=[side] * 3)
        assert_refused(path, "claims more", MemoryError, region=np.s_[0, 0, 0])
    store(path, noise((4, 20, 20)), shards=(4, 32, 32))
    grid = {"name": "regular", "configuration": {"chunk_shape": [2**20] * 3}}
    edit(path / "zarr.json", chunk_grid=grid)
    assert_refused(path, "claims more", MemoryError, region=np.s_[0, 0, 0])


def test_a_store_of_many_chunks_replaces_only_a_store(path):
    data = noise((20, 300, 530))
    for written in (data + 1, data):
        vm.io.write(path, written)
    assert_same(zarr.open_group(path)["0"][...], data)
    assert_reads(path, data[:, ::16, ::16], "ZYX", level=4)
    assert [it.name for it in path.parent.iterdir()] == [path.name]
    (path / ".zgroup").unlink()
    with pytest.raises(OSError, match="a folder has this name"):
        vm.io.write(path, data)
    assert (path / "0").exists()


@pytest.mark.parametrize("version", [2, 3])
def test_one_image_is_replaced(path, version):
    data = noise((4, 20, 20))
    store(path, data, zarr_format=version, chunks=(2, 8, 8))
    (path / ".DS_Store").touch()
    vm.io.write(path, data // 2)
    assert_reads(path, data // 2, "ZYX")
    form = ome_format.FormatV04() if version == 2 else ome_format.FormatV05()
    group = zarr.create_group(path, zarr_format=version, overwrite=True)
    write_multiscale([data, data[:, ::2, ::2]], group, fmt=form, axes="zyx")
    vm.io.write(path, data // 3)
    assert_reads(path, data // 3, "ZYX")


@pytest.mark.parametrize(
    "other", ["labels/cells", "A/1/0", "7", "notes.txt", "0/0/notes.txt", ".git"]
)
@pytest.mark.parametrize("is_image", [False, True])
def test_a_store_with_more_than_one_image_is_kept(path, other, is_image):
    data = noise((4, 20, 20))
    if is_image:
        vm.io.write(path, data)
    group = zarr.open_group(path, zarr_format=2 if is_image else 3)
    if "." in other:
        (path / other).parent.mkdir(parents=True, exist_ok=True)
        (path / other).write_text("mine")
    else:
        group.create_array(other, data=data)
    before = sorted(path.parent.rglob("*"))
    with pytest.raises(OSError, match="more than one image, and so is not replaced"):
        vm.io.write(path, data)
    with pytest.raises(OSError, match="more than one image"):
        vm.Pipeline("input")(data, out=path, tile=8, devices="cpu")
    assert sorted(path.parent.rglob("*")) == before


@pytest.mark.parametrize("stated", [None, "."])
def test_chunks_are_found_where_they_are_nested_without_notice(path, stated):
    """As in OME-Zarr 0.2."""
    data, root = noise((1, 1, 2, 12, 16)), zarr.open_group(path, zarr_format=2)
    root.create_array("0", data=data, chunk_key_encoding={"name": "v2", "separator": "/"})
    root.attrs["multiscales"] = [{"version": "0.2", "datasets": [{"path": "0"}]}]
    edit(path / "0/.zarray", dimension_separator=stated)
    assert_reads(path, data, "TCZYX")
    assert_reads(path / "0", data, "TZCYX")


def test_what_cannot_be_read_is_refused(path):
    data = noise((4, 20, 20), "uint16")
    store(path, data, zarr_format=2, compressors=numcodecs.BZ2())
    assert_refused(path, "cannot read: .*bz2")
    store(path, data, zarr_format=2, filters=numcodecs.Delta("u2"))
    assert_refused(path, "cannot read: .*delta")
    store(path, data / 4, zarr_format=2, filters=numcodecs.FixedScaleOffset(0, 4, "f8", ">u2"))
    assert_refused(path, "cannot read: .*fixedscaleoffset")
    store(path, data, zarr_format=2)
    for chunks in ([2, 16, 8], [2, 16, 32]):
        edit(path / ".zarray", chunks=chunks)
        assert_refused(path, "cannot be decompressed")
    edit(path / ".zarray", shape=[10**5] * 3)
    assert_refused(path, "than the memory holds", MemoryError)
    edit(path / ".zarray", shape=[1000] * 3, chunks=[1, 1, 1])
    assert_refused(path, "too many chunks")
    vm.io.write(path, data)
    text = (path / ".zattrs").read_text()
    (path / ".zattrs").write_text(text.replace('"path": "0"', '"path": "../image.zarr/0"'))
    assert_refused(path, "no valid path")
