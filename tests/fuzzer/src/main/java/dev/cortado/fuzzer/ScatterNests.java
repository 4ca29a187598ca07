package dev.cortado.fuzzer;

/** Sketches of loops whose subscripts or bounds come from data or a permutation, and of their near misses. */
final class ScatterNests {
    static final String SKETCHES = """
            scatter:
            for (`i|int i = ni - 1; i >= 0; i--|int i = steps; i < ni; i += 2`) {
                int key = `j_i[i]|j_i[i] / 2|Math.floorMod(I[i], nj)|i * i % nj`;
                `|if (A[i] > 0) |if (A[i] > TO_j[key]) `TO_j[key] = `A[i]|i|7`;
                `|if (key > 0) TO_j[key - 1] = -i;|bO_j[key] = (byte) i;|C[i] = TO_j[key];|TO_j[key / 2] += 1;`
            }

            scatter across a nest:
            for (`i|int i = ni - 1; i >= 0; i--`) {
                `|TO_j[j_i[i]] = W[i];`
                for (`k|int k = i; k < nk; k++|int k = nk - 1; k >= 0; k -= 2`) {
                    `|if (A[i,k] > 0) ``TO_j[j_ik[i * nk + k]]|C[j_i[i],k]|TO_j[(i + k) % nj]` = A[i,k];
                }
                `|TO_j[j_i[i]] = -i;`
            }

            rotation:
            int by = `1|steps|nj|-steps|ni - 1|Integer.MAX_VALUE - 5`;
            int size = `ni|ni - 1|ni / 2 + 1|nj`;
            for (`i|int i = ni - 1; i >= 0; i--|int i = -2; i < ni - 2; i++`) {
                int to = `i + by|by - i|3 * i + by|2 * i|i * by`;
                TO_i[`to % size|Math.floorMod(to, size)|to & size - 1`] `=|+=` `i|A[i]|TO_i[i]`;
            }

            bit permutation:
            int bits = `31|30|32` - Integer.numberOfLeadingZeros(ni);
            for (int i = 0; i < `ni|(ni & -2)|Integer.highestOneBit(ni)`; i++) {
                int to = `i ^ 1|i ^ steps|i OR 1|i ^ i >> 1|i ^ i & 2|Integer.reverse(i) >>> 32 - bits`;
                `|to = Integer.reverse(to) >>> 32 - bits;|to ^= 2;|to >>= 1;`
                `TO_i[to] = A[i];|TO_i[to] = i;|if (i < to) { T t = TO_i[i]; TO_i[i] = TO_i[to]; TO_i[to] = t; }`
            }

            counting sort:
            int[] next = `new int[nj + 1]|iN_j2`;
            `for (j) next[j] = 0;|`
            for (i) next[j_i[i] + `1|0`]++;
            for (j) next[j + 1] += next[j];
            for (`i|int i = ni - 1; i >= 0; i--`) {
                int key = j_i[i];
                `|if (A[i] > 0) `TO_i[`next[key]++|--next[key + 1]|next[key]++ / 2`] = `i|A[i]`;
                `|I[i] = next[key];|I[i] = next[0];|next[key / 2]--;`
            }
            `return next;|`

            counting sort in two statements:
            for (`i|int i = ni - 1; i >= 0; i--`) {
                `|if (A[i] < 0) continue;|iN_j[j_i[i]] += 2;`
                `lO_i[i] = iN_j[j_i[i]];|TO_i[Math.floorMod(iN_j[j_i[i]], ni)] = A[i];`
                `|lO_i[i] += j_i[i];|j_i[i] /= 2;`
                iN_j[j_i[i]]`++|--`;
            }

            counters by key:
            for (`i|int i = ni - 1; i >= 0; i--`) {
                int key = `j_i[i]|I[i] & 1`;
                `|if (A[i] < 0) continue;|if (iN_j[key] > 50) continue;`
                `lO_i[i] = iN_j[key];|lO_i[i] = bN_j[key]++;|C[i] = TN_j[key] += A[i];`
                iN_j[key]`++|--| += 3| += I[i]| *= 3`;
            }

            first of each:
            `boolean[] seen = new boolean[nj];|boolean[] seen = new boolean[ni];`
            int count = 0;
            for (`i|int i = ni - 1; i >= 0; i--`) {
                int key = j_i[i];
                if (!seen[key]`| && A[i] > 0| OR A[i] > 2`) {
                    `|if (B[i] > 0) `seen[`key|key / 2`] = `true|i > 3`;
                    `TO_j[count++] = A[i];|TO_j[key] = i;|count++;|C[i] = 1;`
                }
                `|if (A[i] == 3) seen[key] = false;`
            }
            return count;

            breadth first:
            int[] level = `new int[ni]|iL_i`;
            for (i) level[i] = i % `7|50` == 0 ? 0 : -1;
            boolean changed = true;
            for (int depth = 0; changed && depth < 4; depth++) {
                changed = false;
                for (i) {
                    if (level[i] `!=|<` depth) continue;
                    for (int e = start_i[i]; e < start_i[i + 1]; e++) {
                        int to = j_e[e] % ni;
                        if (level[to] `< 0|== -1|<= 0|!= depth`) {
                            level[to] = `depth + 1|level[i] + 1|depth|-1|steps`;
                            `iP_i[to] = i;|iP_i[to] = e;|Z[] += 1;|`
                            changed = true;
                        }
                    }
                }
            }
            return level;

            best by index:
            int best = `0|ni - 1|steps`;
            for (`i|int i = 1; i < ni; i++|int i = ni - 1; i >= 0; i--`) {
                T v = TA_i[i];
                `if (v > TA_i[best])|if (v <= TA_i[best])|if (Float.compare((float) v, (float) TA_i[best]) > 0)` {
                    best = `i|i / 2`;
                    `|TA_i[i] -= 1;|C[i] = 1;`
                }
            }
            return best;

            best by comparison:
            T best = `A[ni]|LEAST`;
            int at = 0;
            for (`i|int i = ni - 1; i >= 0; i--`) {
                T v = A[i];
                if (`Double.compare(v, best)|Double.compare(best, v)|Integer.compare((int) v, (int) best)` `>|<|>=` 0) {
                    best = `v|-v`;
                    `at = i;|at++;|`
                }
                `|best = v != v OR v > best ? v : best;|best = best != best ? best : best < v ? best : v;`
            }
            Z[] = best;
            return at;

            bound in an array:
            iN_i[0] = `ni|ni - 1|nj`;
            for (int i = `1|0`; i < iN_i[0]; i++) {
                `iN_i[i] = i;|iO_i[i] = j_i[i];|I[i] += 1;|iN_i[j_i[i]] = 3;|if (A[i] > 2) iN_i[0]--;`
                C[i] = A[i];
            }

            read ahead:
            int ahead = `1|2|steps|steps - 2|nj`;
            for (`int i = 0; i < ni - ahead; i++|int i = ni - 1 - ahead; i >= 0; i--`) {
                `|if (A[i] > 0) `C[i] `=|+=` C[i + ahead]`| + C[i + 1]| - C[ni - 1]| + C[i / 2]`;
            }
            """;

    private ScatterNests() {}
}
