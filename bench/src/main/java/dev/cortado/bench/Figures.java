package dev.cortado.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;

/** Numbers as the tables and charts show them. What was not measured is NaN, and shows as a dash. */
final class Figures {
    private Figures() {}

    static String milliseconds(double seconds) {
        return significant(seconds * 1e3, 3);
    }

    static String ratio(double ratio) {
        return Double.isNaN(ratio) ? "-" : String.format(Locale.ROOT, "%.2f", ratio);
    }

    /** A ratio that keeps two digits however small it is. */
    static String speed(double ratio) {
        return ratio < 0.1 ? significant(ratio, 2) : ratio(ratio);
    }

    private static String significant(double number, int digits) {
        return Double.isNaN(number) ? "-" : new BigDecimal(number, new MathContext(digits)).toPlainString();
    }
}
