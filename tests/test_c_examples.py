"""The C library installs, and the programs in C, C++ and Java give what Python gives."""

import os
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

import voxmill as vm
from c_library import BUILT, CRATE, assert_same
from support import EXAMPLE, ROOT
from test_docs import examples

PAGE = ROOT / "docs" / "c.md"
STEPS = "voronoi_otsu spot_sigma=2um outline_sigma=0.8um"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
JARS = [
    os.environ.get("VOXMILL_TEST_IMAGEJ", "/usr/share/java/ij.jar"),
    os.environ.get("VOXMILL_TEST_JNA", "/usr/share/java/jna.jar"),
]


def run(*command, status=0, cwd=None, **variables):
    # Cargo's own folders must not stand in for the installed library.
    environment = os.environ | {"VOXMILL_DEVICE": "cpu", "LD_LIBRARY_PATH": ""} | variables
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def install(prefix, built=BUILT, status=0):
    options = ["-D", f"PREFIX={prefix}", "-D", f"BUILT={built}"]
    return run("cmake", *options, "-P", CRATE / "install.cmake", status=status)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after it was installed."""
    folder = tmp_path_factory.mktemp("c")
    install(folder / "first place")
    return (folder / "first place").rename(folder / "moved")


@pytest.fixture
def small(tmp_path):
    """A part of the example, since the library that the tests use is not optimised."""
    scan, path = vm.io.read(EXAMPLE), tmp_path / "small.tif"
    vm.io.write(path, scan.data[4:14, :64, :80], axes="ZYX", spacing=scan.spacing, unit="um")
    with vm.use("cpu"):
        yield path


def compiled(prefix, source, program, *options):
    path = {"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "voxmill", **path))
    assert run("pkg-config", "--modversion", "voxmill", **path).strip() == vm.__version__
    run(
        "cc",
        "-std=c99",
        *STRICT,
        *options,
        source,
        "-o",
        program,
        *flags,
        f"-Wl,-rpath,{prefix}/lib",
    )
    return program


def assert_is_pythons(printed, labels, image, properties):
    text = f"{STEPS} save nuclei | regionprops_table intensity_image=input properties={properties}"
    table, saved = vm.Pipeline(text)(image, return_saved=True)
    count, names, *rows = printed.splitlines()
    assert (count, names) == (f"{len(table['area'])} nuclei", properties)
    assert len(rows) > 3
    assert rows == [
        ",".join(f"{it:.12g}" for it in row) for row in zip(*table.values(), strict=True)
    ]
    scan = vm.io.read(labels)
    np.testing.assert_array_equal(scan.data, saved["nuclei"])
    assert (scan.axes, scan.spacing, scan.unit) == ("ZYX", (1.2, 0.4, 0.4), "um")


def test_the_c_example_is_clean_under_address_sanitizer(prefix, small, tmp_path):
    source, labels = ROOT / "examples" / "c" / "nuclei.c", tmp_path / "labels.tif"
    program = compiled(prefix, source, tmp_path / "nuclei", "-g", "-fsanitize=address,undefined")
    # Apple's sanitizer does not look for leaks.
    checks = {"ASAN_OPTIONS": f"detect_leaks={int(sys.platform == 'linux')}:exitcode=9"}
    checks["UBSAN_OPTIONS"] = "halt_on_error=1"
    assert_is_pythons(run(program, small, labels, **checks), labels, small, "label,area")
    failure = run(program, "absent.tif", labels, status=1, **checks)
    assert failure == "absent.tif: no such file or folder\n"


def test_the_cpp_example_builds_with_cmake(prefix, small, tmp_path):
    build, labels = tmp_path / "build", tmp_path / "labels.tif"
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_FLAGS={' '.join(STRICT)}"]
    run("cmake", "-S", ROOT / "examples" / "cpp", "-B", build, *options)
    run("cmake", "--build", build)
    assert_is_pythons(run(build / "nuclei", small, labels), labels, small, "area,intensity_mean")
    assert "no such file" in run(build / "nuclei", "absent.tif", labels, status=1)


def test_an_imagej_image_goes_through_java_with_its_calibration(prefix, small, tmp_path):
    jars = os.pathsep.join([*JARS, str(tmp_path)])
    quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    source = ROOT / "examples" / "java" / "Nuclei.java"
    run("javac", *(f"-J{it}" for it in quick), "-cp", jars, "-d", tmp_path, source)
    java = ["java", *quick, "-Djava.awt.headless=true", f"-Djna.library.path={prefix / 'lib'}"]

    film, pixels = tmp_path / "film.tif", vm.io.read(small).data[:6].reshape(3, 2, 64, 80)
    about = {"axes": "TCYX", "spacing": (0.5, 0.25), "unit": "um", "interval": 2}
    vm.io.write(film, pixels.astype("float32"), **about)
    resized = "channel1 | downscale_local_mean [1, 2] | gaussian_filter 1µm | threshold | label"
    for image, steps, axes, spacing, interval in [
        (small, [], "ZYX", (1.2, 0.4, 0.4), None),
        (film, [resized], "TYX", (0.5, 0.5), 2),
    ]:
        printed = run(
            *java, "-cp", jars, "Nuclei", image, tmp_path / "labels.tif", *steps, LC_ALL="C.UTF-8"
        )
        expected = np.asarray(vm.Pipeline(*steps or [STEPS])(image))
        assert printed == f"{expected.max()} nuclei\n"
        scan = vm.io.read(tmp_path / "labels.tif")
        assert_same(scan.data, expected.astype("float32"))
        assert (scan.axes, scan.unit, scan.interval) == (axes, "um", interval)
        # ImageJ stores six digits of it.
        assert scan.spacing == pytest.approx(spacing, rel=1e-6)


def test_the_manuals_c_prints_what_it_says(prefix, opencl, tmp_path):
    program, *others = examples(PAGE, "c")
    end = "    vxm_free(smooth);"
    program = program.replace(end, "".join(f"{{\n{it}}}\n" for it in others) + end)
    (tmp_path / "manual.c").write_text(
        program.replace("return 0", "return vxm_handle_count() != 0")
    )
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    printed = run(compiled(prefix, tmp_path / "manual.c", tmp_path / "manual"), cwd=tmp_path)
    assert printed.split() == re.findall(r"printf.*// (\d+)", program)
    assert len(printed.split()) == len(others) + 1


@pytest.mark.parametrize(("language", "name"), [("cpp", "nuclei.cpp"), ("java", "Nuclei.java")])
def test_the_manual_quotes_the_examples(language, name):
    (quoted,) = examples(PAGE, language)
    assert quoted in (ROOT / "examples" / language / name).read_text()


@pytest.mark.parametrize(
    "files",
    [
        {"libvoxmill_c.dylib": "lib/libvoxmill_c.dylib"},
        {"voxmill_c.dll": "bin/voxmill_c.dll", "voxmill_c.dll.lib": "lib/voxmill_c.lib"},
        {"voxmill_c.dll": "bin/voxmill_c.dll", "libvoxmill_c.dll.a": "lib/libvoxmill_c.dll.a"},
    ],
    ids=["macOS", "Windows", "MinGW"],
)
def test_other_platforms_files_go_where_cmake_looks(files, tmp_path):
    assert "no voxmill_c library" in install(tmp_path / "prefix", tmp_path, status=1)
    for name in files:
        (tmp_path / name).write_text(name)
    install(tmp_path / "prefix", tmp_path)
    config = (tmp_path / "prefix/lib/cmake/voxmill/voxmill-config.cmake").read_text()
    for name, place in files.items():
        assert (tmp_path / "prefix" / place).read_text() == name
        assert f'"${{_voxmill_prefix}}/{place}"' in config


@pytest.mark.parametrize("target", ["", "aarch64-unknown-linux-gnu"])
def test_installing_asks_cargo_for_the_library(target, tmp_path):
    """Cargo is a stand-in, which leaves its arguments in place of the library."""
    built = tmp_path / "target" / target / "release"
    built.mkdir(parents=True)
    (tmp_path / "cargo").write_text(f'#!/bin/sh\necho "$@" >"{built}/libvoxmill_c.so"\n')
    (tmp_path / "cargo").chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CARGO_TARGET_DIR": "target"}
    options = ["-D", "PREFIX=here", *["-D", f"TARGET={target}"] * bool(target)]
    run("cmake", *options, "-P", CRATE / "install.cmake", cwd=tmp_path, **variables)
    expected = ["build", "--release", "--locked", "-p", "voxmill-c", "--target-dir"]
    expected += [str(tmp_path / "target"), *["--target", target] * bool(target)]
    assert (tmp_path / "here" / "lib" / "libvoxmill_c.so").read_text().split() == expected
