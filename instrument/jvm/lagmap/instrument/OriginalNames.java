package lagmap.instrument;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names that methods had before R8 or ProGuard shortened them, from its mapping.txt. */
final class OriginalNames {
    private static final Pattern CLASS = Pattern.compile("\uFEFF?(\\S+) -> (\\S+):");
    private static final Pattern METHOD = Pattern.compile("(?<range>\\d+:\\d+:)?(?<result>\\S+) "
            + "(?<name>[^(]+)\\((?<parameters>[^)]*)\\)(?<origin>:[\\d:]+)? -> (?<short>.+)");
    private static final Pattern RESIDUAL =
            Pattern.compile("signature['\"]?\\s*:\\s*['\"](\\([^'\"]+)");
    private static final Pattern CLASS_IN_DESCRIPTOR = Pattern.compile("L([^;]+);");
    private static final Map<String, String> PRIMITIVES =
            Map.of("void", "V", "boolean", "Z", "byte", "B", "char", "C", "short", "S", "int", "I",
                    "long", "J", "float", "F", "double", "D");

    /** @param residual the descriptor in the class file, if the shrinker changed its shape */
    private record Candidate(MethodName original, String residual) {}

    private final Map<String, String> classes = new HashMap<>();
    /** By short class name, a space and short method name. */
    private final Map<String, Collection<Candidate>> methods = new HashMap<>();

    /** With null, every name stays as it is. */
    static OriginalNames read(Path mapping) throws Failure {
        OriginalNames names = new OriginalNames();
        if (mapping == null) {
            return names;
        }
        try (BufferedReader reader = open(mapping)) {
            Parser parser = names.new Parser();
            for (String line; (line = reader.readLine()) != null;) {
                parser.take(line.strip());
            }
            parser.endMethod();
        } catch (IOException cause) {
            throw Failure.input(mapping, cause);
        }
        if (names.classes.isEmpty()) {
            throw Failure.input(mapping + ": no line is like 'com.shop.Cart -> a.b:'; give the "
                    + "mapping.txt that R8 or ProGuard wrote");
        }
        return names;
    }

    private static BufferedReader open(Path mapping) throws IOException {
        InputStream bytes = new BufferedInputStream(Files.newInputStream(mapping));
        bytes.mark(1);
        boolean hasWideMark = bytes.read() >= 0xfe;
        bytes.reset();
        return new BufferedReader(new InputStreamReader(
                bytes, hasWideMark ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8));
    }

    boolean knows(String className) {
        return classes.containsKey(className);
    }

    String restore(String className) {
        return classes.getOrDefault(className, className);
    }

    MethodName restore(MethodName method) {
        if (classes.isEmpty()) {
            return method;
        }
        String descriptor =
                CLASS_IN_DESCRIPTOR.matcher(method.descriptor())
                        .replaceAll(type
                                -> Matcher.quoteReplacement("L" + restore(type.group(1)) + ";"));
        Collection<Candidate> candidates =
                methods.getOrDefault(method.className() + " " + method.name(), List.of());
        for (Candidate candidate : candidates) {
            if (method.descriptor().equals(candidate.residual)) {
                return candidate.original;
            }
        }
        for (Candidate candidate : candidates) {
            if (descriptor.equals(candidate.original.descriptor())) {
                return candidate.original;
            }
        }
        /* Older shrinkers drop unused parameters without saying so. */
        String name = candidates.size() == 1 ? candidates.iterator().next().original.name()
                                             : method.name();
        return new MethodName(restore(method.className()), name, descriptor);
    }

    private static String descriptorOf(String type) {
        if (type.endsWith("[]")) {
            return "[" + descriptorOf(type.substring(0, type.length() - 2));
        }
        return type.isEmpty() ? "" : PRIMITIVES.getOrDefault(type, "L" + type + ";");
    }

    /**
     * Lines that share a range and a short name are a chain of inlined calls, innermost first. Only
     * the last is a method of the class file, so each line waits until the next is known.
     */
    private final class Parser {
        private String className;
        private String shortClassName;
        private Matcher waiting;
        private String residual;

        void take(String line) {
            Matcher match;
            if (line.startsWith("#")) {
                if (waiting != null && (match = RESIDUAL.matcher(line)).find()) {
                    residual = MethodName.spell(match.group(1));
                }
            } else if ((match = CLASS.matcher(line)).matches()) {
                endMethod();
                className = match.group(1);
                shortClassName = match.group(2);
                classes.put(shortClassName, className);
            } else if (className != null && (match = METHOD.matcher(line)).matches()) {
                if (!continuesChain(match)) {
                    endMethod();
                }
                waiting = match;
            }
        }

        private boolean continuesChain(Matcher line) {
            return waiting != null && line.group("range") != null && line.group("origin") != null
                    && line.group("range").equals(waiting.group("range"))
                    && line.group("short").equals(waiting.group("short"));
        }

        void endMethod() {
            if (waiting != null) {
                methods.computeIfAbsent(shortClassName + " " + waiting.group("short"),
                               key -> new LinkedHashSet<>())
                        .add(new Candidate(original(), residual));
            }
            waiting = null;
            residual = null;
        }

        /** A method that moved here from another class is named with that class. */
        private MethodName original() {
            List<String> parameters = new ArrayList<>();
            for (String type : waiting.group("parameters").split(",")) {
                parameters.add(descriptorOf(type.strip()));
            }
            String name = waiting.group("name");
            int dot = name.lastIndexOf('.');
            return MethodName.of(dot < 0 ? className : name.substring(0, dot),
                    name.substring(dot + 1),
                    "(" + String.join("", parameters) + ")"
                            + descriptorOf(waiting.group("result")));
        }
    }
}
