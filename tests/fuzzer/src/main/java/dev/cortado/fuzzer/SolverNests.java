package dev.cortado.fuzzer;

/** Sketches of factorisations, solves and other sequential loops around parallel ones, with near misses. */
final class SolverNests {
    static final String SKETCHES = """
            pivoted elimination:
            for (m) {
                int best = m;
                for (int i = m + 1; i < ni; i++) if (Math.abs(C[i,m]) `>|>=` Math.abs(C[best,m])) best = i;
                `I[m] = best;|`
                `if (C[best,m] == 0) throw new ArithmeticException("singular");|if (C[best,m] == 0) continue;|`
                for (`p|int p = m; p < ni; p++`) {
                    T spare = C[m,p];
                    C[m,p] = C[best,p];
                    C[best,p] = spare;
                }
                for (int i = `m + 1|m|0`; i < ni; i++) {
                    `|if (i == m) continue;`
                    T factor = C[i,m] `/=|/` C[m,m];
                    for (int p = `m + 1|m`; p < ni; p++) C[i,p] -= `factor|C[i,m]` * C[m,p];
                    `Y[i] -= factor * Y[m];|`
                }
            }

            right looking:
            for (i) C[i,i] = 900 + Math.abs(C[i,i]) * ni;
            for (m) {
                `C[m,m] = (T) Math.sqrt(C[m,m]);|`
                for (int i = `m + 1|m`; i < ni; i++) C[i,m] /= C[m,m];
                for (int p = m + 1; p < ni; p++) for (int i = `p|m + 1|m`; i < ni; i++) {
                    `C[i,p] -= C[i,m] * C[p,m];|C[i,p] -= C[i,m] * C[m,p];|C[p,i] -= C[p,m] * C[i,m];`
                }
            }

            left looking:
            `for (i) C[i,i] = 9000 + Math.abs(C[i,i]) * ni;|for (i) C[i,i] += 9000;`
            for (i) {
                for (int p = 0; p < i; p++) {
                    T t = `C[i,p]|A[i,p]`;
                    for (int m = `0; m < p; m++|p - 1; m >= 0; m--|0; m <= p; m++|0; m < i; m++`) {
                        `t -= C[i,m] * C[p,m];|t -= C[i,m] * C[m,p];|t = t / 2 - C[i,m];`
                    }
                    C[i,p] = t / C[p,p];
                }
                for (int m = 0; m < i; m++) C[i,i] -= C[i,m] * C[i,m];
                `if (C[i,i] <= 0) throw new IllegalArgumentException("not positive definite");|`
                C[i,i] = (T) Math.sqrt(C[i,i]);
            }

            doolittle:
            for (i) C[i,i] += 9000;
            for (i) {
                for (int p = 0; p < i; p++) {
                    for (int m = 0; m `<|<=` p; m++) C[i,p] -= C[i,m] * C[m,p];
                    C[i,p] /= C[p,p];
                }
                for (int p = `i|i + 1|0`; p < ni; p++) {
                    for (int m = 0; m `<|<=` i; m++) C[i,p] -= C[i,m] * C[`m,p|p,m`];
                }
            }

            forward solve:
            for (i) {
                `Y[i] = W[i];|`
                for (int p = `0; p < i; p++|i - 1; p >= 0; p--|0; p <= i; p++|i / 2; p < ni; p++`) {
                    `Y[i] -= A[i,p] * Y[p];|if (W[p] < W[i]) Y[i] = Math.max(Y[i], Y[p] + 1);`
                }
                `Y[i] /= 400 + Math.abs(A[i,i]);|Y[i] /= A[i,i];|Y[i / 2] += 1;|`
            }

            backward solve:
            for (int i = ni - 1; i >= 0; i--) {
                T sum = Y[i];
                for (int p = `i + 1; p < ni; p++|ni - 1; p > i; p--|ni - 1; p >= i; p--`) sum -= A[i,p] * Y[p];
                `Y[i]|Y[ni - 1 - i]` = sum / (400 + Math.abs(A[i,i]));
                `|for (int p = 0; p < i; p++) Y[p] -= A[p,i] * Y[i];`
            }

            orthogonalise:
            for (j) {
                T norm = 1;
                for (i) norm += C[i,j] * C[i,j];
                for (i) C[i,j] /= (T) Math.sqrt(norm);
                for (int q = `j + 1|j|0`; q < nj; q++) {
                    `D[j,q] = 0;|`
                    for (i) D[j,q] += C[i,j] * C[i,q];
                    for (i) C[i,q] -= C[i,j] * D[j,q];
                }
            }

            until converged:
            T[] from = TP_i;
            T[] to = `TQ_i|new T[ni]|from`;
            T change = 1000;
            int rounds = 0;
            while (change > `0|2|40` && rounds++ < 6) {
                `change = 0;|change /= 2;`
                for (int i = 1; i < ni - 1; i++) {
                    to[i] = (`from|to`[i - 1] + from[i] + from[i + 1]) / 3;
                    `change = Math.max(change, Math.abs(to[i] - from[i]));|change += Math.abs(to[i] - from[i]);`
                }
                `{ T[] spare = from; from = to; to = spare; }|for (i) from[i] = to[i];`
                `|if (from[ni / 2] > 50) break;|Z[] += change;|from[0] = rounds;`
            }
            return `rounds|from|change`;

            nearest first:
            boolean[] done = new boolean[ni];
            for (m) {
                int nearest = -1;
                T least = `1000000|50`;
                for (i) if (!done[i] && Y[i] `<|<=` least) { least = Y[i]; nearest = i; }
                `if (nearest < 0) break;|`
                done[nearest] = true;
                for (p) Y[p] = Math.min(Y[p], `least|Y[nearest]` + `A[m,p]|Math.abs(TA_ii[nearest * ni + p])`);
            }

            sequential between:
            for (i) C[i] = A[i] * 2;
            int at = 0;
            for (int i = 1; i < ni; i++) {
                `C[i] = C[i - 1] / 2 + C[i];|C[i] = C[i - 1] * C[i / 2] + 1;|C[at] += i;`
                `at = (j_i[at] + i) % ni;|at = C[at] > 0 ? i : at / 2;|at = j_i[at];`
                `|if (C[i] > 190) break;|if (at == 5) return i;`
            }
            for (i) `D[i] = C[i] + at;|C[i] -= 1;`
            return at;
            """;

    private SolverNests() {}
}
