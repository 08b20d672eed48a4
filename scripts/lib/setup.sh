# shellcheck shell=bash
# What the scripts share. Source it; it sets CHECKOUT and changes nothing else.

CHECKOUT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

say() { printf '%s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }

# Installs those of the given Debian packages that are missing. Where it may not, it says how and returns 1.
install_packages() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]} == 0)) || install_newest "${missing[@]}"
}

install_newest() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo -n)
    if command -v apt-get >/dev/null && "${as_root[@]}" true 2>/dev/null; then
        say "Installing $*"
        "${as_root[@]}" apt-get -qq update >&2 || true  # one unreachable source need not stop the rest
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
            install --no-install-recommends "$@" </dev/null >/dev/null && return 0
    fi
    say "Not installed: $*. On Debian or Raspberry Pi OS: sudo apt install $*"
    return 1
}

# PyPI has no numpy or OpenCV for 32-bit ARM. Ask dpkg, since such a system often runs a 64-bit kernel.
needs_apt_opencv() { [[ $(dpkg --print-architecture 2>/dev/null) == arm[he][fl] ]]; }

refuse_armv6() {
    [[ $(uname -m) != armv6* ]] ||
        fail "edgetrack cannot run on ARMv6 (a Pi 1, Zero or Zero W): its video decoder, PyAV, is not built for it. It needs a Zero 2 W, a Pi 2 or later."
}

# dependencies_but_opencv FOLDER [EXTRA...]: what edgetrack depends on but for numpy and OpenCV, a line each.
dependencies_but_opencv() {
    "$1/bin/python" - "$CHECKOUT/pyproject.toml" "${@:2}" <<'PYTHON'
import sys, tomllib
project = tomllib.load(open(sys.argv[1], "rb"))["project"]
wanted = project["dependencies"] + [line for extra in sys.argv[2:] for line in project["optional-dependencies"][extra]]
print(*(line for line in wanted if not line.startswith(("numpy", "opencv"))), sep="\n")
PYTHON
}

install_dependencies_but_opencv() {
    dependencies_but_opencv "$@" >"$1/requirements.txt"
    pip_install "$1" -r "$1/requirements.txt"
}

pip_install() { "$1/bin/python" -m pip install --quiet --disable-pip-version-check --prefer-binary "${@:2}" >&2; }

# make_environment FOLDER [EXTRA...]: an environment that runs this checkout, kept until pyproject.toml changes.
make_environment() {
    local folder=$1 python=${PYTHON:-python3} extras=${*:2} stamp
    stamp=$folder/made-$(echo "$CHECKOUT $extras ${PIP_CONSTRAINT:-}" | cat - "$CHECKOUT/pyproject.toml" | cksum | tr -d ' ')
    [[ -e $stamp && -x $folder/bin/python ]] && return
    refuse_armv6
    command -v "$python" >/dev/null || install_packages python3 python3-venv || true
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "edgetrack needs Python 3.11 or later; name one with PYTHON=/path/to/python3"
    "$python" -c 'import ensurepip' 2>/dev/null || install_packages python3-venv || exit 1
    say "Setting up $folder (once)"
    if needs_apt_opencv; then
        install_packages python3-numpy python3-opencv || exit 1
        "$python" -m venv --system-site-packages "$folder"
        install_dependencies_but_opencv "$folder" "${@:2}"
        pip_install "$folder" --no-deps --editable "$CHECKOUT"
    else
        "$python" -m venv "$folder"
        pip_install "$folder" --editable "$CHECKOUT${extras:+[${extras// /,}]}"
    fi
    touch "$stamp"
}
