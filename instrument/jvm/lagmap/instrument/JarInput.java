package lagmap.instrument;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** A jar. Its entries keep their order, times and compression, so the output is reproducible. */
final class JarInput extends Input {
    private static final Pattern SIGNATURE =
            Pattern.compile("(?i)META-INF/([^/]*\\.(SF|RSA|DSA|EC)|SIG-[^/]*)");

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
    void write(Path output, Predicate<String> mayChange, Rewriter rewriter, Staging staging)
            throws Failure, IOException {
        try (OutputStream file = staging.open(output)) {
            if (names.stream().noneMatch(mayChange)) {
                Files.copy(path, file);
                return;
            }
            warnOfDropped();
            ZipOutputStream out = new ZipOutputStream(file);
            out.setComment(zip.getComment());
            for (String name : names) {
                if (!SIGNATURE.matcher(name).matches()) {
                    put(name, mayChange.test(name) ? rewriter.rewrite(name) : null, out);
                }
            }
            out.finish();
        }
    }

    private void warnOfDropped() {
        if (names.stream().anyMatch(SIGNATURE.asMatchPredicate())) {
            Console.warn(path + ": its signature was dropped, since the classes change; sign the "
                    + "output again if it needs one");
        }
        if (names.size() < zip.size()) {
            Console.warn(
                    path + ": of entries with one name, only the one that Java reads was kept");
        }
    }

    private void put(String name, byte[] rewritten, ZipOutputStream out)
            throws Failure, IOException {
        ZipEntry entry = new ZipEntry(zip.getEntry(name));
        entry.setCompressedSize(-1);
        if (rewritten == null) {
            out.putNextEntry(entry);
            copy(name, out);
            return;
        }
        CRC32 checksum = new CRC32();
        checksum.update(rewritten);
        entry.setCrc(checksum.getValue());
        entry.setSize(rewritten.length);
        out.putNextEntry(entry);
        out.write(rewritten);
    }
}
