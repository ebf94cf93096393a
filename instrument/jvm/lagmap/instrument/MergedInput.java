package lagmap.instrument;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;

/** Inputs that become one jar, as Android's build wants. As on a class path, the first wins. */
final class MergedInput extends Input {
    private static final Pattern IN_EVERY_JAR =
            Pattern.compile(".*/|META-INF/MANIFEST\\.MF|(.*/)?module-info\\.class");

    private final Map<String, Input> owners = new LinkedHashMap<>();

    MergedInput(List<Path> paths) throws Failure {
        super(paths.get(0));
        List<String> shadowed = new ArrayList<>();
        for (Path each : paths) {
            Input input = Input.open(each);
            for (String name : input.names()) {
                if (owners.putIfAbsent(name, input) != null
                        && !IN_EVERY_JAR.matcher(name).matches()) {
                    shadowed.add(input.describe(name));
                }
            }
        }
        if (!shadowed.isEmpty()) {
            Console.warn("files left out because an earlier input has the same name: "
                    + shadowed.size() + ", such as " + shadowed.get(0));
        }
    }

    @Override
    List<String> names() {
        return List.copyOf(owners.keySet());
    }

    @Override
    InputStream open(String name) throws IOException {
        return owners.get(name).open(name);
    }

    @Override
    ZipEntry entry(String name) {
        return owners.get(name).entry(name);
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
