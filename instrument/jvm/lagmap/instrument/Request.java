package lagmap.instrument;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * What was asked for. Arguments come in pairs: "input" or the name of a flag, then its value.
 *
 * @param inputs in the order given, each once
 * @param outputs one for each input, or one jar for all if it merges
 * @param mapping R8's mapping.txt, or null
 */
record Request(List<Path> inputs, List<Path> outputs, boolean merges, Path mapDirectory,
        Prefixes prefixes, Path mapping, Probes probes) {
    static Request parse(String[] arguments) throws Failure {
        Map<String, List<String>> given = new HashMap<>();
        for (int i = 0; i < arguments.length; i += 2) {
            given.computeIfAbsent(arguments[i], name -> new ArrayList<>()).add(arguments[i + 1]);
        }
        List<Path> inputs = given.get("input").stream().map(Path::of).distinct().toList();
        String outputName = last(given, "output", null);
        Path output = Path.of(outputName);
        boolean isOneJar = inputs.size() == 1 && !Files.isDirectory(inputs.get(0));
        boolean namesDirectory = outputName.endsWith("/") || Files.isDirectory(output);
        boolean merges = !isOneJar && !namesDirectory && outputName.endsWith(".jar");
        boolean isContainer = isOneJar ? namesDirectory : !merges && inputs.size() > 1;

        Path beside = isContainer ? output : output.resolve("..").normalize();
        String mapping = last(given, "mapping", null);
        Request request = new Request(inputs, isContainer ? place(inputs, output) : List.of(output),
                merges, Path.of(last(given, "map-dir", beside.toString())),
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
    private static List<Path> place(List<Path> inputs, Path directory) {
        Set<Path> outputs = new LinkedHashSet<>();
        for (Path input : inputs) {
            Path name = input.toAbsolutePath().normalize().getFileName();
            Path place = directory.resolve(String.valueOf(name));
            for (int number = 2; !outputs.add(place); number++) {
                place = directory.resolve(number + "-" + name);
            }
        }
        return List.copyOf(outputs);
    }

    private void protectInputs() throws Failure {
        List<Path> written = new ArrayList<>(outputs);
        written.addAll(List.of(methodMap(), ignoredList()));
        List<Path> resolved = written.stream().map(Request::resolve).toList();
        for (Path input : inputs) {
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
