package lagmap.instrument;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;

/**
 * Inputs that become one jar, as Android's build wants. It behaves as their class path would: of
 * files with one name the first wins, lists of providers add up, and only an input that is
 * multi-release has classes for particular releases.
 */
final class MergedInput extends Input {
    private static final Pattern IN_EVERY_JAR =
            Pattern.compile(".*/|META-INF/MANIFEST\\.MF|(.*/)?module-info\\.class");
    private static final Pattern LIST = Pattern.compile(
            "META-INF/(services/[^/]+|spring/[^/]+\\.imports|spring\\.(handlers|schemas))");
    private static final Pattern VERSIONED = Pattern.compile("META-INF/versions/\\d+/(.*[^/])");

    private final Map<String, Input> owners = new LinkedHashMap<>();
    /** Files that no one input holds as they are written. */
    private final Map<String, ByteArrayOutputStream> composed = new HashMap<>();
    private final List<String> shadowed = new ArrayList<>();

    MergedInput(List<Path> paths) throws Failure {
        super(paths.get(0));
        List<Input> inputs = new ArrayList<>();
        for (Path each : paths) {
            inputs.add(Input.open(each));
        }
        try {
            merge(inputs);
        } catch (IOException cause) {
            throw Failure.input(path, cause);
        }
        if (!shadowed.isEmpty()) {
            Console.warn("files left out because an earlier input has the same name: "
                    + shadowed.size() + ", such as " + shadowed.get(0));
        }
    }

    private void merge(List<Input> inputs) throws Failure, IOException {
        List<Input> multiRelease = new ArrayList<>();
        for (Input input : inputs) {
            if (input.names().contains(JarFile.MANIFEST_NAME)) {
                // JarInputStream looks for it only at the start.
                owners.putIfAbsent(JarFile.MANIFEST_NAME, input);
                if (isMultiRelease(manifestOf(input))) {
                    multiRelease.add(input);
                }
            }
        }
        for (Input input : inputs) {
            for (String name : input.names()) {
                Matcher versioned = VERSIONED.matcher(name);
                if (multiRelease.isEmpty() || !versioned.matches()) {
                    add(input, name);
                } else if (owners.getOrDefault(versioned.group(1), input) != input) {
                    noteShadowed(input, name);
                } else if (multiRelease.contains(input)
                        && (input == inputs.get(0) || !IN_EVERY_JAR.matcher(name).matches())) {
                    add(input, name);
                }
            }
        }
        if (!multiRelease.isEmpty() && multiRelease.get(0) != owners.get(JarFile.MANIFEST_NAME)) {
            Manifest manifest = manifestOf(owners.get(JarFile.MANIFEST_NAME));
            manifest.getMainAttributes().putIfAbsent(Attributes.Name.MANIFEST_VERSION, "1.0");
            manifest.getMainAttributes().put(Attributes.Name.MULTI_RELEASE, "true");
            manifest.write(composed.computeIfAbsent(
                    JarFile.MANIFEST_NAME, key -> new ByteArrayOutputStream()));
        }
    }

    private void add(Input input, String name) throws Failure, IOException {
        Input earlier = owners.putIfAbsent(name, input);
        if (earlier == null) {
            return;
        }
        if (!LIST.matcher(name).matches()) {
            noteShadowed(input, name);
            return;
        }
        ByteArrayOutputStream list =
                composed.computeIfAbsent(name, key -> new ByteArrayOutputStream());
        if (list.size() == 0) {
            earlier.copy(name, list);
        }
        list.write('\n');
        input.copy(name, list);
    }

    private void noteShadowed(Input input, String name) {
        if (!IN_EVERY_JAR.matcher(name).matches()) {
            shadowed.add(input.describe(name));
        }
    }

    private static Manifest manifestOf(Input input) throws Failure {
        try (InputStream in = input.open(JarFile.MANIFEST_NAME)) {
            return new Manifest(in);
        } catch (IOException cause) {
            throw Failure.input(input.describe(JarFile.MANIFEST_NAME), cause);
        }
    }

    private static boolean isMultiRelease(Manifest manifest) {
        return Boolean.parseBoolean(
                manifest.getMainAttributes().getValue(Attributes.Name.MULTI_RELEASE));
    }

    @Override
    List<String> names() {
        return List.copyOf(owners.keySet());
    }

    @Override
    InputStream open(String name) throws IOException {
        return composed.containsKey(name)
                ? new ByteArrayInputStream(composed.get(name).toByteArray())
                : owners.get(name).open(name);
    }

    @Override
    ZipEntry entry(String name) {
        ZipEntry own = owners.get(name).entry(name);
        if (!composed.containsKey(name)) {
            return own;
        }
        ZipEntry entry = new ZipEntry(name);
        entry.setTimeLocal(own.getTimeLocal());
        return entry;
    }

    @Override
    String describe(String name) {
        return owners.get(name).describe(name);
    }

    @Override
    void write(Path output, Rewriter rewriter, boolean changes, Staging staging)
            throws Failure, IOException {
        try (OutputStream file = staging.open(output)) {
            JarWriter.write(this, rewriter, null, file);
        }
    }
}
