package lagmap.instrument;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;

/** A tree of files. Symbolic links are followed, and written as what they lead to. */
final class DirectoryInput extends Input {
    private static final LocalDateTime FIXED_TIME = LocalDateTime.of(1980, 2, 1, 0, 0);

    private final List<String> names;

    DirectoryInput(Path path) throws Failure {
        super(path);
        try {
            names = list(path, Files::isRegularFile);
        } catch (IOException cause) {
            throw Failure.input(path, cause);
        }
    }

    private static List<String> list(Path root, Predicate<Path> wanted) throws IOException {
        try (Stream<Path> tree = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
            return tree.filter(wanted).map(root::relativize).map(Path::toString).sorted().toList();
        } catch (UncheckedIOException wrapped) {
            throw wrapped.getCause();
        }
    }

    @Override
    List<String> names() {
        return names;
    }

    @Override
    InputStream open(String name) throws IOException {
        return Files.newInputStream(path.resolve(name));
    }

    @Override
    String describe(String name) {
        return path.resolve(name).toString();
    }

    @Override
    ZipEntry entry(String name) {
        ZipEntry entry = new ZipEntry(name);
        entry.setTimeLocal(FIXED_TIME);
        return entry;
    }

    @Override
    void write(Path output, Rewriter rewriter, boolean changes, Staging staging)
            throws Failure, IOException {
        for (String directory : list(path, Files::isDirectory)) {
            staging.makeDirectory(output.resolve(directory).toAbsolutePath());
        }
        warnOfLeftovers(output);
        for (String name : names) {
            Path place = output.resolve(name);
            if (Request.resolve(place).equals(Request.resolve(path.resolve(name)))) {
                throw Failure.usage(place + ": a symbolic link makes this the input "
                        + describe(name) + "; give another place");
            }
            byte[] bytes = rewriter.rewrite(name);
            try (OutputStream out = staging.open(place)) {
                if (bytes == null) {
                    copy(name, out);
                } else {
                    out.write(bytes);
                }
            }
        }
    }

    /** They are not ours to delete, but their ids may now stand for other methods. */
    private void warnOfLeftovers(Path output) throws IOException {
        List<String> leftovers =
                new ArrayList<>(list(output, file -> file.toString().endsWith(".class")));
        leftovers.removeIf(name -> Files.exists(path.resolve(name)));
        if (!leftovers.isEmpty()) {
            Console.warn(output + ": classes that the input does not have were left there: "
                    + leftovers.size() + ", such as " + leftovers.get(0)
                    + "; delete them if they are from an earlier run");
        }
    }
}
