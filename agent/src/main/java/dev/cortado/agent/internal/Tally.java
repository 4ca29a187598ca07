package dev.cortado.agent.internal;

import java.util.EnumMap;
import java.util.Map;

/** What has become of one method's calls. */
final class Tally {
    /** The reasons for staying on the CPU, with their words in the report. */
    enum Why {
        INELIGIBLE("not eligible"),
        BRIEF("too brief"),
        PREPARING("not ready"),
        REFUSED("refused"),
        NO_DEVICE("no device"),
        SLOWER("not worth it"),
        TIMED("timed"),
        NO_ROOM("no room"),
        THREW("threw"),
        FAILED("failed");

        private final String words;

        Why(String words) {
            this.words = words;
        }
    }

    /** Only the latest detail of each kind is kept, and it is put into words only for the report. */
    private final Map<Why, Object> reasons = new EnumMap<>(Why.class);

    private long offloaded;
    private boolean isCalled;

    synchronized void called() {
        isCalled = true;
    }

    synchronized void offloaded() {
        offloaded++;
    }

    synchronized void stayed(Why why, Object detail) {
        reasons.put(why, detail);
    }

    @Override
    public synchronized String toString() {
        StringBuilder text = new StringBuilder();
        if (offloaded > 0) {
            text.append("offloaded ").append(offloaded).append(offloaded == 1 ? " call\n" : " calls\n");
        } else {
            text.append(isCalled || !reasons.isEmpty() ? "not offloaded\n" : "never called\n");
        }
        reasons.forEach((why, detail) -> text.append("    on the CPU, ").append(why.words).append(": ")
                .append(detail.toString().replace("\n\t", "\n        ")).append('\n'));
        return text.toString();
    }
}
