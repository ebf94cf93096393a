package lagmap.instrument;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;

/** A jar or a class directory: files with names, some of which are classes. It is only read. */
abstract class Input {
    private static final int LARGEST_CLASS = 64 << 20;

    /** Gives the new bytes of a file, or null to keep the old. */
    interface Rewriter {
        byte[] rewrite(String name) throws Failure;
    }

    final Path path;

    Input(Path path) {
        this.path = path;
    }

    static Input open(Path path) throws Failure {
        return Files.isDirectory(path) ? new DirectoryInput(path) : new JarInput(path);
    }

    /** In the order in which they are written. */
    abstract List<String> names();

    abstract InputStream open(String name) throws IOException;

    /** For messages. */
    abstract String describe(String name);

    /** A new entry for the file in a jar. */
    abstract ZipEntry entry(String name);

    /** @param changes false if the rewriter is known to keep every file */
    abstract void write(Path output, Rewriter rewriter, boolean changes, Staging staging)
            throws Failure, IOException;

    List<String> classNames() {
        return names().stream().filter(name -> name.endsWith(".class")).toList();
    }

    byte[] readClass(String name) throws Failure, Unrewritable {
        try (InputStream in = open(name)) {
            byte[] bytes = in.readNBytes(LARGEST_CLASS + 1);
            if (bytes.length > LARGEST_CLASS) {
                throw new Unrewritable("it is larger than the limit of 64 MiB for a class");
            }
            return bytes;
        } catch (IOException cause) {
            throw Failure.input(describe(name), cause);
        }
    }

    /** A fault of the input is a Failure, and one of the output an IOException. */
    void copy(String name, OutputStream out) throws Failure, IOException {
        boolean isReading = true;
        try (InputStream in = open(name)) {
            byte[] piece = new byte[1 << 14];
            for (int size; (size = in.read(piece)) >= 0; isReading = true) {
                isReading = false;
                out.write(piece, 0, size);
            }
        } catch (IOException cause) {
            if (isReading) {
                throw Failure.input(describe(name), cause);
            }
            throw cause;
        }
    }
}
