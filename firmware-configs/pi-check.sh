#!/bin/bash
# On x86-64 Debian 12: cross-builds the Pi's wheel into dist/, then runs the Rust tests and a small demo under
# qemu as a Pi 4's Cortex-A72, with Bookworm's Python and numpy 1.24, and compares the results with this machine's.
set -euo pipefail
cd "$(dirname "$0")/.."

TARGET=aarch64-unknown-linux-gnu
WORK=$PWD/target/pi-check
BIN=$PWD/.venv/bin
QEMU=(qemu-aarch64 -cpu cortex-a72)
export ORT_DISABLE_TELEMETRY=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

fail() {
    echo "Error: $*" >&2
    exit 2
}

get_rust() {
    [[ -d $(rustc --print target-libdir --target $TARGET) ]] && return
    if [[ ! -d $WORK/rust ]]; then
        rustup target add $TARGET 2>/dev/null && return
        command -v micromamba >/dev/null || fail "Rust has no $TARGET library. Install rustup or micromamba."
        micromamba create -q -y -p "$WORK/rust" -c conda-forge rust=1.94.0 rust-std-$TARGET=1.94.0
    fi
    export PATH=$WORK/rust/bin:$PATH
}

# Unpacks the arm64 packages without installing them, so it needs no root.
get_python() {
    [[ -e $WORK/root/proc/cpuinfo ]] && return
    mkdir -p "$WORK"/{lists/partial,cache/archives/partial,root/proc}
    : >"$WORK/status"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State::Lists=$WORK/lists" -o "Dir::State::status=$WORK/status" -o "Dir::Cache=$WORK/cache")
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends python3.11 libstdc++6 libudev1
    for package in "$WORK"/cache/archives/*.deb; do dpkg-deb -x "$package" "$WORK/root"; done
    # onnxruntime crashes on reading the host's x86 list.
    for core in 0 1 2 3; do
        printf '%s\t: %s\n' processor $core Features "fp asimd evtstrm crc32 cpuid" "CPU implementer" 0x41 \
            "CPU architecture" 8 "CPU variant" 0x0 "CPU part" 0xd08 "CPU revision" 3
        echo
    done >"$WORK/root/proc/cpuinfo"
}

install_wheel() {
    local options=(--quiet --upgrade --no-compile --target "$WORK/site" --python-version 3.11 --only-binary=:all:
        --no-warn-conflicts)
    for platform in manylinux2014 manylinux_2_{17..36}; do options+=(--platform "${platform}_aarch64"); done
    if [[ $WORK/site -nt pyproject.toml ]]; then
        "$BIN/pip" install "${options[@]}" --no-deps "$1"
    else
        "$BIN/pip" install "${options[@]}" "$1" "numpy==1.24.*"
    fi
}

for tool in qemu-aarch64 aarch64-linux-gnu-gcc; do
    command -v $tool >/dev/null || fail "Run: sudo apt install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross"
done
mkdir -p "$WORK"
get_rust
get_python
export CARGO_TARGET_DIR=$WORK/target CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="${QEMU[*]} -L /usr/aarch64-linux-gnu"

echo "== Rust tests as a Cortex-A72"
cargo test --release --quiet --package hsbox-core --tests --target $TARGET

echo "== The wheel"
rm -f dist/hsbox-*aarch64.whl
"$BIN/maturin" build --release --quiet --target $TARGET --out dist
install_wheel dist/hsbox-*aarch64.whl

echo "== The demo, here and as a Cortex-A72"
rm -rf "$WORK/demo"
"$BIN/python" tests/pi_demo.py record "$WORK/x86.npz" "$WORK/demo"
PYTHONPATH=$WORK/site "${QEMU[@]}" -L "$WORK/root" "$WORK/root/usr/bin/python3.11" -S \
    tests/pi_demo.py record "$WORK/arm.npz" "$WORK/demo"
"$BIN/python" tests/pi_demo.py compare "$WORK/x86.npz" "$WORK/arm.npz"
