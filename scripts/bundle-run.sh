#!/usr/bin/env bash
# The entry point of the bundle: runs its parts with its own Java runtime.
set -uo pipefail
home=$(cd "$(dirname "$0")" && pwd)

usage() {
    cat <<'END'
usage: run [--jobs=N] [--sanitize[=TOOL]] [-Dname=value | -Xoption]... PART
  test [REGEX...]  the JUnit classes whose full names contain a match, or all of them
  conformance      the conformance cases alone
  report           what is installed, and the self-test
  demo [FILE]      render a Mandelbrot PNG
  bench [NAME...]  the named benchmarks, or all of them; --list names them and their options,
                   --prepare only builds the references
  java ARG...      any main class, with the bundle and $CLASSPATH on the class path
  all              report, test, demo and bench
Tests fail without a GPU unless -Dcortado.device=simulator is given. --sanitize runs under compute-sanitizer.
--jobs shares the tests among N JVMs.
END
}

wrapper=()
options=(-Xmx16g -Dfile.encoding=UTF-8 -XX:-OmitStackTraceInFastThrow --enable-native-access=ALL-UNNAMED)
require_gpu=true
jobs=1
while [[ ${1:-} == -[DX]* || ${1:-} == --sanitize* || ${1:-} == --jobs=* ]]; do
    case $1 in
        --jobs=*) jobs=${1#*=} && [[ $jobs =~ ^[1-9][0-9]*$ ]] || { echo "$1 needs a number from 1 up" >&2 && exit 2; } ;;
        --sanitize) set -- --sanitize=memcheck "${@:2}" && continue ;;
        # Tests provoke API errors, such as running out of memory, on purpose.
        --sanitize=*) wrapper=(compute-sanitizer --tool "${1#*=}" --report-api-errors no --error-exitcode 1) ;;
        -Dcortado.device=simulator) options+=("$1") && require_gpu=false ;;
        *) options+=("$1") ;;
    esac
    shift
done

run_java() {
    "${wrapper[@]}" "$home/runtime/bin/java" "${options[@]}" -cp "$home/lib/*${CLASSPATH:+:$CLASSPATH}" "$@"
}

run_junit() {
    local selection=() jar pattern
    ((jobs > 1)) || selection+=(--fail-if-no-tests)
    for jar in "$home"/lib/*-tests.jar; do selection+=(--scan-class-path "$jar"); done
    for pattern in "${@:-}"; do selection+=(--include-classname ".*($pattern).*"); done
    run_java -ea --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED -Dcortado.test.requireGpu=$require_gpu \
        org.junit.platform.console.ConsoleLauncher execute \
        --disable-banner --disable-ansi-colors --details=summary "${selection[@]}" |
        grep --line-buffered -vE '^ +(org\.junit\.|java\.base/|MethodSource |\[\.\.\.\])|^\[ .* containers [sf][^a]'
}

# Prints a share's log in one piece as it ends, so that a run which is cut short still shows the shares that ended.
run_share() {
    local log=$1/$2 options=("${options[@]}" "-Dcortado.test.shard=$2/$jobs") status
    run_junit "${@:3}" > "$log" 2>&1
    status=$?
    echo "== share $2 of $jobs, at $SECONDS s" | flock "$1" cat - "$log"
    return $status
}

run_shares() {
    local logs share pid pids=() status=0
    logs=$(mktemp -d) || return
    run_share "$logs" 0 "$@" || status=1
    for share in $(seq "$jobs"); do
        run_share "$logs" "$share" "$@" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid" || status=1; done
    awk '/^\[ +[0-9]+ tests / { n[$4] += $2 }
         END { printf "In all: %d passed, %d failed, %d skipped\n", n["successful"], n["failed"], n["skipped"] + n["aborted"]
               exit !n["found"] }' "$logs"/* || status=1
    rm -r "$logs"
    return $status
}

run_tests() {
    if ((jobs > 1)); then run_shares "$@"; else run_junit "$@"; fi
}

run_report() {
    local jar=("$home"/lib/cortado-[0-9]*[0-9].jar) flags=()
    ! $require_gpu || flags=(--require-gpu)
    "${wrapper[@]}" "$home/runtime/bin/java" "${options[@]}" -jar "${jar[0]}" "${flags[@]}"
}

run_part() {
    local part=${1:-} status=0
    shift
    case $part in
        test) run_tests "$@" ;;
        conformance) run_tests '\.conformance\.' ;;
        report) run_report ;;
        demo) run_java dev.cortado.examples.Mandelbrot "$@" ;;
        bench) run_java dev.cortado.bench.Main "$@" ;;
        java) run_java "$@" ;;
        all)
            for part in report test demo bench; do run_part "$part" || status=1; done
            return $status
            ;;
        *) usage >&2 && return 2 ;;
    esac
}

run_part "$@"
