package dev.cortado.bench;

import java.util.Locale;

/** One figure beside its reference from the same run. A reference that could not be measured is NaN. */
record Row(String name, String unit, double value, String reference, double referenceValue) {
    private static final String LAYOUT = "%-44s %10s %10s %-5s %6s  %s";
    static final String HEADING = String.format(LAYOUT, "", "Cortado", "reference", "unit", "ratio", "reference is");

    @Override
    public String toString() {
        return String.format(
                LAYOUT, name, format(value), format(referenceValue), unit, format(value / referenceValue), reference);
    }

    private static String format(double number) {
        return Double.isNaN(number) ? "-" : String.format(Locale.ROOT, number >= 100 ? "%.0f" : "%.2f", number);
    }
}
