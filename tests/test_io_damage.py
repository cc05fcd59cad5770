"""Files from other writers, changed and cut by seeded chance, give an error or an image."""

import mrcfile
import nibabel
import numcodecs
import numpy as np
import pytest
import tifffile
import zarr
from PIL import Image

import voxmill as vm

DATA = (np.arange(3 * 16 * 20) // 3).astype("uint16").reshape(3, 16, 20)


def zarr_with(**options):
    return lambda path: zarr.create_array(path, data=DATA, chunks=(3, 16, 16), **options)


def blosc(name, shuffle):
    return zarr_with(zarr_format=2, compressors=numcodecs.Blosc(name, 9, shuffle))


def pyramids(path):
    with tifffile.TiffWriter(path, ome=True) as file:
        for _ in range(2):
            file.write(DATA, subifds=1, compression="zstd", tile=(16, 16), metadata={"axes": "ZYX"})
            file.write(DATA[:, ::2, ::2], subfiletype=1, compression="zstd")


WRITERS = {
    "a.npy": lambda path: np.save(path, DATA.T),
    "a.nii": lambda path: nibabel.save(nibabel.Nifti1Image(DATA[0], None), path),
    "a.nii.gz": lambda path: nibabel.save(nibabel.Nifti2Image(DATA, None), path),
    "a.mrc": lambda path: mrcfile.write(path, DATA[:, :2]),
    "a.jpg": lambda path: Image.fromarray(DATA.T.astype("uint8")).save(path),
    "a.ome.tif": pyramids,
    "blosclz.zarr": blosc("blosclz", 1),
    "lz4.zarr": blosc("lz4", 2),
    "zstd.zarr": zarr_with(zarr_format=2, order="F", compressors=numcodecs.Zstd()),
    "shards.zarr": zarr_with(shards=(3, 16, 32)),
    "a.ome.zarr": lambda path: vm.io.write(path, DATA, spacing=(2, 1, 1), unit="um"),
}


def files_of(path):
    return sorted(it for it in path.rglob("*") if it.is_file()) if path.is_dir() else [path]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", WRITERS)
def test_changed_bytes_never_panic(tmp_path, name):
    path, rng, refusals = tmp_path / name, np.random.default_rng(5), []
    WRITERS[name](path)
    files = files_of(path)
    for _ in range(1000):
        file = files[rng.integers(len(files))]
        original = file.read_bytes()
        changed = np.frombuffer(original, "uint8").copy()
        places = rng.integers(len(original), size=rng.integers(1, 4))
        changed[places] = rng.choice([0, 1, 127, 255, rng.integers(256), *b"0159-"], len(places))
        file.write_bytes(changed)
        try:
            scan = vm.io.read(path, series=0)
            assert len(scan.axes) == scan.data.ndim
        except vm.Error as error:
            refusals.append(str(error))
        file.write_bytes(original)
    assert refusals
    assert not [it for it in refusals if "\n" in it or not it.startswith(str(path))]


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_file_is_refused_or_whole(tmp_path, name):
    path, refusals = tmp_path / name, 0
    WRITERS[name](path)
    whole = vm.io.read(path, series=0).data
    for file in files_of(path):
        original = file.read_bytes()
        for length in range(0, len(original), len(original) // 100 + 1):
            file.write_bytes(original[:length])
            try:
                np.testing.assert_array_equal(vm.io.read(path, series=0).data, whole)
            except vm.Error:
                refusals += 1
        file.write_bytes(original)
    assert refusals > 50


def test_a_header_that_claims_too_much(tmp_path):
    path = tmp_path / "a.npy"
    for shape, error in [((10**6, 10**6), ValueError), ((2**62, 0, 2**62), MemoryError)]:
        with path.open("wb") as file:
            header = {"descr": "<u2", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
        with pytest.raises(error, match=r"truncated|claims more pixels"):
            vm.io.read(path)
