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

# in_debian_13 NAME COMMAND...: runs it in that Debian 13 folder, which sees the repository, the
# temporary folder, Cargo's downloads and the programs in $GAME and $SOAK_GAME where they are. The
# mounts end with the command.
in_debian_13() {
    local shared=(/dev /proc /tmp "${TMPDIR:-/tmp}" "$PWD" "${CARGO_HOME:-$HOME/.cargo}")
    local unshare=(unshare --mount) program
    for program in ${GAME:+"$GAME"} ${SOAK_GAME:+"$SOAK_GAME"}; do
        shared+=("$(dirname "$program")")
    done
    [ "$(id -u)" = 0 ] || unshare+=(--map-root-user)
    # shellcheck disable=SC2016
    "${unshare[@]}" bash -ec '
        root=$1
        shift
        while [ "$1" != -- ]; do
            mkdir -p "$root$1"
            mount --rbind "$1" "$root$1"
            shift
        done
        shift
        exec /usr/sbin/chroot "$root" env --chdir "$PWD" "$@"
    ' bash "$environments/$1" "${shared[@]}" -- "${@:2}"
}

# install_debian_13 NAME APT_ARGUMENT...: makes $environments/NAME, for what is too new for this system.
install_debian_13() {
    local folder=$environments/$1 root=()
    shift
    [ "$(cat "$folder/installed" 2>/dev/null)" != "$*" ] || return 0
    [ "$(id -u)" = 0 ] || root=(sudo)
    echo "Installing $* in $folder" >&2
    apt_install debootstrap
    [ -x "$folder/usr/bin/apt-get" ] ||
        "${root[@]}" debootstrap --variant=minbase trixie "$folder" >/dev/null
    "${root[@]}" chroot "$folder" env DEBIAN_FRONTEND=noninteractive sh -ec "
        sed 's/ trixie / trixie-backports /' /etc/apt/sources.list >/etc/apt/sources.list.d/backports.list
        apt-get -qq update
        apt-get -qq install -y --no-install-recommends $*" >/dev/null
    "${root[@]}" chown "$(id -u)" "$folder" "$folder/home"
    echo "$*" >"$folder/installed"
}

# debian_blender VERSION: installs Blender 3.4 or 4.3, and sets `blender` to the command that runs it.
debian_blender() {
    local packages=(blender python3-numpy python3-pil libgl1-mesa-dri libglx-mesa0)
    # Debian's Blender takes the first Python on the PATH for its own.
    blender=(env "PATH=/usr/bin:/bin:$PATH" blender)
    if [ "$1" = 3.4 ]; then
        apt_install "${packages[@]}"
    else
        # The tests run the glTF validator from inside the folder.
        install_debian_13 debian-13 "${packages[@]}" nodejs
        blender=(in_debian_13 debian-13 "${blender[@]}")
    fi
    if [[ $("${blender[@]}" --version) != *"Blender $1"* ]]; then
        echo "Debian's Blender is not $1 here; Debian 12 has 3.4, and Debian 13 has 4.3" >&2
        exit 1
    fi
    blender+=(--factory-startup -noaudio --python-exit-code 1)
}

# use_cross_rust: puts on the PATH a Rust from conda-forge that builds for wasm, Windows and macOS.
use_cross_rust() {
    local version=1.96.0
    local folder=$environments/rust-$version
    if [ ! -f "$folder/installed" ]; then
        if ! command -v micromamba >/dev/null; then
            echo "error: building for other platforms needs micromamba on the PATH" >&2
            exit 1
        fi
        micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
            rust{,-std-{wasm32-unknown-unknown,x86_64-pc-windows-msvc,aarch64-apple-darwin}}="$version"
        touch "$folder/installed"
    fi
    export PATH=$folder/bin:$PATH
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
