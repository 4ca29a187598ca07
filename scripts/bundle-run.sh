#!/usr/bin/env bash
# The entry point of the bundle: runs its parts with its own Java runtime.
set -uo pipefail
home=$(cd "$(dirname "$0")" && pwd)

usage() {
    cat <<'END'
usage: run [--sanitize[=TOOL]] [-Dname=value | -Xoption]... PART
  test [REGEX...]  the JUnit classes whose full names contain a match, or all of them
  conformance      the conformance cases alone
  report           what is installed, and the self-test
  demo [FILE]      render a Mandelbrot PNG
  bench [NAME...]  the named benchmarks, or all of them; --list names them, --prepare only builds the references
  java ARG...      any main class, with the bundle and $CLASSPATH on the class path
  all              report, test, demo and bench
Tests fail without a GPU unless -Dcortado.device=simulator is given. --sanitize runs under compute-sanitizer.
END
}

wrapper=()
options=(-Xmx16g -Dfile.encoding=UTF-8 -XX:-OmitStackTraceInFastThrow --enable-native-access=ALL-UNNAMED)
require_gpu=true
while [[ ${1:-} == -[DX]* || ${1:-} == --sanitize* ]]; do
    case $1 in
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

run_tests() {
    local selection=() jar pattern
    for jar in "$home"/lib/*-tests.jar; do selection+=(--scan-class-path "$jar"); done
    for pattern in "${@:-}"; do selection+=(--include-classname ".*($pattern).*"); done
    run_java -ea -Dcortado.test.requireGpu=$require_gpu org.junit.platform.console.ConsoleLauncher execute \
        --disable-banner --disable-ansi-colors --details=summary --fail-if-no-tests "${selection[@]}" |
        grep --line-buffered -vE '^ +(org\.junit\.|java\.base/|MethodSource |\[\.\.\.\])|^\[ .* containers [sf][^a]'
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
