# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. Nothing here reads standard
# input or writes to standard output.
#
#   TINFER_BUILD_DIR  the build folder; build/ by default
#   TINFER_PYTHON     a Python whose PyTorch is the libtorch to use; else one is installed
#   TINFER_RELEASE    the release of PyTorch to install; 2.13 by default

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tinfer
build=$(realpath -m "${TINFER_BUILD_DIR:-$root/build}")
unpacked=$cache/debian
missing=()

conda_packages=(
    python=3.11 'pytorch=2.13.0=cpu*' torchvision=0.28 timm transformers onnx=1.22 onnx-ir=0.1
    onnxruntime=1.26 pytest ruff=0.16 mypy=2.3 tqdm meson-python pip matplotlib-base
)

# The other releases get only what the prober and the model tests need.
declare -A releases=(
    [2.10]='python=3.11 pytorch=2.10.0=cpu* torchvision timm'
    [2.12]='python=3.11 pytorch=2.12.1=cpu* torchvision timm'
    [2.13]=''
    [2.14]='python=3.13 pytorch=2.14.1=cpu*' # conda-forge has no torchvision for it
)
default_release=2.13
release=${TINFER_RELEASE:-$default_release}
environment=$cache/env

known_releases() {
    printf '%s\n' "${!releases[@]}" | sort -V | xargs
}

say() {
    echo "tinfer: $*" >&2
}

fail() {
    say "$@"
    exit 2
}

if [[ $release != "$default_release" ]]; then
    [[ -v releases[$release] ]] || fail "TINFER_RELEASE must be one of $(known_releases)"
    read -ra conda_packages <<<"${releases[$release]} transformers pytest tqdm meson-python pip"
    environment+=-$release
    [[ -n ${TINFER_BUILD_DIR:-} ]] || build+=-$release
fi
python=${TINFER_PYTHON:-$environment/bin/python}

# need DEBIAN_PACKAGE CHECK...: the package is missing unless the check succeeds.
need() {
    "${@:2}" </dev/null >/dev/null 2>&1 || [[ " ${missing[*]} " == *" $1 "* ]] || missing+=("$1")
}

has_header() {
    echo "#include <$1>" | ${CC:-cc} -E -
}

use_unpacked_packages() {
    [[ -d $unpacked/usr ]] || return 0

    local libraries=("$unpacked"/usr/lib/*-linux-*)
    export PATH=$PATH:$unpacked/usr/bin
    export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$unpacked/usr/lib/python3/dist-packages
    export CPATH=${CPATH:+$CPATH:}$unpacked/usr/include
    export LIBRARY_PATH=${LIBRARY_PATH:+$LIBRARY_PATH:}${libraries[0]}
    export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${libraries[0]}
    export PKG_CONFIG_PATH=${PKG_CONFIG_PATH:+$PKG_CONFIG_PATH:}${libraries[0]}/pkgconfig
}

# Anyone may download Debian's packages, and all but compilers and Python run from any folder.
unpack_packages() {
    [[ " $* " != *" "@(gcc|g++|libc6-dev|python3)" "* ]] ||
        fail "without root, ask an administrator to run: apt-get install $*"
    say "unpacking Debian's $* into $unpacked"

    local apt=(apt-get -qq -o Debug::NoLocking=1 -o "Dir::State::lists=$unpacked/apt/lists"
        -o "Dir::Cache=$unpacked/apt")
    mkdir -p "$unpacked"/apt/{lists,archives}/partial
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends "$@"
    find "$unpacked/apt/archives" -name '*.deb' -exec dpkg-deb --extract {} "$unpacked" \;
    find "$unpacked/usr" -name '*.pc' -exec sed -i "s|=/usr|=$unpacked/usr|" {} +
    rm -r "$unpacked/apt"
    use_unpacked_packages
}

install_missing() {
    ((${#missing[@]})) || return 0
    command -v apt-get >/dev/null || fail "install what Debian calls ${missing[*]}, then try again"

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    if ((EUID == 0)) || sudo --validate 2>/dev/null; then
        ((EUID == 0)) || apt=(sudo "${apt[@]}")
        say "installing Debian's ${missing[*]}"
        "${apt[@]}" update
        "${apt[@]}" install --no-install-recommends "${missing[@]}"
    else
        unpack_packages "${missing[@]}"
    fi </dev/null >&2
    missing=()
}

need_core_packages() {
    need gcc sh -c "${CC:-cc} --version"
    need libc6-dev has_header stdio.h
    need python3 python3 --version
    need meson meson --version
    need ninja-build ninja --version
    need pkgconf pkg-config --version
    need uthash-dev has_header uthash.h
    need libcjson-dev pkg-config --exists libcjson
    need libprotobuf-c-dev pkg-config --exists libprotobuf-c
    need protobuf-c-compiler protoc-c --version
}

need_torch_packages() {
    need_core_packages
    need g++ sh -c "${CXX:-c++} --version"
}

# With ccache, the install tests' builds of the same sources share their objects.
need_test_packages() {
    need_torch_packages
    need libcriterion-dev pkg-config --exists criterion
    need git git --version
    need cmake cmake --version
    need ccache ccache --version
    need clang clang --version
}

need_lint_packages() {
    need git git --version
    need clang-format clang-format --version
    need clang-tidy clang-tidy --version
    need shellcheck shellcheck --version
}

need_sanitizer_packages() {
    need_core_packages
    need libcriterion-dev pkg-config --exists criterion
    need clang clang --version
    need libclang-rt-dev compgen -G "$(clang -print-runtime-dir 2>&1)/libclang_rt.fuzzer*"
    need llvm llvm-symbolizer --version
}

has_environment() {
    local package

    for package in "${conda_packages[@]}"; do
        compgen -G "$environment/conda-meta/${package%%=*}-[0-9]*.json" >/dev/null || return 1
    done
}

install_environment() {
    if [[ -n ${TINFER_PYTHON:-} ]]; then
        python=$(command -v "$python") || fail "TINFER_PYTHON names no program: $TINFER_PYTHON"
        python=$(realpath --no-symlinks "$python")
        return
    fi
    has_environment && return

    local conda verb=create
    conda=$(type -P micromamba mamba conda | head -n 1) || true
    [[ -n $conda ]] || fail "this needs libtorch. Install micromamba, mamba or conda, with which" \
        "it comes from conda-forge, or set TINFER_PYTHON to a Python that has ${conda_packages[*]}"
    [[ ! -d $environment/conda-meta ]] || verb=install
    say "installing conda-forge's ${conda_packages[*]} (2.4 GB) into $environment"
    "$conda" "$verb" --yes --quiet --prefix "$environment" --override-channels \
        --channel conda-forge "${conda_packages[@]}" </dev/null >&2
}

# Shows the command's output only when it fails.
quietly() {
    local output

    output=$("$@" </dev/null 2>&1) || {
        echo "$output" >&2
        return 2
    }
}

# configure FOLDER MESON_OPTION...: Meson runs only when the options are new to the folder.
configure() {
    local folder=$1 record=$1/options-of-scripts again=()

    shift
    [[ -f $record && $(<"$record") == "$*" ]] && return
    [[ ! -f $folder/build.ninja ]] || again=(--reconfigure)
    say "building in $folder"
    quietly meson setup "${again[@]}" "$@" "$folder" "$root"
    echo "$*" >"$record"
}

# Runs a command while no other script works on the build folder, as two in a pipeline would.
alone() {
    mkdir -p "$build"
    {
        flock 9
        "$@"
    } 9<"$build"
}

# A build folder that is already there keeps its options.
set_up_core() {
    [[ ! -f $build/build.ninja ]] || return 0
    need_core_packages
    install_missing
    configure "$build" -Dtorch=disabled
}

# Configures the build folder with every part, and points Python at the package and its libraries.
set_up_with_torch() {
    if [[ ! -f $build/options-of-scripts || $(<"$build/options-of-scripts") != *=enabled* ]]; then
        need_torch_packages
        install_missing
    fi
    install_environment
    alone configure "$build" -Donnx=enabled -Dtorch=enabled "-Dtorch_python=$python"
    export PYTHONPATH=$root/python${PYTHONPATH:+:$PYTHONPATH} TINFER_BUILD_DIR=$build
}

# One build serves both the tests under ASan and UBSan, and the fuzzers.
set_up_sanitized() {
    need_sanitizer_packages
    install_missing
    sanitized=$build-asan
    export ASAN_OPTIONS=detect_stack_use_after_return=1:${ASAN_OPTIONS:-}
    export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1:${UBSAN_OPTIONS:-}
    CC="$(type -P ccache) clang" configure "$sanitized" -Dtorch=disabled -Donnx=auto \
        -Dtests=enabled -Dwerror=true -Doptimization=1 -Db_sanitize=address,undefined \
        -Db_lundef=false '-Dc_args=-gline-tables-only -fsanitize-coverage=inline-8bit-counters,pc-table'
}

use_unpacked_packages
