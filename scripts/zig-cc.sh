#!/usr/bin/env bash
# Links for $ZIG_TARGET, which names an old glibc. Rust's own fma and fmod stay, where cargo-zigbuild would put Zig's.
exec "$ZIG" cc -target "$ZIG_TARGET" -Wl,-z,defs "$@"
