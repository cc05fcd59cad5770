"""Each crate that is published holds all that it needs."""

import re
import tomllib

import pytest

from support import ROOT


def package(crate):
    return tomllib.loads((crate / "Cargo.toml").read_text(encoding="utf-8"))["package"]


CRATES = [it for it in sorted((ROOT / "crates").iterdir()) if package(it).get("publish", True)]
each_crate = pytest.mark.parametrize("crate", CRATES, ids=lambda crate: crate.name)


@each_crate
def test_a_crate_has_its_readme_licences_and_metadata(crate):
    assert (crate / "README.md").read_text(encoding="utf-8").startswith(f"# {crate.name}\n")
    for name in ("LICENSE-MIT", "LICENSE-APACHE"):
        assert (crate / name).read_bytes() == (ROOT / name).read_bytes()
    assert {"description", "license", "keywords", "categories"} <= set(package(crate))


@each_crate
def test_a_crate_names_no_file_outside_itself(crate):
    for source in crate.rglob("*.rs"):
        text = source.read_text(encoding="utf-8")
        for name in re.findall(r'(?:include_str!\(|include_bytes!\(|#\[path = )"([^"]*)"', text):
            # Only the folder is resolved: cargo packages a linked file as a copy.
            assert (source.parent / name).parent.resolve().is_relative_to(crate.resolve()), source
        assert not re.search(r'CARGO_MANIFEST_DIR"\), "/\.\.', text), source
