package dev.cortado.fuzzer;

import java.util.Map;

/** Sketches of nests as people write them, for {@link NestWriter}. Each starts with its name. */
final class TextbookNests {
    private static final String IMPERFECT = """
            atax:
            `for (j) Y[j] = 0;|`
            for (i) {
                T t = 0;
                for (j) t += A[i,j] * X[j];
                `Z[i] = t;|`
                for (j) Y[j] += A[i,j] * t;
            }

            bicg:
            for (i) {
                Z[i] = 0;
                for (j) {
                    Y[j] += W[i] * A[i,j];
                    Z[i] += A[i,j] * X[j];
                }
            }

            syrk:
            for (i) {
                for (int p = 0; p <= i; p++) C[i,p] `*= 3|= 0`;
                for (k) for (int p = 0; p <= i; p++) C[i,p] += `2 * |`A[i,k] * A[p,k]`| + B[i,k] * A[p,k]`;
            }

            trmm:
            for (i) for (j) {
                for (int p = `i + 1; p < ni|i + 1; p < ni|~0; p < i~i + 1; p < ni~`; p++) C[i,j] += A[p,i] * C[p,j];
                `C[i,j] *= 2;|`
            }

            symm:
            for (i) for (j) {
                T t = 0;
                for (int p = 0; p < i; p++) {
                    C[p,j] += 2 * B[i,j] * A[i,p];
                    t += B[p,j] * A[i,p];
                }
                C[i,j] = 3 * C[i,j] + B[i,j] * A[i,i] + 2 * t;
            }

            covariance:
            for (i) {
                Y[i] = 0;
                for (k) Y[i] += D[k,i];
                Y[i] = ~Y[i] / nk~Math.max(-1, Math.min(Y[i], 1))~;
            }
            for (k) for (i) D[k,i] -= Y[i];
            for (i) for (int p = i; p < ni; p++) {
                C[i,p] = 0;
                for (k) C[i,p] += D[k,i] * D[k,p];
                C[p,i] = C[i,p];
            }

            column scratch:
            T[] column = `new T[nk]|new T[nk]|new T[nk + 1]`;
            for (j) {
                for (k) column[k] = B[k,j];
                for (i) {
                    T t = 0;
                    for (k) t += A[i,k] * column[k];
                    C[i,j] = t;
                }
            }
            `return column;||`

            first term apart:
            for (i) {
                for (j) C[i,j] = A[i,nk] * B[nk,j];
                for (int k = 1; k < nk; k++) {
                    T scale = A[i,k];
                    for (j) C[i,j] += scale * B[k,j];
                }
            }

            doitgen:
            for (k) for (i) {
                for (j) {
                    S[j] = 0;
                    for (q) S[j] += C[k,i,q] * B[q,j];
                }
                for (j) C[k,i,j] = S[j];
            }

            two layers:
            for (i) {
                T[] hidden = new T[nj];
                for (j) for (k) hidden[j] += A[i,k] * B[k,j];
                `for (j) hidden[j] = Math.max(hidden[j], 0);|`
                for (k) {
                    T t = 0;
                    for (j) t += hidden[j] * W[j,k];
                    C[i,k] = t;
                }
            }

            shared scratch:
            for (i) {
                for (j) S[j] = A[i,j] + 1;
                `for (j) S[j] *= X[j];|if (W[i] > 0) for (j) S[j] = 2;|`
                for (j) C[i,j] = S[nj - 1 - j] - S[`j|nj`];
            }

            loss:
            T loss = 0;
            for (i) {
                T t = 0;
                for (j) t += C[i,j] * X[j];
                loss += `Math.abs(t)|t - W[i]`;
                for (j) C[i,j] -= `t * X[j]|A[i,j]`;
                `for (j) loss += C[i,j] > 0 ? 1 : 0;||`
            }
            return loss;

            gradient:
            for (i) {
                T t = -W[i];
                for (j) t += A[i,j] * X[j];
                `Z[] += t;|`
                for (j) Y[j] += `t|(t > 0 ? 1 : -1)` * A[i,j];
            }

            running index:
            int next = `0|0|1`;
            for (i) for (j) {
                `for (k) |for (k) |for (k) if (k > 0) `TO_ijk[next++] = A[`i,j,k|k,i,j|j,k`] + X[i];
            }
            `return next;|`

            seeded scratch:
            for (i) {
                `S[nj] = W[i];|S[nj] = W[i];|`
                for (int j = 1; j < `nj|nj - 1`; j++) S[j] = A[i,j]` - S[j - 1]| - S[j - 1]|| + S[j + 1]`;
                `S[nj - 1] = 3;|S[nj] = S[nj / 2];|`
                for (j) C[i,j] = S[`j|nj - 1 - j`];
            }

            growing scratch:
            for (i) for (j) {
                for (int p = `0; p <= i|0; p <= i|0; p < i|0; p < ni - i|i; p < ni`; p++) S[j,p] = A[i,p] - B[p,j];
                T t = `0|0|S[j,ni]|S[j,i]`;
                for (int p = `0; p < i|1; p <= i|1; p < i|0; p <= i|0; p < ni - i`; p++) t += S[j,p] * X[p];
                C[i,j] = t;
            }

            growing row:
            for (int i = 0; i < `3 * ni|3 * ni|3 * ni - 1`; i++) {
                int last = i / 3;
                T[] row = new T[`last + 1|last + 1|last + 2|last|ni - last`];
                for (int p = 0; p <= last; p++) for (k) row[p] += A[i / 3,k] * B[p,k];
                T t = `0|row[0]|row[1]`;
                for (int p = 0; p `<=|<` last; p++) t += row[p] * W[p];
                TO_iii[i % 3 * ni + last] = t;
            }

            one array for two:
            int from = `0|0|ni * nj|nk`;
            int to = `ni * nk|ni * nk|0|ni * nk - 1`;
            for (i) for (j) {
                T t = 0;
                for (k) t += TO_ijk[from + i * nk + k] * B[j,k];
                TO_ijk[to + i * nj + j] = `t|Math.max(t, 0)`;
            }

            mirrored:
            for (i) for (int p = `0; p <= i|0; p < i|i; p < ni`; p++) {
                T t = 0;
                for (k) t += A[i,k] * B[p,k];
                C[i,p] = t;
                C[p,i] = `t|-t`;
            }

            two cursors:
            int next = `0|1`;
            int other = `0|1`;
            for (i) for (int p = `0; p < i|i + 1; p < ni`; p++) {
                TO_ii[next++] = `TK_ii[other++] + 1|TO_ii[other++] + 1|TO_ii[other++] = p`;
            }

            packed triangle:
            int next = 0;
            for (i) for (int p = `0; p <= i|i + 1; p < ni`; p++) {
                T t = 0;
                for (k) t += A[i,k] * A[p,k];
                TO_ii[next++] = t;
            }
            return next;
            """;
    private static final String ROWS = """
            softmax:
            for (i) {
                T most = `LEAST|A[i,nj]`;
                for (j) `most = Math.max(most, A[i,j]);|if (A[i,j] > most) most = A[i,j];`
                T sum = 0;
                for (j) {
                    T v = ~100 / (1 + most - A[i,j])~most - A[i,j]~;
                    C[i,j] = v;
                    sum += v;
                }
                for (j) C[i,j] ~/=~-=~ sum;
            }

            normalise:
            for (i) {
                T sum = 0;
                T squares = 0;
                for (j) sum += C[i,j];
                T mean = ~sum / nj~sum > 0 ? 1 : -1~;
                for (j) squares += (C[i,j] - mean) * (C[i,j] - mean);
                `Y[i] = squares;|`
                for (j) `C|D`[i,j] = (C[i,j] - mean) * ~(T) Math.sqrt(squares)~squares~ + X[j];
            }

            passes in any order:
            for (i) {
                T most = LEAST;
                int count = 0;
                for (j) most = Math.max(most, `C|A`[i,j]);
                for (j) {
                    `D[i,j] = C[i,j] - most;|C[i,j] -= most;|if (C[i,j] < most) C[i,j] = X[j];|`
                    count += C[i,j] > -2 ? 1 : 0;
                }
                `I[i] = count;|`
                for (j) `C|D`[i,j] = `C[i,j]|D[i,j]|C[i,j] + A[i,j]` + count;
            }

            extremes of rows:
            for (i) {
                T best = `LEAST|A[i,nj]`;
                int at = 0;
                for (j) {
                    `best = Math.max(best, A[i,j]);|if (A[i,j] > best) { best = A[i,j]; at = j; }`
                }
                Y[i] = best;
                I[i] = at;
            }

            both extremes:
            for (i) {
                T most = A[i,nj];
                T least = `most|most|9`;
                for (j) {
                    T v = A[i,j];
                    if (v > most) most = v;
                    else if (v < least) least = v;
                }
                Y[i] = most;
                Z[i] = least;
            }

            first match:
            for (i) {
                I[i] = -1;
                for (`j|j|int j = nj - 1; j >= 0; j--`) {
                    `if (A[i,j] < X[j] - 3) break;||`
                    if (A[i,j] `> 2|== W[i]|> 99`) {
                        I[i] = j;
                        `break|break|throw new IllegalStateException("found")`;
                    }
                }
            }

            by the first:
            for (i) {
                T first = C[i,`nj|nj - 1`];
                for (j) C[i,j] -= first;
            }

            index of the best:
            for (i) {
                int at = 0;
                for (int j = `0|1`; j < nj; j++) {
                    `if (A[i,j] > A[i,at])|if (A[i,j] <= A[i,at])|if (Math.abs(A[i,j]) > Math.abs(A[i,at]))` at = j;
                }
                I[i] = at;
            }

            triangular totals:
            for (j) for (int q = `j + 1; q < nj|0; q <= j`; q++) for (`i|i|int i = j; i < ni; i++`) {
                `Y[i] += A[j,q,i];|Y[i] = Math.max(Y[i], A[j,q] * B[q,i]);|C[q,i] -= A[j,q] * B[j,i];`
            }

            recurrence:
            for (i) {
                `C[i,nj] = W[i];|`
                for (int j = 1; j < nj; j++) C[i,j] = `~C[i,j - 1] / 2~C[i,j - 1]~ +|1 - C[i,j - 1] +` A[i,j];
                `for (int j = nj - 2; j >= 0; j--) C[i,j] = Math.max(C[i,j + 1] - 1, C[i,j]);|`
            }

            running total:
            for (i) {
                T t = `0|W[i]`;
                for (j) {
                    `D[i,j] = t;||`
                    t = `t + A[i,j]|Math.max(t, A[i,j])|~t / 2~t~ + A[i,j] * X[j]|t > 5 ? 0 : t + A[i,j]`;
                    `C[i,j] = t;|C[i,j] += t * X[j];|if (t > 0) C[i,j] = t;`
                }
                `Y[i] = t;|`
            }

            sweep:
            for (int i = 1; i < ni; i++) for (j) C[i,j] = `C[i - 1,j] + A[i,j]|Math.min(C[i - 1,j], C[i,j])`;

            statistics:
            for (i) {
                T least = 9;
                T sum = 0;
                int at = -1;
                int count = 0;
                for (j) {
                    T v = A[i,j];
                    sum += v;
                    `if (v > 0) count++;|`
                    if (v `<|<=` least) {
                        least = v;
                        at = j;
                    }
                }
                I[i] = at + 1000 * count;
                Y[i] = sum - least;
                `if (at >= 0) TO_ij[i * nj + at] = 1;||`
            }

            nearest:
            for (i) {
                T least = 1000000;
                int at = -1;
                for (j) {
                    T t = 0;
                    for (k) t += `(A[i,k] - B[j,k]) * (A[i,k] - B[j,k])|A[i,k] * B[j,k]`;
                    if (t < least) {
                        least = t;
                        `at|I[i]` = j;
                    }
                }
                `I[i] = at;|Y[i] = least + at;`
            }

            attention:
            for (i) {
                T[] scores = new T[ni];
                T most = LEAST;
                for (`p|int p = 0; p <= i; p++`) {
                    T t = 0;
                    for (k) t += A[i,k] * B[p,k];
                    scores[p] = t;
                    most = Math.max(most, t);
                }
                for (k) {
                    T t = 0;
                    for (p) t += ~(scores[p] - most)~(scores[p] < most ? 1 : 2)~ * W[p,k];
                    C[i,k] = t;
                }
            }

            channels:
            for (k) for (i) for (j) {
                T t = `0|X[k]`;
                for (l) for (int dy = -1; dy <= 1; dy++) for (int dx = -1; dx <= 1; dx++) {
                    if (i + dy < 0 || i + dy >= ni || j + dx < 0 || j + dx >= nj) continue;
                    t += A[l,i + dy,j + dx] * TK_kl9[((k * nl + l) * 3 + dy + 1) * 3 + dx + 1];
                }
                C[k,i,j] = `t|Math.max(t, 0)`;
            }

            window:
            for (i) for (j) {
                T t = 0;
                for (int dy = -1; dy <= 1; dy++) for (int dx = `-1|0`; dx <= 1; dx++) {
                    int row = i + dy;
                    if (row >= 0 && row < ni && j + dx >= 0 && j + dx < nj) t += A[i + dy,j + dx] * (dx + 2);
                }
                C[i,j] = t;
            }

            permuted:
            for (i) for (j) for (k) for (l) {
                `C[l,k,j,i] =|C[k,i,l,j] +=|C[i,l,k,j] =|Y[j] +=|Z[] +=` A[i,j,k,l] + B[`j,l,i,k|l,k,j,i|l,i`];
            }

            triangular map:
            for (k) for (i) for (int p = `0; p <= i|0; p < i|i; p < ni|i + 1; p < ni`; p++) {
                `C[i,p,k]|C[k,p,i]|C[k,i,p]` = A[k,i,p] + `X[p]|A[k,p,i]`;
            }

            transpose:
            for (i) for (j) C[j,i] `=|+=` A[i,j]`| + B[i,j]| * B[j,i]`;
            """;
    private static final String PRODUCTS = """
            complex product:
            for (i) for (j) {
                T real = 0;
                T imaginary = `0|C[i,j]`;
                for (k) {
                    real += A[i,k] * B[k,j] - W[i,k] * X[k,j];
                    imaginary += A[i,k] * X[k,j] + W[i,k] * B[k,j];
                }
                C[i,j] = real;
                D[i,j] = imaginary;
            }

            gram:
            for (k) for (i) for (`p|p|int p = 0; p <= i; p++`) C[i,p] += `|X[k] * `A[k,i] * A[k,p];

            other accumulators:
            for (i) for (j) {
                `double|long|~float~double~|~short~int~|int` t = 0;
                for (k) t += `A[i,k] * B[k,j]|(double) A[i,k] * B[k,j]|A[i,k] > B[k,j] ? 1 : 0`;
                C[i,j] = (T) t;
            }

            bits:
            for (i) {
                int bits = `0|-1|5`;
                boolean any = false;
                for (k) {
                    bits `^=|&=|*=|= 31 * bits +` (int) A[i,k] * 2 + 1;
                    any = any `^|&|!=` A[i,k] > 2;
                }
                I[i] = any ? bits : -bits;
            }

            masked product:
            for (i) for (j) {
                T t = 0;
                for (k) if (`A[i,k] != 0|X[k] > 0|k <= i && k >= j|k < j|(k + i) % 3 != 0`) t += A[i,k] * B[k,j];
                `if (i != j) |if (j <= i) |if (W[i] > 0) |`C[i,j] = t;
            }

            quotients:
            for (i) for (j) {
                T t = ~`0|W[i] / (X[j] + 50)`~0~;
                for (k) t += `~A[i,k] / (B[k,j] + 60)~A[i,k]~|~100 / (A[i,k] + 60)~A[i,k]~ * B[k,j]`;
                `if (t == 7) throw new IllegalStateException("seven");||`
                C[i,j] = t;
            }

            strided:
            for (i) for (int j = 0; j < nj / 2; j++) {
                T t = `0|LEAST`;
                for (k) for (int d = 0; d < `2|3`; d++) {
                    if (2 * j + d < nj) t `+= B[i,k] *|= t > 0 ? t :` A[k,2 * j + d];
                }
                C[i,j] = t;
            }

            product and total:
            T total = `0|LEAST`;
            for (i) for (j) {
                T t = 0;
                for (k) t += A[i,k] * B[k,j];
                `C[i,j] = t;|`
                `total += t;|total = Math.max(total, t);|Y[i] += t;|Y[j] = Math.max(Y[j], t);`
            }
            return total;

            early exit:
            for (i) {
                T t = 0;
                int j = 0;
                for (; j < nj; j++) {
                    if (A[i,j] `> 95|== 3`) `break|continue`;
                    t += A[i,j];
                }
                I[i] = j;
                for (k) C[i,k] = t + B[i,k];
            }

            best of all:
            T best = `LEAST|0`;
            int row = -1;
            int column = -1;
            for (i) for (`j|int j = i + 1; j < nj; j++`) {
                T t = A[i,j];
                `for (k) t += B[i,k] * W[j,k];|`
                if (t `>|>=` best) {
                    best = t;
                    row = i;
                    column = j;
                }
            }
            Z[] = best;
            return row * 100_000L + column;
            """;
    private static final String INDIRECT = """
            sparse product:
            for (i) {
                T t = `0|Y[i]`;
                for (int e = start_i[i]; e < start_i[i + 1]; e++) t `+=|+=|-=` `A[e] * |`X[j_e[e]];
                Y[i] = `t|2 * t + W[i]`;
            }

            sparse rows:
            for (i) {
                T most = LEAST;
                int at = -1;
                for (int e = start_i[i]; e < `start_i[i + 1]|end_i[i]`; e++) {
                    T v = A[e] + `W[i]|X[j_e[e]]|e - start_i[i]`;
                    if (v `>|>=` most) {
                        most = v;
                        `at = e;|at = j_e[e];|`
                    }
                }
                Y[i] = most;
                I[i] = at;
            }

            sparse in memory:
            for (i) for (int e = start_i[i]; e < `start_i[i + 1]|end_i[i]`; e++) {
                `Y[i] += A[e] * X[j_e[e]];|Y[i] = Math.max(Y[i], A[e]);|if (A[e] > 0) I[i]++;`
            }

            sparse scatter:
            T total = 0;
            for (i) for (int e = start_i[i]; e < start_i[i + 1]; e++) {
                `C[e] = A[e] * W[i];|C[e] += W[i] + X[j_e[e]];|Y[j_e[e]] += A[e] * W[i];|I[e] = i;`
                `total += A[e];||`
            }
            return total;

            sparse in place:
            for (i) {
                T t = 1;
                for (int e = start_i[i]; e < start_i[i + 1]; e++) t += C[e];
                for (int e = start_i[i]; e < `start_i[i + 1]|start_i[i + 1]|end_i[i]`; e++) C[e] -= t;
            }

            sparse to dense:
            for (i) {
                `for (j) C[i,j] = 0;|`
                for (int e = start_i[i]; e < start_i[i + 1]; e++) C[i,j_e[e]] = A[e];
            }

            sparse by dense:
            for (i) for (int e = start_i[i]; e < start_i[i + 1]; e++) for (k) C[i,k] += A[e] * B[j_e[e],k];

            gather from the row:
            for (i) {
                for (j) C[i,j] = A[i,j] * 2;
                for (j) D[i,j] = C[i,j_j[j]]`| + C[i,j]`;
            }

            gathered rows:
            for (i) for (k) {
                T t = 0;
                for (j) t += `A[j_i[i],j]|A[j,j_j[j]]|A[i,j_j[j]]` * B[j,k];
                C[i,k] = t;
            }

            time steps:
            for (int step = 0; step < steps; step++) {
                for (int j = 1; j < nj - 1; j++) Z[j] = Y[j - 1] + Y[j + 1] - `Y[j]|step`;
                for (int j = 1; j < nj - 1; j++) Y[j] = Z[`j|j + 1|nj - 1 - j`];
                `Y[nj] = step;||`
            }

            steps on a grid:
            for (int step = 0; step < steps; step++) {
                `for (j) C[ni,j] = step;|`
                for (int i = 1; i < ni; i++) for (j) D[i,j] -= C[i,j] - C[i - 1,j];
                for (i) for (int j = 1; j < nj; j++) C[i,j] = D[i,j - 1] `+ 1|- C[i,j]`;
            }

            steps with a total:
            for (int step = 0; step < steps; step++) {
                T t = 0;
                for (j) `t += Y[j];|t = Math.max(t, Y[j]);`
                for (j) Y[j] = X[j] - ~t / 3~(t > 0 ? 1 : 2)~;
                `Z[] += t;|`
            }
            """;

    /** By name. */
    static final Map<String, String> ALL = NestWriter.byName(IMPERFECT, ROWS, PRODUCTS, INDIRECT);

    private TextbookNests() {}
}
