package android.os;

/**
 * Stands in for Android 10's class. With FRAMEWORK naming the library of tests/jvm/framework.c, it
 * traces through libcutils while its copy of the tags allows. Otherwise it prints.
 */
public final class Trace {
    private static final long APP = 1 << 12;
    private static final String LIBRARY = System.getenv("FRAMEWORK");

    private static volatile long sEnabledTags;

    static {
        if (LIBRARY != null) {
            System.load(LIBRARY);
        }
    }

    private Trace() {}

    public static void beginSection(String name) {
        if (name.length() > 127) {
            throw new IllegalArgumentException("sectionName is too long");
        }
        if (LIBRARY == null) {
            System.err.println("B " + name);
        } else if ((sEnabledTags & APP) != 0) {
            nativeBegin(name);
        }
    }

    public static void endSection() {
        if (LIBRARY == null) {
            System.err.println("E");
        } else if ((sEnabledTags & APP) != 0) {
            nativeEnd();
        }
    }

    private static native long nativeGetEnabledTags();
    private static native void nativeBegin(String name);
    private static native void nativeEnd();
}
