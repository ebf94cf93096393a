package lagmap.instrument;

import java.io.IOException;
import java.io.OutputStream;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Writes an input as a jar. Nothing in it depends on the clock, so the output is reproducible. */
final class JarWriter {
    private static final Pattern SIGNATURE =
            Pattern.compile("(?i)META-INF/([^/]*\\.(SF|RSA|DSA|EC)|SIG-[^/]*)");

    private JarWriter() {}

    static void write(Input input, Input.Rewriter rewriter, String comment, OutputStream file)
            throws Failure, IOException {
        ZipOutputStream out = new ZipOutputStream(file);
        out.setComment(comment);
        for (String name : input.names()) {
            if (!SIGNATURE.matcher(name).matches()) {
                put(input, name, rewriter.rewrite(name), out);
            } else if (name.endsWith(".SF")) {
                Console.warn(input.describe(name) + ": this signature was dropped, since the jar "
                        + "changes; sign the output again if it needs one");
            }
        }
        out.finish();
    }

    private static void put(Input input, String name, byte[] rewritten, ZipOutputStream out)
            throws Failure, IOException {
        ZipEntry entry = input.entry(name);
        entry.setCompressedSize(-1);
        if (rewritten == null) {
            out.putNextEntry(entry);
            input.copy(name, out);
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
