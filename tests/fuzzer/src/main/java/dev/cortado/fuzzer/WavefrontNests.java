package dev.cortado.fuzzer;

/** Sketches of tables whose points need earlier points, and of their near misses. */
final class WavefrontNests {
    static final String SKETCHES = """
            seidel:
            T change = 0;
            `|for (int step = 0; step < steps; step++) `{
                for (`int i = 1; i < ni - 1; i++|int i = ni - 2; i > 0; i--`) {
                    for (int j = `2; j < nj - 2; j++|nj - 3; j > 1; j--|1; j < nj; j += 2`) {
                        T t = C[i - 1,j + `0|1|2|-1|-2`] + C[i,j - `1|2`];
                        t `+=|-=` C[i + `-1|0|1`,j + `-2|-1|0|1|2`]`| + C[i + 1,j]| + C[i,j + 1]| + A[i,j]`;
                        `|t += C[i - 1,nj - 1 - j];|t += C[i - 1,j_j[j]];|t -= C[i,nj];|t -= C[ni,j];`
                        `change += Math.abs(t - C[i,j]);||change = Math.max(change, t);|t += change++;`
                        `|if (t > 0) `C[i,j`| + 1`] = t / `3|4`;
                    }
                }
            }
            return change;

            edit distance:
            T best = 0;
            int at = -1;
            `for (j) C[ni,j] = j;|`
            for (int i = 1; i < ni; i++) {
                `C[i,nj] = i;|C[i,nj] = C[i - 1,nj] + 1;|C[i,nj] = C[i - 1,nj - 1];|`
                for (int j = `1; j < nj|Math.max(1, i - 5); j < Math.min(nj, i + 5)|1; j < j_i[i]`; j++) {
                    T t = C[i - 1,j - 1] + (W[i] `==|>` X[j] ? 2 : -1);
                    C[i,j] = t = Math.`min|max`(t, Math.`min|max`(C[i - 1,j], C[i,j - 1]) `+|-` 1);
                    `if (t > best) { best = t; at = i * nj + j; }||if (t >= best) best = t;|if (t > 0) at++;`
                    `|if (t > 120) break;|if (t == 9) throw new IllegalStateException("nine");`
                }
                `|Y[i] = C[i,nj - 1];|Y[i] = best;`
            }
            Z[] = best;
            return at;

            two rows:
            T[] previous = `new T[nj]|TP_j`;
            T[] current = `new T[nj]|TQ_j|previous`;
            for (j) previous[j] = j;
            for (int i = `0|1`; i < ni; i`++| += 2`) {
                `current[0] = i;|current[0] = previous[0] + 1;|`
                for (int j = 1; j < nj`| - 1`; j++) {
                    T t = previous[j - 1] + (W[i] > X[j] ? 0 : 1)`| + current[j]| + previous[nj - 1]`;
                    current[j] = Math.min(t, Math.min(previous[j], current[j - 1]) + 1);
                }
                `|if (W[i] > 0) `{ T[] spare = previous; previous = current; current = spare; }
            }
            return `previous|current`;

            one row:
            for (i) {
                T diagonal = `Y[nj]|0`;
                `Y[nj] = i;|`
                for (int j = 1; j < nj; j++) {
                    T above = Y[j];
                    Y[j] = W[i] > X[j] ? diagonal + 1 : Math.max(above, Y[`j - 1|j / 2|(j + 1) % nj`]);
                    diagonal = `above|Y[j]`;
                }
            }

            summed area:
            for (int i = 1; i < ni; i++) {
                T run = 0;
                for (`int j = 1; j < nj; j++|int j = nj - 1; j > 0; j--`) {
                    run += A[i,j];
                    C[i,j] = C[i - 1,j] + `run|A[i,j] + C[i,j - 1] - C[i - 1,j - 1]|C[i,j] + C[i,j - 1]`;
                    `|D[i,j] = D[i,j - 1] + C[i - 1,j];|C[i - 1,j] = 0;|C[i - 1,j - 1] += 1;`
                }
            }

            intervals:
            for (int i = ni - 2; i >= 0; i--) for (int p = i + 1; p < ni; p++) {
                C[i,p] = C[i + 1,p - 1] + (W[i] > W[p] ? 1 : 0);
                `C[i,p] = Math.max(C[i,p], Math.max(C[i + 1,p], C[i,p - 1]));|`
                for (int m = `i; m < p; m++|i + 1; m < p; m++|p - 1; m >= i; m--|0; m < p; m++|i; m < ni - 1; m++`) {
                    `C[i,p] = Math.max(C[i,p], C[i,m] + C[m + 1,p]);|C[i,p] += (C[i,m] - C[m + 1,p]) / 8;`
                }
                `|C[p,i] = C[i,p];`
            }

            knapsack:
            for (i) {
                int weight = `j_i[i]|j_i[i] / 4 + 1|j_i[i] % 3|I[i] % 3`;
                for (int j = `nj - 1; j >= weight; j--|weight; j < nj; j++`) {
                    `Y[j] = Math.max(Y[j], Y[j - weight] + W[i]);|Y[j] += Y[j - weight];|Y[j - weight] -= Y[j];`
                    `|C[i,j] = Y[j];|C[i,j] = Y[j - weight];`
                }
            }

            all shortest paths:
            `for (i) for (p) C[i,p] = i == p ? 0 : Math.abs(C[i,p]);|`
            for (`m|int m = ni - 1; m >= 0; m--`) for (i) {
                T first = C[i,m];
                for (`p|int p = ni - 1; p >= 0; p--|int p = 0; p <= i; p++`) {
                    T t = `C[i,m]|first|C[m,i]` + `C[m,p]|C[p,m]|C[m / 2,p]`;
                    `C[i,p] = Math.min(C[i,p], t);|if (t < C[i,p]) { C[i,p] = t; I[i,p] = I[i,m]; }|C[i,p] += t / 4;`
                }
            }

            around one element:
            int pivot = `steps|ni / 2|j_i[0]|ni - 1`;
            `for (int step = 0; step < steps; step++) |`for (`i|int i = ni - 1; i >= 0; i--`) {
                C[i] `-=|= A[i] +` C[pivot]`| + C[ni]`;
            }
            """;

    private WavefrontNests() {}
}
