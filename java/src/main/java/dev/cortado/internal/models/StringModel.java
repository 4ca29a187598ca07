package dev.cortado.internal.models;

import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Strings as sequences of characters that are read. Nothing here makes a string. */
final class StringModel {
    /** JDK 17 words a bad index differently where every character fits a byte. */
    private static final boolean HAS_TWO_MESSAGES = Runtime.version().feature() == 17;

    private StringModel() {}

    public static int length(String string) {
        return Translation.length(string);
    }

    public static boolean isEmpty(String string) {
        return length(string) == 0;
    }

    public static char charAt(String string, int index) {
        if (HAS_TWO_MESSAGES) {
            boolean isOutside = Integer.compareUnsigned(index, length(string)) >= 0;
            if (Boolean.logicalAnd(isOutside, Translation.isLatin1(string))) {
                throw Translation.thrownBy("java/lang/StringLatin1", "charAt(",
                        new StringIndexOutOfBoundsException("String index out of range: " + index));
            }
        }
        checkIndex("java/lang/String", index, length(string));
        return Translation.charAt(string, index);
    }

    public static int codePointAt(String string, int index) {
        checkIndex("java/lang/String", index, length(string));
        return Character.codePointAt(string, index);
    }

    public static char[] toCharArray(String string) {
        char[] characters = new char[length(string)];
        for (int i = 0; i < characters.length; i++) {
            characters[i] = Translation.charAt(string, i);
        }
        return characters;
    }

    public static void getChars(String string, int from, int until, char[] into, int start) {
        if (from < 0 || from > until || until > length(string) || start < 0 || start > into.length - (until - from)) {
            throw Translation.unsupported("with a range that is out of bounds");
        }
        for (int i = from; i < until; i++) {
            into[start + i - from] = Translation.charAt(string, i);
        }
    }

    public static IntStream chars(String string) {
        return new IntPipeline(Flow.range(0, length(string)).convert(i -> (int) Translation.charAt(string, i)));
    }

    public static int hashCode(String string) {
        return chars(string).reduce(0, (hash, character) -> 31 * hash + character);
    }

    public static boolean equals(String string, @Nullable Object other) {
        return other instanceof String text && length(string) == length(text) && startsWith(string, text, 0);
    }

    public static int compareTo(String a, String b) {
        int shared = Math.min(length(a), length(b));
        for (int i = 0; i < shared; i++) {
            int difference = Translation.charAt(a, i) - Translation.charAt(b, i);
            if (difference != 0) {
                return difference;
            }
        }
        return length(a) - length(b);
    }

    public static int compareTo(String a, Object b) {
        return compareTo(a, (String) b);
    }

    public static boolean startsWith(String string, String prefix) {
        return startsWith(string, prefix, 0);
    }

    public static boolean endsWith(String string, String suffix) {
        return startsWith(string, suffix, length(string) - length(suffix));
    }

    public static boolean startsWith(String string, String prefix, int from) {
        if (from < 0 || from > length(string) - length(prefix)) {
            return false;
        }
        for (int i = 0; i < length(prefix); i++) {
            if (Translation.charAt(string, from + i) != Translation.charAt(prefix, i)) {
                return false;
            }
        }
        return true;
    }

    public static boolean contains(String string, CharSequence part) {
        return indexOf(string, (String) part, 0) >= 0;
    }

    public static int indexOf(String string, String part) {
        return indexOf(string, part, 0);
    }

    public static int indexOf(String string, String part, int from) {
        int last = length(string) - length(part);
        for (int i = Math.min(Math.max(from, 0), length(string)); i <= last; i++) {
            if (startsWith(string, part, i)) {
                return i;
            }
        }
        return -1;
    }

    public static int indexOf(String string, int character) {
        return indexOf(string, character, 0);
    }

    public static int indexOf(String string, int character, int from) {
        requireOneUnit(character);
        for (int i = Math.max(from, 0); i < length(string); i++) {
            if (Translation.charAt(string, i) == character) {
                return i;
            }
        }
        return -1;
    }

    public static int lastIndexOf(String string, int character) {
        requireOneUnit(character);
        for (int i = length(string) - 1; i >= 0; i--) {
            if (Translation.charAt(string, i) == character) {
                return i;
            }
        }
        return -1;
    }

    private static void requireOneUnit(int character) {
        if (character > Character.MAX_VALUE) {
            throw Translation.unsupported("for a supplementary character");
        }
    }

    private static native void checkIndex(String owner, int index, int length);
}
