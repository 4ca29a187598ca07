package dev.cortado.fuzzer;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A piece of Java source: text in which each {@code #} stands for a child. Whatever keeps a program finite, or its
 * float sums exact, is in the text, where shrinking cannot take it apart.
 */
record Node(Kind kind, String text, List<Node> children) {
    static Node of(Kind kind, String text, Node... children) {
        return new Node(kind, text, List.of(children));
    }

    static Node statement(String text, Node... children) {
        return of(Kind.STATEMENT, text + "\n", children);
    }

    static Node block(List<Node> statements) {
        return new Node(Kind.BLOCK, "#".repeat(statements.size()), statements);
    }

    String source() {
        StringBuilder source = new StringBuilder();
        String[] pieces = text.split("#", -1);
        for (int i = 0; i < children.size(); i++) {
            source.append(pieces[i]).append(children.get(i).source());
        }
        return source.append(pieces[children.size()]).toString();
    }

    /** Every tree that is one step simpler, the boldest steps first. Some will not compile. */
    Stream<Node> simplifications() {
        List<Node> steps = new ArrayList<>();
        for (int i = 0; i < children.size(); i++) {
            Node child = children.get(i);
            if (kind == Kind.BLOCK) {
                List<Node> others = new ArrayList<>(children);
                others.remove(i);
                steps.add(block(others));
            } else if (child.kind == kind || (kind == Kind.STATEMENT && child.kind == Kind.BLOCK)) {
                steps.add(child);
            }
        }
        if (!children.isEmpty()) {
            kind.literals.stream().limit(2).forEach(literal -> steps.add(of(kind, literal)));
        }
        Stream<Node> deeper = Stream.iterate(0, i -> i < children.size(), i -> i + 1)
                .flatMap(i -> children.get(i).simplifications().map(child -> with(i, child)));
        return Stream.concat(steps.stream(), deeper);
    }

    private Node with(int position, Node child) {
        List<Node> changed = new ArrayList<>(children);
        changed.set(position, child);
        return new Node(kind, text, changed);
    }
}
