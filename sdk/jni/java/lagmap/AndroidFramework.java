package lagmap;

import java.lang.reflect.Field;
import java.lang.reflect.Method;

/**
 * android.os.Trace, reached only by reflection. Its members differ between releases and may be
 * refused as hidden API, so nothing here throws.
 */
final class AndroidFramework {
    private final Class<?> trace;

    private AndroidFramework(Class<?> trace) {
        this.trace = trace;
    }

    /** Null on a desktop JVM. */
    static AndroidFramework find() {
        try {
            return new AndroidFramework(Class.forName("android.os.Trace"));
        } catch (ClassNotFoundException | LinkageError absent) {
            return null;
        }
    }

    /** Until about Android 10, Java keeps a copy of the native tag mask. Says what became of it. */
    String refreshTags() {
        try {
            Field cache = trace.getDeclaredField("sEnabledTags");
            Method current = trace.getDeclaredMethod("nativeGetEnabledTags");
            cache.setAccessible(true);
            current.setAccessible(true);
            cache.set(null, current.invoke(null));
            return "refreshed";
        } catch (ReflectiveOperationException | RuntimeException | LinkageError cause) {
            return "not refreshed (" + cause.getClass().getSimpleName() + ")";
        }
    }

    /** Writes a section as the app would, to show whether those reach the capture. */
    void writeProbe() {
        try {
            trace.getMethod("beginSection", String.class).invoke(null, "lagmap Java probe");
            trace.getMethod("endSection").invoke(null);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError cause) {
            /* The caller sees that nothing arrived. */
        }
    }
}
