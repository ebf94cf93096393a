package lagmap;

import java.io.File;
import java.nio.charset.StandardCharsets;

/**
 * Records a program's slices and counters from inside it, on Android or on a desktop JVM.
 *
 * <p>Any thread may call any method, and none throws. Without the native library lagmap_jni, all
 * of them do nothing. With LAGMAP_OUTPUT in the environment, recording starts by itself.
 */
public final class Trace {
    private static final String LIBRARY = "lagmap_jni";

    private static String status = "idle";
    /** Null unless the framework's sections are being recorded. */
    private static AndroidFramework diverted;
    /** False too while the library loads, which may run a class loader that has probes. */
    private static final boolean IS_LOADED = load();

    private Trace() {}

    /** The same as {@code start(path, 0)}. */
    public static boolean start(String path) {
        return start(path, 0);
    }

    /**
     * Begins a capture. On Android it takes the framework's sections too; if that part fails, the
     * capture goes on without them, and {@link #status} and System.err name the step.
     *
     * @param path Perfetto's format if it ends in .pftrace, else systrace text. With null, only the
     *     latest events are kept, in memory, for {@link #dump}
     * @param tags Android's atrace tags to enable, or 0 for the usual ones
     * @return false if nothing was started; {@link #status} says why
     */
    public static synchronized boolean start(String path, long tags) {
        if (!IS_LOADED || !succeeds("start", startCapture(encode(path)))) {
            return false;
        }
        status = "recording";
        AndroidFramework framework = AndroidFramework.find();
        if (framework != null) {
            divert(framework, tags);
        }
        return true;
    }

    /**
     * Ends the capture and completes its file. Returns false if there is none or a write failed.
     */
    public static synchronized boolean stop() {
        if (!IS_LOADED) {
            return false;
        }
        status = "stopped";
        if (diverted != null) {
            stopFramework();
            diverted.refreshTags();
            diverted = null;
            status = decode(frameworkStatus());
        }
        return succeeds("stop", stopCapture());
    }

    /**
     * Writes the events in memory to {@code path}, while recording goes on. For a capture that was
     * started with a path, give null, and that file is brought up to date.
     */
    public static synchronized boolean dump(String path) {
        return IS_LOADED && succeeds("dump", dumpCapture(encode(path)));
    }

    /** One line on the latest start, stop or failure: "idle", "recording", "stopped", "failed". */
    public static synchronized String status() {
        return status;
    }

    /** Begins a slice on this thread, which the same method should end. */
    public static void beginSection(String name) {
        if (IS_LOADED) {
            beginNamed(encode(name));
        }
    }

    /** Ends this thread's innermost slice. */
    public static void endSection() {
        if (IS_LOADED) {
            endNamed();
        }
    }

    /** Sets a counter of the process. */
    public static void counter(String name, long value) {
        if (IS_LOADED) {
            count(encode(name), value);
        }
    }

    /** Begins the slice of a method. {@code lagmap instrument} inserts these calls. */
    public static void i(int id) {
        if (IS_LOADED) {
            beginMethod(id);
        }
    }

    /** Ends the slice of a method. */
    public static void o(int id) {
        if (IS_LOADED) {
            endMethod(id);
        }
    }

    private static void divert(AndroidFramework framework, long tags) {
        boolean isDiverted = startFramework(tags);
        String detail = decode(frameworkStatus());
        if (!isDiverted) {
            status = "recording without the framework: " + detail;
            System.err.println("lagmap: " + status);
            return;
        }
        diverted = framework;
        String cache = framework.refreshTags();
        int before = divertedWrites();
        framework.writeProbe();
        status = detail + ", Java's tags " + cache + ", Java probe "
                + (divertedWrites() != before ? "arrived" : "did not arrive");
    }

    private static boolean succeeds(String step, byte[] reason) {
        if (reason != null) {
            status = "failed at " + step + ": " + decode(reason);
        }
        return reason == null;
    }

    private static boolean load() {
        try {
            File beside = libraryBesideJar();
            if (beside != null) {
                System.load(beside.getPath());
            } else {
                System.loadLibrary(LIBRARY);
            }
            return true;
        } catch (LinkageError | SecurityException cause) {
            status = "failed at loading " + LIBRARY + ": " + cause.getMessage();
            System.err.println("lagmap: nothing is traced: " + status + "; put "
                    + System.mapLibraryName(LIBRARY) + " on java.library.path");
            return false;
        }
    }

    /** Null where there is no such file, and on Android, whose classes have no location. */
    private static File libraryBesideJar() {
        try {
            File jar = new File(
                    Trace.class.getProtectionDomain().getCodeSource().getLocation().toURI());
            File library = new File(
                    jar.getCanonicalFile().getParentFile(), System.mapLibraryName(LIBRARY));
            return library.isFile() ? library : null;
        } catch (Exception unknown) {
            return null;
        }
    }

    /* Text crosses as bytes, since JNI's own strings are not UTF-8 past U+FFFF. */

    private static byte[] encode(String text) {
        return text == null ? null : text.getBytes(StandardCharsets.UTF_8);
    }

    private static String decode(byte[] text) {
        return new String(text, StandardCharsets.UTF_8);
    }

    /* These three return null, or the reason for a failure. */
    private static native byte[] startCapture(byte[] path);
    private static native byte[] dumpCapture(byte[] path);
    private static native byte[] stopCapture();

    private static native boolean startFramework(long tags);
    private static native void stopFramework();
    private static native byte[] frameworkStatus();
    private static native int divertedWrites();

    private static native void beginNamed(byte[] name);
    private static native void endNamed();
    private static native void count(byte[] name, long value);
    private static native void beginMethod(int id);
    private static native void endMethod(int id);
}
