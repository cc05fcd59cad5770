name: Release

# Every change is built and tried on each platform. A version's tag also drafts a release.
on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  VOXMILL_DEVICE: cpu
  VOXMILL_TEST_DEVICES: cpu
  # Not every Windows has Visual C++'s libraries, and Python brings only a part of them.
  CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2_28"
          rust-toolchain: "1.95"
      - name: Run the main job, and every operation on the native device
        run: |
          python -m pip install dist/*.whl pytest PyWavelets scikit-image six
          python -m pip install --no-deps dtcwt==0.14.0
          voxmill segment examples/nuclei.tif --out results | grep -F "24 objects"
          python -m pytest --quiet tests/test_operations.py tests/test_platforms.py -k "not opencl"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist

  command-and-library:
    strategy:
      fail-fast: false
      matrix:
        # The containers' C library is old, so what is built there also starts on a cluster.
        include:
          - { name: linux-x86_64, os: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { name: linux-aarch64, os: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { name: macos-arm64, os: macos-15 }
          - { name: macos-x86_64, os: macos-15-intel }
          - { name: windows-x86_64, os: windows-2025 }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@1.95
      - name: Test the files' formats, paths and locks
        run: cargo test --locked -p voxmill-base -p voxmill-io
      - name: Build the command and the C library
        run: |
          cargo install --locked --no-track --path crates/voxmill-cli --root build/command
          mv build/command/bin build/voxmill
          cp LICENSE-* README.md build/voxmill
          cmake -D PREFIX="$PWD/build/voxmill-c" -P crates/voxmill-c/install.cmake
      - name: Run the main job with each
        run: |
          build/voxmill/voxmill segment examples/nuclei.tif --out results | grep -F "24 objects"
          cmake -S examples/cpp -B build/example -D CMAKE_PREFIX_PATH="$PWD/build/voxmill-c" \
            -D CMAKE_BUILD_TYPE=Release -D CMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE="$PWD/build/example"
          cmake --build build/example --config Release
          PATH="$PWD/build/voxmill-c/bin:$PATH" build/example/nuclei examples/nuclei.tif labels.tif |
            grep -F "24 nuclei"
      - name: Pack them
        working-directory: build
        run: |
          mkdir ../dist
          for part in voxmill voxmill-c; do
            if [[ $RUNNER_OS == Windows ]]; then
              cmake -E tar cf "../dist/$part-${{ matrix.name }}.zip" --format=zip "$part"
            else
              tar czf "../dist/$part-${{ matrix.name }}.tar.gz" "$part"
            fi
          done
      - uses: actions/upload-artifact@v4
        with:
          name: command-and-library-${{ matrix.name }}
          path: dist

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: [wheels, command-and-library, source]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
