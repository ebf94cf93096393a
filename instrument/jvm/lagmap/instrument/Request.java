package lagmap.instrument;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * What was asked for. Arguments come in pairs: "input" or the name of a flag, then its value.
 *
 * @param outputs where each input goes, in the order given
 * @param mapping R8's mapping.txt, or null
 */
record Request(Map<Path, Path> outputs, Path mapDirectory, Prefixes prefixes, Path mapping,
        Probes probes) {
    static Request parse(String[] arguments) throws Failure {
        Map<String, List<String>> given = new HashMap<>();
        for (int i = 0; i < arguments.length; i += 2) {
            given.computeIfAbsent(arguments[i], name -> new ArrayList<>()).add(arguments[i + 1]);
        }
        List<Path> inputs = given.get("input").stream().map(Path::of).toList();
        String outputName = last(given, "output", null);
        Path output = Path.of(outputName);
        boolean isContainer = inputs.size() > 1
                || Files.isRegularFile(inputs.get(0))
                        && (outputName.endsWith("/") || Files.isDirectory(output));

        Path beside = isContainer ? output : output.resolve("..").normalize();
        String mapping = last(given, "mapping", null);
        Request request = new Request(place(inputs, output, isContainer),
                Path.of(last(given, "map-dir", beside.toString())),
                new Prefixes(given.getOrDefault("include", List.of()),
                        given.getOrDefault("exclude", List.of())),
                mapping == null ? null : Path.of(mapping),
                Probes.valueOf(last(given, "target", "lagmap").toUpperCase(Locale.ROOT)));
        request.protectInputs();
        return request;
    }

    Path methodMap() {
        return mapDirectory.resolve("methodMapping.txt");
    }

    Path ignoredList() {
        return mapDirectory.resolve("ignoreMethodMapping.txt");
    }

    private static String last(Map<String, List<String>> given, String name, String fallback) {
        List<String> values = given.get(name);
        return values == null ? fallback : values.get(values.size() - 1);
    }

    /** Builds are full of inputs called classes.jar or main, so namesakes get a number. */
    private static Map<Path, Path> place(List<Path> inputs, Path output, boolean isContainer) {
        Map<Path, Path> outputs = new LinkedHashMap<>();
        for (Path input : inputs) {
            Path name = input.toAbsolutePath().normalize().getFileName();
            Path place = isContainer ? output.resolve(String.valueOf(name)) : output;
            for (int number = 2; outputs.containsValue(place); number++) {
                place = output.resolve(number + "-" + name);
            }
            outputs.putIfAbsent(input, place);
        }
        return outputs;
    }

    private void protectInputs() throws Failure {
        List<Path> written = new ArrayList<>(outputs.values());
        written.addAll(List.of(methodMap(), ignoredList()));
        List<Path> resolved = written.stream().map(Request::resolve).toList();
        for (Path input : outputs.keySet()) {
            Path read = resolve(input);
            for (int i = 0; i < written.size(); i++) {
                if (resolved.get(i).startsWith(read) || read.startsWith(resolved.get(i))) {
                    throw Failure.usage(written.get(i) + ": this would be written over, inside or "
                            + "around the input " + input + "; give another place");
                }
            }
        }
    }

    /** Follows symbolic links as far as the path exists. */
    static Path resolve(Path path) {
        Path absolute = path.toAbsolutePath();
        try {
            return absolute.toRealPath();
        } catch (IOException missing) {
            return resolve(absolute.getParent()).resolve(absolute.getFileName()).normalize();
        }
    }
}
