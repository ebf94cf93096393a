package lagmap.instrument;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Ends the run. The kind says whose fault it is, and so which exit status follows. */
final class Failure extends Exception {
    private static final long serialVersionUID = 1;

    final String kind;

    private Failure(String kind, String message) {
        super(message);
        this.kind = kind;
    }

    static Failure usage(String message) {
        return new Failure("usage", message);
    }

    static Failure input(String message) {
        return new Failure("input", message);
    }

    static Failure input(Object what, IOException cause) {
        return input(what + ": cannot read: " + describe(cause));
    }

    static Failure output(Path path, IOException cause) {
        return new Failure("output", path + ": cannot write: " + describe(cause));
    }

    /** The message of these exceptions is only a path. */
    private static String describe(IOException cause) {
        if (cause instanceof NoSuchFileException) {
            return "no such file or directory";
        }
        if (cause instanceof AccessDeniedException) {
            return "no permission for " + cause.getMessage();
        }
        if (cause instanceof FileAlreadyExistsException) {
            return cause.getMessage() + " is not a directory";
        }
        if (cause instanceof FileSystemLoopException) {
            return "symbolic links form a loop at " + cause.getMessage();
        }
        return cause.getMessage();
    }
}
