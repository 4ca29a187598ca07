package dev.cortado.fuzzer;

/** Sketches of loops that carry running values or a cursor, and of their near misses. */
final class ScanNests {
    static final String SKETCHES = """
            running sum:
            T sum = `0|X[ni]|-1`;
            for (`i|int i = ni - 1; i >= 0; i--|int i = 1; i < ni; i += 3`) {
                `|D[i] = sum;`
                `|if (A[i] > 0) |~if (sum < 50) ~~`sum `+=|-=|~= -sum +~+=~|~= 2 * sum -~-=~` A[i]`| * B[i]`;
                `C[i] = sum;|C[ni - 1 - i] += sum;|C[i / 2] = sum;|if (sum > 0) C[i] = sum;`
                `|if (sum > 150) break;|if (sum > 250) throw new IllegalStateException("full");`
            }
            `return sum;|`

            two running totals:
            float sum = `0|-0f|1`;
            double squares = 0;
            for (`i|int i = ni - 1; i >= 0; i--`) {
                `|if (j_i[i] == 0) sum = 0;|if (squares > 99) sum = 0;`
                sum += A[i] / 3f;
                `|if (A[i] > 0) `squares += `A[i] / 7.0 * A[i]|sum`;
                fO_i[i] = sum;
                dO_i[i] = squares;
            }
            `return sum + squares;|`

            running extreme:
            T best = `A[ni]|LEAST|0`;
            int at = -1;
            for (`i|int i = ni - 1; i > 0; i--`) {
                T v = A[i];
                `|if (v == v) |if (j_i[i] == 0) best = v; else |if (j_i[i] == 0) best--; else `{
                    `best = Math.max(best, v);|best = Math.min(v, best);|best = best > v ? best : v;|`
                    `|if (v >= best) { best = v; at = i; }|best = v <= best ? v : best;|if (v > best) best = -v;`
                }
                C[i] = best;
                `I[i] = at;|`
            }

            running bits:
            `int|long|byte|short|char` bits = `0|1|77`;
            for (i) {
                `|if (j_i[i] == 1) bits = 5;|if (bits == 3) bits = 5;`
                bits `^=|&=|OR=|+=|*=` `I[i]|I[i] OR 1|1 << I[i]|lA_i[i]`;
                `|bits ^= j_i[i];|bits &= -2 - j_i[i];|bits <<= 1;|bits >>>= 1;|bits ^= bits >> 3;`
                `lO_i[i] = bits;|bO_i[i] = (byte) bits;|`
            }
            return (long) bits;

            segmented sum:
            T sum = `0|1`;
            for (`i|int i = ni - 1; i >= 0; i--`) {
                boolean head = `j_i[i] == 0|i % 37 == 0|i > 0 && j_i[i] != j_i[i - 1]|A[i] < -2|sum > 20`;
                `|if (head) D[i] = sum;`
                `if (head) sum = 0; sum += A[i];|sum = head ? B[i] : sum + A[i];|sum += A[i]; if (head) sum = ~-sum~0~;`
                C[i] = sum;
            }
            `return sum;|`

            generator:
            `long|int` seed = `42|ni|I[ni]`;
            int hits = 0;
            for (i) {
                seed `*= 1664525|*= 0x5DEECE66DL|*= j_i[i]|<<= 5|*= -1|*= seed`;
                seed `+= 11|+= 1013904223|+= I[i]|-= i|^= I[i]`;
                `|seed &= (1L << 48) - 1;|seed &= 0x7fffffff;|seed &= 0xfff7;|seed %= 1000003;|seed = (short) seed;`
                `if ((seed & 48) == 0) hits++;|iH_8[(int) seed >>> 29]++;|if (seed % 3 == 0) TO_i[hits++] = i;|`
                `C[i] = (T) (seed >>> 16) + hits;|C[i] = (T) seed;|`
            }
            return (long) seed + hits;

            modular sum:
            `long|int` sum = `0|5|-3|2000`;
            int mod = `1_000_000_007|1009|97|nj|nj - 3|Integer.MAX_VALUE`;
            for (i) {
                int term = `j_i[i]|I[i] & 63|I[i] >>> 1|I[i]`;
                `|if (A[i] > 0) `{
                    sum `+= term|-= term|= sum * 131 + term|= sum * term + 1`;
                    `sum %= mod|sum = Math.floorMod(sum, mod)|if (sum >= mod) sum -= mod`;
                }
                `lO_i[i] = sum;|`
            }
            return (long) sum;

            sum in memory:
            int back = `1|2|0|steps`;
            for (int i = `back|back + 2|0`; i < ni; i`++| += 2`) {
                `|if (A[i] > 0) `C[i] `+=|= A[i] +|-=|= 3 *` C[i - back]`| + A[i]| - C[i - 2 * back]`;
                `|D[i] = C[i - 1];|C[i - 1] = 0;|C[ni] += 1;`
            }

            sum in memory backwards:
            for (int i = ni - `2|3|1`; i >= 0; i--) {
                `C[i] += C[i + 1];|C[i] = Math.max(C[i + 1], A[i]);|bO_i[i] ^= bO_i[i + 1];|sO_i[i] += sO_i[i + 1];`
                `|D[i] = D[i + 1] + C[i];|D[i] = C[i + 1];`
            }

            several variables:
            `int|long|T` x = 1, y = `0|2`;
            int length = 0, longest = 0, previous = -1;
            boolean quoted = false;
            for (i) {
                int v = `I[i] & 3|j_i[i]`;
                `x += v; y += x;|y += x; x += v;|x += y; y = x - y;|x += v; y *= x;|x += y * y; y += x;|x -= y; y += v;`
                `if (v == 2) quoted = !quoted;|quoted = v == 1 OR quoted & v != 0;|`
                `length = v == previous ? length + 1 : 1;|length = Math.max(length + v - 2, 0);|if (!quoted) length++;`
                `longest = Math.max(longest, length);|if (length > longest) longest = i;|`
                `previous = v;|if (quoted) previous = v;|previous = length;`
                lO_i[i] = (long) `y|x|(x + y)` + (quoted ? length : longest);
            }
            return longest;

            filter:
            int count = `0|1|steps`;
            for (`i|int i = ni - 1; i >= 0; i--|int i = 0; i < ni; i += 2`) {
                `|TO_i[count] = i;|I[i] = count;`
                if (`A[i] > 0|j_i[i] != 1|A[i] > 0 && count < 9|count == 0 OR A[i] != TO_i[count / 2]`) {
                    `TO_i[count++] = A[i];|TO_i[++count] = i;|TO_i[count++] += A[i];`
                    `|iO_i[count - 1] = i;|TO_i[count] = 7;|TO_i[count - 1] *= 2;|if (A[i] > 2) count--;`
                }
            }
            `return count;|`

            several cursors:
            int low = 0;
            int high = `2 * ni|ni|ni / 2`;
            for (i) {
                if (A[i] > `0|2`) {
                    TO_i2[low`++|| + 1`] = A[i];
                    `TO_i2[low++] = i;|TO_i2[low] = i; low += 2;|if (B[i] > 0) TO_i2[low++] = B[i];|low++;`
                }
                if (A[i] < `0|3`) `TO_i2|TP_i2`[`--high|high-- - 1|high -= 2`] = -i;
            }
            return 100_000L * low + high;

            filter in place:
            int count = `0|1|2`;
            for (`i|int i = 1; i < ni; i++|int i = ni - 1; i >= 0; i--`) {
                T v = TO_i[i];
                if (`v > 0|i == 0 OR v != TO_i[i / 2]|i > 0 && v != TO_i[i - 1]|count < 1 OR v != TO_i[0]`) {
                    TO_i[count++] = `v|v + 1|TO_i[ni - 1 - i]`;
                    `|if (v > 2) TO_i[count++] = v;|TO_i[i] = 0;`
                }
            }
            return count;

            filter of rows:
            int count = 0;
            for (i) {
                `I[i] = count;|if (W[i] < 0) continue;|if (W[i] < -2) count = 0;|`
                for (`j|int j = 0; j < j_i[i]; j++|int j = nj - 1; j >= i; j--`) {
                    `if (A[i,j] > 0) |`TO_ij[`count++|count + j`] = A[i,j];
                }
                `|count += j_i[i];|count += nj;|count--;`
            }
            return count;

            sliding window:
            T left = `TO_i[0]|0`, middle = `TO_i[1]|1`;
            for (int i = `2|1`; i < ni; i`++| += 2`) {
                T right = `TO_i|A`[i];
                `TO_i[i]|TO_i[i - 1]|D[i]|TO_i[ni - 1 - i]` = left + 2 * middle - right;
                `left = middle; middle = right;|middle = right; left = middle;`
                `|if (right > 2) left = 0;|middle = TO_i[i];|middle += left;`
            }
            `return left - middle;|`

            feedback:
            T level = 0;
            for (i) {
                level = `level / 2 + A[i]|level * level + A[i]|level > 0 ? A[i] - level : level / 3 + 1`;
                T sum = 0;
                for (j) sum += `X[j] * (level + X[j])|Math.max(X[j], level) * B[i,j]`;
                C[i] = sum;
                `|level += sum;|if (sum > 900) break;`
            }
            `return level;|`

            sum beside a row:
            T sum = 0;
            int count = 0;
            for (i) {
                `sum += W[i];|if (W[i] > 0) count++;|count += j_i[i];|count = 31 * count + i;`
                for (j) C[i,j] `=|+=` A[i,j] * sum + count;
                `|sum += C[i,nj];|sum = Math.max(sum, W[i]);|count++;`
            }
            `return sum + count;|`
            """;

    private ScanNests() {}
}
