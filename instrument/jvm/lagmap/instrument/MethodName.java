package lagmap.instrument;

import java.util.Comparator;
import java.util.regex.Pattern;

/** A method as maps name it: with dots for slashes, even in the descriptor, and on one line. */
record MethodName(String className, String name, String descriptor) {
    static final Comparator<MethodName> ORDER = Comparator.comparing(MethodName::className)
                                                        .thenComparing(MethodName::name)
                                                        .thenComparing(MethodName::descriptor);

    /** Class files allow these, and obfuscators use them, but lines of UTF-8 cannot hold them. */
    private static final Pattern UNWRITABLE = Pattern.compile("[\\p{Cntrl}\\p{Cs}]");

    private static final Pattern DESCRIPTOR = Pattern.compile("\\([^()]*\\)[^()]*[^() ]");

    static MethodName of(String className, String name, String descriptor) {
        return new MethodName(spell(className), spell(name), spell(descriptor));
    }

    static String spell(String internal) {
        return UNWRITABLE.matcher(internal.replace('/', '.')).replaceAll("?");
    }

    /** One line that readers refuse would spoil the whole map. */
    boolean fitsInMap() {
        return !className.isBlank() && !name.isBlank() && DESCRIPTOR.matcher(descriptor).matches();
    }

    @Override
    public String toString() {
        return className + " " + name + " " + descriptor;
    }
}
