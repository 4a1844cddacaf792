#!/bin/bash
# Takes a stock 64-bit Raspberry Pi OS Lite to a working box. Run it again to update.
set -euo pipefail
umask 022

usage() {
    cat <<'END'
Usage: sudo firmware-configs/install.sh [--wheel FILE] [--no-tui] [--dry-run] [--uninstall]

  --wheel FILE  Install this wheel, such as the one from `make pi-check`, instead of compiling here.
  --no-tui      Leave the login prompt on the attached screen.
  --dry-run     Print what would be done and change nothing.
  --uninstall   Remove the program. Runs, calibrations and the config stay in /var/lib/hsbox.
END
}

HERE=$(dirname "$(readlink -f "$0")")
VENV=/opt/hsbox
DATA=/var/lib/hsbox
BUILD=/var/cache/hsbox-build
BOOT=/boot/firmware
BOOT_LINE="include hsbox.txt"
declare -A FILES=(
    [udev/60-hsbox.rules]=/etc/udev/rules.d/60-hsbox.rules
    [polkit/60-hsbox.rules]=/etc/polkit-1/rules.d/60-hsbox.rules
    [systemd/hsbox.service]=/etc/systemd/system/hsbox.service
    [systemd/hsbox-tui.service]=/etc/systemd/system/hsbox-tui.service
    [systemd/hardware-watchdog.conf]=/etc/systemd/system.conf.d/hsbox-watchdog.conf
)
wheel="" tui=true dry_run=false uninstall=false

fail() {
    echo "Error: $*" >&2
    exit 2
}

# Every change to the system goes through here.
run() {
    echo "+ $*"
    $dry_run || "$@"
}

booted() { [[ -d /run/systemd/system ]]; }

in_apt() { [[ $(LC_ALL=C apt-cache policy "$1") == *"Candidate: "[0-9]* ]]; }

apt_install() { run env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "$@"; }

read_options() {
    while (($#)); do
        case $1 in
            --wheel)
                [[ ${2-} == *.whl && -f $2 ]] || fail "--wheel needs a .whl file that exists."
                wheel=$(readlink -f "$2")
                shift
                ;;
            --no-tui) tui=false ;;
            --dry-run) dry_run=true ;;
            --uninstall) uninstall=true ;;
            -h | --help) usage && exit ;;
            *) fail "There is no option $1. See --help." ;;
        esac
        shift
    done
}

check_system() {
    $dry_run || ((EUID == 0)) || fail "This needs root. Run it with sudo, or add --dry-run."
    command -v apt-get >/dev/null || fail "This is not Debian. Use Raspberry Pi OS, or run 'make install'."
    [[ $(getconf LONG_BIT) == 64 ]] || fail "This system is 32-bit. Flash the 64-bit Raspberry Pi OS Lite."
}

refuse_during_job() {
    if ! $dry_run && [[ $(HSBOX_HOME=$DATA $VENV/bin/hsbox status --json 2>/dev/null) == *'"job":{'* ]]; then
        fail "A job is running. Wait for it, or end it with 'hsbox stop'."
    fi
}

install_packages() {
    local packages=(python3-venv python3-numpy udev udisks2 polkitd)
    run apt-get update -q
    # These two fit only the system's Python, and only Raspberry Pi's archive has them.
    for package in python3-picamera2 python3-lgpio; do
        if in_apt $package; then packages+=("$package"); else echo "Note: apt has no $package here."; fi
    done
    apt_install "${packages[@]}"
}

build_wheel() {
    echo "Compiling hsbox, which is slow on a Pi."
    export CARGO_HOME=$BUILD/cargo CARGO_TARGET_DIR=$BUILD/target RUSTUP_HOME=$BUILD/rustup
    # Debian's plain rustc is too old.
    if in_apt rustc-web; then
        apt_install rustc-web cargo-web gcc libc6-dev
    else
        apt_install rustup gcc libc6-dev
        run rustup toolchain install --profile minimal stable
        run rustup default stable
    fi
    run rm -rf $BUILD/wheel
    run $VENV/bin/pip wheel --quiet --no-deps --wheel-dir $BUILD/wheel "$HERE/.."
    wheel=$(echo $BUILD/wheel/hsbox-*.whl)
}

install_program() {
    run /usr/bin/python3 -m venv --system-site-packages $VENV
    [[ $wheel ]] || build_wheel
    refuse_during_job
    # Picamera2 breaks under any numpy but the system's.
    local numpy
    numpy=$(/usr/bin/python3 -c 'import numpy; print(numpy.__version__)' 2>/dev/null || echo SYSTEM_VERSION)
    run $VENV/bin/pip install --quiet --prefer-binary "$wheel" "numpy==$numpy"
    run $VENV/bin/pip install --quiet --force-reinstall --no-deps "$wheel" # the version number may be the same
    run ln -sf $VENV/bin/hsbox /usr/local/bin/hsbox
}

create_user_and_home() {
    for group in hsbox dialout plugdev gpio video; do
        getent group $group >/dev/null || run groupadd --system $group
    done
    getent passwd hsbox >/dev/null || run useradd --system --gid hsbox --home-dir $DATA --shell /usr/sbin/nologin hsbox
    if [[ ${SUDO_USER:-root} != root ]]; then
        run usermod --append --groups hsbox "$SUDO_USER"
    fi
    run install -d -o hsbox -g hsbox -m 2770 $DATA
    [[ -e $DATA/config.toml ]] || run install -o hsbox -g hsbox -m 660 "$HERE/config.toml" $DATA/config.toml
}

install_files() {
    for file in "${!FILES[@]}"; do
        run install -D -m 644 "$HERE/$file" "${FILES[$file]}"
    done
    if [[ -f $BOOT/config.txt ]]; then
        [[ -e $BOOT/hsbox.txt ]] || run cp "$HERE/boot-config.txt" $BOOT/hsbox.txt
        grep -qxF "$BOOT_LINE" $BOOT/config.txt || run sed -i "\$a $BOOT_LINE" $BOOT/config.txt
    fi
}

enable_services() {
    run systemctl enable hsbox.service
    if $tui; then run systemctl enable hsbox-tui.service; else run systemctl disable hsbox-tui.service; fi
    if booted; then
        run udevadm control --reload
        run udevadm trigger --subsystem-match=hidraw --subsystem-match=usb --subsystem-match=tty
        run systemctl daemon-reload
        run systemctl restart hsbox.service
        # Starting it now would take the screen from someone who is installing there.
        run systemctl try-restart hsbox-tui.service
    fi
}

remove_program() {
    for unit in hsbox-tui.service hsbox.service; do
        [[ -e /etc/systemd/system/$unit ]] || continue
        if booted; then run systemctl stop $unit; fi
        run systemctl disable $unit
    done
    if [[ -f $BOOT/config.txt ]] && grep -qxF "$BOOT_LINE" $BOOT/config.txt; then
        run sed -i "/^$BOOT_LINE\$/d" $BOOT/config.txt
    fi
    run rm -rf "${FILES[@]}" $BOOT/hsbox.txt /usr/local/bin/hsbox $VENV $BUILD /var/cache/hsbox
    if booted; then run systemctl daemon-reload; fi
}

read_options "$@"
check_system
refuse_during_job
if $uninstall; then
    remove_program
    outcome="hsbox is removed. Your runs and config remain in $DATA, with the user hsbox that owns them."
else
    install_packages
    install_program
    create_user_and_home
    install_files
    enable_services
    outcome="hsbox is installed. Reboot, then run 'hsbox doctor'."
fi
if $dry_run; then echo "That was a dry run: nothing has changed."; else echo "$outcome"; fi
