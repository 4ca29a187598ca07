package dev.cortado.bench;

import java.io.Serializable;

/** A row, or the number of a nest, in one mode. */
record Trial(String name, Mode mode) implements Serializable {
    static Trial parse(String text) {
        String suffix = Mode.FAST.suffix;
        return text.endsWith(suffix)
                ? new Trial(text.substring(0, text.length() - suffix.length()), Mode.FAST)
                : new Trial(text, Mode.EXACT);
    }

    @Override
    public String toString() {
        return name + mode.suffix;
    }
}
