# Has NVIDIA's assembler judge PTX. Sourced by ./dev, after tools.sh.

# Assembles every file under a directory, for its own target and for any that follows the directory.
# The first argument is the optimisation level: 0 judges the text as strictly, several times as fast.
assemble() {
    local level=$1 directory=$2 also=${3:-} batch=build/assembled architecture count
    count=$(find "$directory" -name '*.ptx' | wc -l)
    ((count > 0)) || die "no PTX under $directory"
    rm -rf "$batch"
    mkdir -p "$batch"
    # Starting ptxas costs more than most kernels do. One run takes many files, if no two share an entry's name or a
    # source file's number.
    find "$directory" -name '*.ptx' | awk -v batch="$batch" '{
        module = $0; copy = module; sub(/.*\//, batch "/", copy); first = sources
        while ((getline < module) > 0) {
            if ($2 == ".entry") sub(/\(/, "_" NR "(")
            if ($1 == ".file") sources++
            if ($1 == ".file" || $1 == ".loc") $2 += first
            print > copy
        }
        close(module); close(copy)
    }'
    for architecture in sm_70 sm_75 sm_80 sm_89 sm_90; do
        # A module's target is the oldest that has its instructions.
        { grep -rlZ "^.target ${architecture#"$also"}" "$batch" || true; } |
            xargs -0 -r -n 40 -P "$(nproc)" "$PTXAS" --opt-level "$level" --gpu-name "$architecture" --output-file /dev/null ||
            die "ptxas rejected PTX for $architecture"
    done
    echo "ptxas assembled $count files for their own targets${also:+ and $also}"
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
    assemble 3 "$modules" sm_90
}
