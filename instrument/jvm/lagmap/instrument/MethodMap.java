package lagmap.instrument;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Hands out ids, and lists the methods that carry them, as src/read/methods/method_map.h reads.
 *
 * <p>Whatever a base map lists stays listed, even if the method is gone. That keeps its id from
 * being used again however many builds follow, and lets the newest map name older traces.
 */
final class MethodMap {
    private static final int DISPATCH_ID = 1048574;
    private static final String DISPATCH =
            "android.os.Handler dispatchMessage (Landroid.os.Message;)V";

    private record Line(int access, String signature) {}

    private final Map<Integer, Line> lines = new TreeMap<>();
    private final Map<String, Integer> ids = new HashMap<>();
    private int highest;

    static MethodMap read(InputStream base) throws IOException {
        MethodMap map = new MethodMap();
        map.put(DISPATCH_ID, 1, DISPATCH);
        new String(base.readAllBytes(), StandardCharsets.UTF_8)
                .lines()
                .map(line -> line.split(",", 3))
                .forEach(fields
                        -> map.put(Integer.parseInt(fields[0]), Integer.parseInt(fields[1]),
                                fields[2]));
        return map;
    }

    /** The method's id, which is new unless it has one. It is not listed yet. */
    int reserve(MethodName method) throws Failure {
        Integer known = ids.get(method.toString());
        if (known != null) {
            return known;
        }
        if (highest + 1 == DISPATCH_ID) {
            throw Failure.usage("no id is left for " + method + ", since ids have 20 bits; trace "
                    + "fewer classes with --include or --exclude, or start without --base-map");
        }
        ids.put(method.toString(), ++highest);
        return highest;
    }

    /** Lists a method whose code carries the id. */
    void list(int id, int access, MethodName method) throws Failure {
        Line other = lines.get(id);
        if (other != null && !other.signature.equals(method.toString())) {
            throw Failure.input(method + " is already instrumented with id " + id + ", which "
                    + other.signature + " has too; instrument the original classes, in one run");
        }
        put(id, access & 0xffff, method.toString());
    }

    List<String> lines() {
        return lines.entrySet()
                .stream()
                .map(line
                        -> line.getKey() + "," + line.getValue().access + ","
                                + line.getValue().signature)
                .toList();
    }

    /** Whether a line of an earlier map still means here what it meant there. */
    boolean keeps(String earlier) {
        String[] fields = earlier.split(",", 3);
        if (fields.length < 3 || !fields[0].matches("\\d{1,7}")) {
            return true;
        }
        Line line = lines.get(Integer.valueOf(fields[0]));
        return line != null && line.signature.equals(fields[2].replace('/', '.'));
    }

    private void put(int id, int access, String signature) {
        lines.put(id, new Line(access, signature));
        ids.putIfAbsent(signature, id);
        if (id < DISPATCH_ID) {
            highest = Math.max(highest, id);
        }
    }
}
