# Has NVIDIA's assembler judge PTX. Sourced by ./dev, after tools.sh.

# The targets that a module can name, and the cards for which the assembler optimises in the newest ways.
readonly MODULE_TARGETS=(sm_70 sm_75 sm_80 sm_89 sm_90 sm_90a) RECENT_TARGETS=(sm_90 sm_120)
readonly GRID_KERNEL='_grid(_aligned)?[0-9]*-[0-9a-f]+\.ptx$'
readonly SAMPLE_SIZE=${CORTADO_PTXAS_SAMPLE:-200} SAMPLE_SEED=${CORTADO_PTXAS_SEED:-1}
readonly BATCH=build/assembled

modules_under() {
    find "$1" -name '*.ptx' | LC_ALL=C sort
}

# Copies the modules that the input lists to $BATCH. Starting ptxas costs more than most kernels do, and one run takes
# many files, if no two share an entry's name or a source file's number.
prepare_batch() {
    rm -rf "$BATCH"
    mkdir -p "$BATCH"
    awk -v batch="$BATCH" '{
        module = $0; copy = module; sub(/.*\//, batch "/", copy); first = sources
        while ((getline < module) > 0) {
            if ($2 == ".entry") sub(/\(/, "_" NR "(")
            if ($1 == ".file") sources++
            if ($1 == ".file" || $1 == ".loc") $2 += first
            print > copy
        }
        close(module); close(copy)
    }
    END { exit NR == 0 }' || die "no PTX to assemble"
}

# Takes an optimisation level and a target, and assembles the modules that the input lists.
# The optimiser's errors name no file, so a run that fails is repeated one module at a time.
assemble() {
    xargs -d '\n' -r -n 20 -P "$(nproc)" bash -c '
        level=$1 target=$2
        shift 2
        run() { "$0" --opt-level "$level" --gpu-name "$target" --output-file /dev/null "$@"; }
        run "$@" && exit
        for module; do run "$module" 2> /dev/null || echo "ptxas -O$level rejected $module for $target" >&2; done
        exit 1' "$PTXAS" "$1" "$2"
}

# Takes an optimisation level. A module's own target is the oldest that has its instructions.
assemble_for_own_targets() {
    local target status=0
    for target in "${MODULE_TARGETS[@]}"; do
        { grep -rl "^.target $target$" "$BATCH" || true; } | assemble "$1" "$target" || status=1
    done
    ((status == 0)) && echo "ptxas -O$1 assembled $(modules_under "$BATCH" | wc -l) modules for their own targets"
}

assemble_for_recent_targets() {
    local target status=0
    for target in "${RECENT_TARGETS[@]}"; do
        { grep -rL '^.target sm_90a' "$BATCH" || true; } | assemble 3 "$target" || status=1
    done
    # No other card takes these.
    { grep -rl '^.target sm_90a' "$BATCH" || true; } | assemble 3 sm_90a || status=1
    ((status == 0)) && echo "ptxas -O3 assembled $(modules_under "$BATCH" | wc -l) modules for ${RECENT_TARGETS[*]}"
}

# Takes a directory. Level 0 judges the text as strictly as any, several times as fast.
assemble_every_kernel() {
    modules_under "$1" | prepare_batch && assemble_for_own_targets 0
}

# Takes a directory. Valid text can still fail in the optimiser, most often that of a grid.
assemble_grids_and_a_sample() {
    {
        modules_under "$1" | grep -E "$GRID_KERNEL" || die "no grid kernel under $1"
        modules_under "$1" | sed -E "/$GRID_KERNEL/d" |
            awk -v seed="$SAMPLE_SEED" 'BEGIN { srand(seed) } { printf "%.9f\t%s\n", rand(), $0 }' |
            LC_ALL=C sort | awk -F '\t' -v size="$SAMPLE_SIZE" 'NR <= size { print $2 }'
    } | prepare_batch && assemble_for_recent_targets
}

# A snapshot holds one module for each of its kernels.
assemble_snapshots() {
    local modules=build/snapshots snapshot
    rm -rf "$modules"
    mkdir -p "$modules"
    for snapshot in ptx/*.ptx; do
        csplit --quiet --elide-empty-files --prefix "$modules/$(basename "$snapshot" .ptx)-" --suffix-format '%d.ptx' \
            "$snapshot" '/^\.version /' '{*}'
    done
    modules_under "$modules" | prepare_batch && assemble_for_own_targets 3 && assemble_for_recent_targets
}
