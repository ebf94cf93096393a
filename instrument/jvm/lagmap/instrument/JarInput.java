package lagmap.instrument;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** A jar. Its entries keep their order, times and compression. */
final class JarInput extends Input {
    /** Open until the program ends. */
    private final ZipFile zip;
    private final List<String> names;

    JarInput(Path path) throws Failure {
        super(path);
        try {
            if (Files.exists(path) && !Files.isRegularFile(path)) {
                throw new ZipException("not a regular file");
            }
            zip = new ZipFile(path.toFile());
            names = zip.stream().map(ZipEntry::getName).distinct().toList();
        } catch (ZipException | IllegalArgumentException cause) {
            throw Failure.input(path + ": not a jar, or a damaged one (" + cause.getMessage()
                    + "); give a whole jar or a directory of classes");
        } catch (IOException cause) {
            throw Failure.input(path, cause);
        }
        if (names.size() < zip.size()) {
            Console.warn(path + ": of entries with one name, only the one that Java reads counts");
        }
    }

    @Override
    List<String> names() {
        return names;
    }

    /** ZipFile checks nothing, and a fresh checksum over damaged bytes would hide the damage. */
    @Override
    InputStream open(String name) throws IOException {
        ZipEntry entry = zip.getEntry(name);
        return new CheckedInputStream(zip.getInputStream(entry), new CRC32()) {
            private long left = entry.getSize();

            @Override
            public int read(byte[] bytes, int offset, int most) throws IOException {
                int size = super.read(bytes, offset, most);
                left -= Math.max(size, 0);
                if (left < 0
                        || size < 0 && (left > 0 || getChecksum().getValue() != entry.getCrc())) {
                    throw new ZipException("the jar is damaged here: wrong size or checksum");
                }
                return size;
            }
        };
    }

    @Override
    String describe(String name) {
        return path + "!/" + name;
    }

    @Override
    ZipEntry entry(String name) {
        return new ZipEntry(zip.getEntry(name));
    }

    @Override
    void write(Path output, Rewriter rewriter, boolean changes, Staging staging)
            throws Failure, IOException {
        try (OutputStream file = staging.open(output)) {
            if (changes) {
                JarWriter.write(this, rewriter, zip.getComment(), file);
            } else {
                Files.copy(path, file);
            }
        }
    }
}
