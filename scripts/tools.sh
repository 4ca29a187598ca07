# Finds the tools that ./dev needs, installing under .tools/ those that it can. Sourced from the repository root.

readonly GRADLE_VERSION=9.3.1
# The last ptxas that still assembles for sm_70.
readonly PTXAS_PACKAGE=nvidia-cuda-nvcc-cu12==12.9.86
readonly ZIG_PACKAGE=ziglang==0.15.2
readonly RUFF_PACKAGE=ruff==0.17.8
readonly TOOLS=${CORTADO_TOOLS:-$PWD/.tools}

die() {
    echo "dev: $*" >&2
    exit 1
}

has() {
    command -v "$1" > /dev/null
}

require_jdk() {
    local javac=${JAVA_HOME:+$JAVA_HOME/bin/}javac version
    has "$javac" || die "no JDK found. Install JDK 17 or later, and put it on PATH or set JAVA_HOME."
    version=$("$javac" -version 2>&1 | sed -n 's/^javac \([0-9]*\).*/\1/p')
    ((version >= 17)) || die "$javac is older than 17. Install JDK 17 or later, and put it on PATH or set JAVA_HOME."
}

require_rust() {
    has cargo || PATH=$HOME/.cargo/bin:$PATH
    has cargo || die "cargo not found. Install Rust from https://rustup.rs."
    has cc || die "no C linker found. Install gcc or clang."
}

is_recent_gradle() {
    local major
    major=$("$1" --version 2> /dev/null | sed -n 's/^Gradle \([0-9]*\).*/\1/p')
    ((${major:-0} >= ${GRADLE_VERSION%%.*}))
}

# Takes a directory and a package.
install_from_conda_forge() {
    local conda
    for conda in micromamba mamba conda; do
        has "$conda" || continue
        "$conda" create --quiet --yes --no-deps --prefix "$1" --override-channels --channel conda-forge "$2" >&2 && return
        rm -rf "$1"
    done
    return 1
}

# Takes a directory and a package.
install_from_pypi() {
    python3 -m pip install --quiet --no-deps --upgrade --target "$1" "$2" >&2
}

install_gradle_from_its_distribution() {
    local url=https://services.gradle.org/distributions/gradle-$GRADLE_VERSION-bin.zip zip=$TOOLS/gradle.zip
    curl --fail --location --silent --show-error --output "$zip" "$url" &&
        echo "$(curl --fail --location --silent "$url.sha256")  $zip" | sha256sum --check --quiet &&
        unzip -q "$zip" -d "$TOOLS" &&
        rm "$zip"
}

# Sets GRADLE.
find_gradle() {
    local home=$TOOLS/gradle-$GRADLE_VERSION
    GRADLE=$home/bin/gradle
    [[ -x $GRADLE ]] && return
    if has gradle && is_recent_gradle gradle; then
        GRADLE=gradle
        return
    fi
    echo "dev: installing Gradle $GRADLE_VERSION in $home" >&2
    mkdir -p "$TOOLS"
    install_from_conda_forge "$home" "gradle=$GRADLE_VERSION" || install_gradle_from_its_distribution ||
        die "could not download Gradle. Install Gradle $GRADLE_VERSION or later and put it on PATH."
}

# Sets PTXAS.
find_ptxas() {
    PTXAS=$TOOLS/ptxas/nvidia/cuda_nvcc/bin/ptxas
    [[ -x $PTXAS ]] && return
    if has ptxas && [[ $(ptxas --help) == *sm_70* && $(ptxas --help) == *sm_120* ]]; then
        PTXAS=ptxas
        return
    fi
    echo "dev: installing ptxas in $TOOLS/ptxas" >&2
    install_from_pypi "$TOOLS/ptxas" "$PTXAS_PACKAGE" ||
        die "could not install ptxas. Install Python 3 with pip, or put the ptxas of CUDA 12.8 or 12.9 on PATH."
}

# Sets ZIG, whose linker has the symbols of every glibc.
find_zig() {
    ZIG=${ZIG:-$TOOLS/zig/ziglang/zig}
    has "$ZIG" && return
    [[ $ZIG == "$TOOLS"/* ]] || die "ZIG names no program: $ZIG"
    echo "dev: installing Zig in $TOOLS/zig" >&2
    install_from_pypi "$TOOLS/zig" "$ZIG_PACKAGE" ||
        die "could not install Zig, which links the native library for glibc 2.28." \
            "Install Python 3 with pip, or set ZIG to the zig program of release ${ZIG_PACKAGE#*==}."
}

# Sets RUFF. One on PATH is not used, since each release formats a little differently.
find_ruff() {
    RUFF=$TOOLS/ruff/bin/ruff
    [[ -x $RUFF ]] && return
    echo "dev: installing Ruff in $TOOLS/ruff" >&2
    install_from_pypi "$TOOLS/ruff" "$RUFF_PACKAGE" || die "could not install Ruff. Install Python 3 with pip."
}

# Sets MAVEN.
find_maven() {
    MAVEN=mvn
    has "$MAVEN" && return
    MAVEN=$TOOLS/maven/bin/mvn
    has "$MAVEN" && return
    echo "dev: installing Maven in $TOOLS/maven" >&2
    install_from_conda_forge "$TOOLS/maven" 'maven=3.*' || die "could not install Maven. Put Maven 3.8 or later on PATH."
}
