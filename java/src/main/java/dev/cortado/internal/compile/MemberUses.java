package dev.cortado.internal.compile;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Reads from a class file which fields and methods each method's code names. It needs no native library. */
final class MemberUses {
    private static final int UTF8 = 1;
    private static final int FIELD = 9;
    private static final int INTERFACE_METHOD = 11;
    private static final int HANDLE = 15;
    private static final int DYNAMIC_CALL = 18;

    private static final int INCREMENT = 0x84;
    private static final int TABLE_SWITCH = 0xAA;
    private static final int LOOKUP_SWITCH = 0xAB;
    private static final int GET_STATIC = 0xB2;
    private static final int INVOKE_DYNAMIC = 0xBA;
    private static final int WIDE = 0xC4;

    /** How many bytes follow each opcode, sixteen opcodes to a group. Switches and {@code wide} have more. */
    private static final String OPERAND_BYTES = "0000000000000000" + "1212211111000000" + "0000000000000000"
            + "0000001111100000" + "0000000000000000" + "0000000000000000" + "0000000000000000" + "0000000000000000"
            + "0000200000000000" + "0000000002222222" + "2222222221000000" + "0022222224421200" + "2200032244";

    private final ByteBuffer in;

    // The constant pool. Only a text, or up to two indices, is kept of each entry.
    private final int[] tags;
    private final String[] texts;
    private final int[] firsts;
    private final int[] seconds;

    /** For each method, by its name and descriptor, the entries of the pool that its instructions name. */
    private final Map<String, List<Integer>> entries = new HashMap<>();

    private final List<List<Integer>> bootstrapArguments = new ArrayList<>();

    /** A field or a method, by the internal name of the class through which code names it. */
    record Member(boolean isField, String owner, String name, String descriptor) {}

    /** Throws a {@link RuntimeException} if the file is malformed. */
    MemberUses(byte[] file) {
        in = ByteBuffer.wrap(file).position(8);
        int size = in.getChar();
        tags = new int[size];
        texts = new String[size];
        firsts = new int[size];
        seconds = new int[size];
        for (int at = 1; at < size; ) {
            at += readConstant(at);
        }
        skip(6);
        skip(2 * in.getChar());
        // The fields come first and then the methods, in the same form.
        for (int list = 0; list < 2; list++) {
            for (int left = in.getChar(); left > 0; left--) {
                skip(2);
                readAttributes(texts[in.getChar()] + texts[in.getChar()]);
            }
        }
        readAttributes("");
    }

    /** Returns the name and descriptor of each method that has code. */
    Set<String> methods() {
        return entries.keySet();
    }

    /** Returns what a method names, with the methods of the lambdas that it makes. */
    List<Member> of(String method) {
        List<Member> members = new ArrayList<>();
        for (int entry : entries.getOrDefault(method, List.of())) {
            for (int part : tags[entry] == DYNAMIC_CALL ? bootstrapArguments.get(firsts[entry]) : List.of(entry)) {
                int at = tags[part] == HANDLE ? seconds[part] : part;
                if (tags[at] >= FIELD && tags[at] <= INTERFACE_METHOD) {
                    String owner = texts[firsts[firsts[at]]];
                    int named = seconds[at];
                    members.add(new Member(tags[at] == FIELD, owner, texts[firsts[named]], texts[seconds[named]]));
                }
            }
        }
        return members;
    }

    /** Returns how many places the entry takes. */
    private int readConstant(int at) {
        tags[at] = in.get();
        switch (tags[at]) {
            case UTF8 -> texts[at] = readText();
            case 5, 6 -> {
                // A long or a double.
                skip(8);
                return 2;
            }
            // A class, a string, a method's type, a module or a package.
            case 7, 8, 16, 19, 20 -> firsts[at] = in.getChar();
            default -> {
                firsts[at] = tags[at] == HANDLE ? in.get() : in.getChar();
                seconds[at] = in.getChar();
            }
        }
        return 1;
    }

    private String readText() {
        int start = in.position();
        skip(in.getChar());
        try {
            return new DataInputStream(new ByteArrayInputStream(in.array(), start, in.position() - start)).readUTF();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void readAttributes(String member) {
        for (int left = in.getChar(); left > 0; left--) {
            String name = texts[in.getChar()];
            int end = in.getInt() + in.position();
            if (name.equals("Code")) {
                entries.put(member, readCode());
            } else if (name.equals("BootstrapMethods")) {
                for (int methods = in.getChar(); methods > 0; methods--) {
                    skip(2);
                    int count = in.getChar();
                    bootstrapArguments.add(IntStream.range(0, count).mapToObj(at -> (int) in.getChar()).toList());
                }
            }
            in.position(end);
        }
    }

    private List<Integer> readCode() {
        skip(4);
        int length = in.getInt();
        int start = in.position();
        List<Integer> named = new ArrayList<>();
        while (in.position() < start + length) {
            int opcode = Byte.toUnsignedInt(in.get());
            if (opcode >= GET_STATIC && opcode <= INVOKE_DYNAMIC) {
                named.add((int) in.getChar(in.position()));
            } else if (opcode == WIDE) {
                skip(Byte.toUnsignedInt(in.get()) == INCREMENT ? 4 : 2);
            } else if (opcode == TABLE_SWITCH || opcode == LOOKUP_SWITCH) {
                // Padding to a multiple of four, and the default target, come before the cases.
                skip(Math.floorMod(start - in.position(), 4) + 4);
                int first = in.getInt();
                skip(opcode == TABLE_SWITCH ? 4 * (in.getInt() - first + 1) : 8 * first);
            }
            skip(OPERAND_BYTES.charAt(opcode) - '0');
        }
        return named;
    }

    private void skip(int bytes) {
        in.position(in.position() + bytes);
    }
}
