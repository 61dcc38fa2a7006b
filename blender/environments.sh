# shellcheck shell=bash
# Shared by the scripts beside it: installs what is missing, and nothing on a second run.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
environments=${GLTF_COMPONENTS_VENVS:-$PWD/.venvs}

# apt_install PACKAGE...
apt_install() {
    if ! command -v dpkg-query >/dev/null; then
        echo "Not Debian, so assuming that this system has: $*" >&2
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# find_python VERSION: prints an interpreter of that version; "3" takes any.
find_python() {
    local python
    for python in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python; do
        if "$python" -c 'import ensurepip' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    return 1
}

# environment NAME PYTHON_VERSION REQUIREMENT...: makes $environments/NAME.
environment() {
    local folder=$environments/$1 version=$2 python
    shift 2
    [ "$(cat "$folder/installed" 2>/dev/null)" != "$*" ] || return 0
    find_python "$version" >/dev/null || apt_install "python$version-venv" || true
    if ! python=$(find_python "$version"); then
        echo "$* needs Python $version, on the PATH or in pyenv" >&2
        exit 1
    fi
    echo "Installing $* in $folder" >&2
    "$python" -m venv "$folder"
    "$folder/bin/pip" install --quiet --no-compile --disable-pip-version-check "$@"
    echo "$*" >"$folder/installed"
}

# install_bpy VERSION: makes $environments/bpy-VERSION. 4.5 takes the latest patch, and 5.2.0 that one.
install_bpy() {
    local python=3.13 wanted=$1
    [[ $1 != 4.* && $1 != 5.0* ]] || python=3.11
    [[ $1 == *.*.* ]] || wanted=$1.*
    apt_install libgl1 libgomp1 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1
    environment "bpy-$1" "$python" "bpy==$wanted"
}

# program NAME CARGO_ARGUMENT...: builds it, and prints its path.
program() {
    cargo build "${@:2}" --message-format json-render-diagnostics |
        sed -n 's/.*"executable":"\([^"]*\/'"$1"'\)".*/\1/p'
}

# npm_install NAME PACKAGE...: installs these packages in the environment NAME, unless it has them.
npm_install() {
    local folder=$environments/$1
    shift
    [ "$(cat "$folder/installed" 2>/dev/null)" != "$*" ] || return 0
    command -v npm >/dev/null || apt_install nodejs npm
    mkdir -p "$folder"
    npm install --silent --no-audit --no-fund --prefix "$folder" "$@"
    echo "$*" >"$folder/installed"
}
