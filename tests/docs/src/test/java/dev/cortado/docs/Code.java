package dev.cortado.docs;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Java as a page writes it, with imports, declarations and statements side by side, sorted into those three. */
record Code(List<Line> imports, List<Line> members, List<Line> statements) {
    private static final Pattern MEMBER = Pattern.compile(
            "(@\\w+|static|public|private|(final )?class|record|enum|interface)\\b.*"
                    + "|(?!(else|new|return|throw) )[\\w<>\\[\\], .?]*[\\w>\\]] \\w+\\([^=]*[{,]");

    static Code of(List<Line> lines) {
        Code code = new Code(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        boolean inMember = false;
        int depth = 0;
        for (Line line : lines) {
            String text = line.code();
            if (depth == 0 && text.startsWith("import ")) {
                code.imports.add(line);
                continue;
            }
            inMember |= depth == 0 && MEMBER.matcher(text).matches();
            (inMember ? code.members : code.statements).add(line);
            depth += text.replaceAll("[^{(]", "").length() - text.replaceAll("[^})]", "").length();
            inMember &= depth > 0 || !(text.endsWith("}") || text.endsWith(";"));
        }
        return code;
    }

    Code plus(Code more) {
        return new Code(
                concat(imports, more.imports), concat(members, more.members), concat(statements, more.statements));
    }

    boolean hasStatements() {
        return statements.stream().anyMatch(line -> !line.code().isEmpty());
    }

    private static List<Line> concat(List<Line> first, List<Line> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
