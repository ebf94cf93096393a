package lagmap.instrument;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Outputs are written under temporary names beside their places, and renamed only once all are
 * complete. A run that fails or is interrupted before that leaves everything as it was.
 */
final class Staging implements AutoCloseable {
    private final Map<Path, Path> places = new LinkedHashMap<>();
    /** Files and directories, the newest first. */
    private final Deque<Path> created = new ArrayDeque<>();
    private final long pid = ProcessHandle.current().pid();
    private boolean isClosed;

    Staging() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    synchronized OutputStream open(Path place) throws IOException {
        Path absolute = place.toAbsolutePath();
        if (Files.exists(absolute) && !Files.isRegularFile(absolute)) {
            throw new FileSystemException(null, null, "it exists and is not a regular file");
        }
        makeDirectory(absolute.getParent());
        Path temporary = absolute.resolveSibling(".lagmap-" + pid + "-" + places.size());
        created.push(temporary);
        places.put(temporary, absolute);
        Files.deleteIfExists(temporary); // a link there must not be followed
        return new BufferedOutputStream(
                Files.newOutputStream(temporary, StandardOpenOption.CREATE_NEW), 1 << 16);
    }

    synchronized void makeDirectory(Path absolute) throws IOException {
        if (isClosed) {
            throw new IOException("interrupted");
        }
        if (!Files.isDirectory(absolute)) {
            makeDirectory(absolute.getParent());
            created.push(Files.createDirectory(absolute));
        }
    }

    synchronized void commit() throws Failure {
        for (Map.Entry<Path, Path> file : places.entrySet()) {
            try {
                Files.move(file.getKey(), file.getValue(), StandardCopyOption.ATOMIC_MOVE);
            } catch (IOException cause) {
                throw Failure.output(file.getValue(), cause);
            }
        }
        created.clear();
    }

    @Override
    public synchronized void close() {
        isClosed = true;
        while (!created.isEmpty()) {
            created.pop().toFile().delete();
        }
    }
}
