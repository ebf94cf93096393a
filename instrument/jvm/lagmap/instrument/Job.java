package lagmap.instrument;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * One run, in two passes. The first chooses the methods of all inputs, so that ids can follow their
 * sorted names. The second reads each chosen class again and rewrites it.
 */
final class Job {
    private static final int MOST_WARNINGS = 20;
    private static final double FIRST_PASS_SHARE = 0.3;

    /** @param position among the methods of its class */
    private record Choice(int position, int access, MethodName name) {}

    /** @param choices by the name of their class file */
    private record Part(Input input, Path output, Map<String, List<Choice>> choices) {}

    private final Request request;
    private final MethodMap map;
    private final Staging staging;
    private final OriginalNames originals;

    private final List<Part> parts = new ArrayList<>();
    private final Set<MethodName> chosen = new TreeSet<>(MethodName.ORDER);
    /** Methods with the probes of --target android, which carry no id, and their access. */
    private final Map<MethodName, Integer> unnumbered = new HashMap<>();
    private final Set<String> ignored = new TreeSet<>();
    private final List<String> classNames = new ArrayList<>();
    private boolean mappingApplies;
    private int traced;
    private int tracedBefore;
    private int warnings;
    private double progress;

    Job(Request request, MethodMap map, Staging staging) throws Failure {
        this.request = request;
        this.map = map;
        this.staging = staging;
        this.originals = OriginalNames.read(request.mapping());
    }

    void run() throws Failure {
        for (int i = 0; i < request.outputs().size(); i++) {
            Input input = request.merges() ? new MergedInput(request.inputs())
                                           : Input.open(request.inputs().get(i));
            parts.add(new Part(input, request.outputs().get(i), new HashMap<>()));
        }
        chooseAll();
        warnOfIdleFlags();
        for (MethodName name : chosen) {
            map.reserve(name);
        }
        rewriteAll();
        writeMaps();
        staging.commit();
        if (warnings > MOST_WARNINGS) {
            Console.warn((warnings - MOST_WARNINGS) + " more were left unchanged");
        }
        Console.done("methods traced: " + traced
                + (tracedBefore > 0 ? ", already traced: " + tracedBefore : "")
                + ", skipped: " + ignored.size() + "; the method map is " + request.methodMap());
    }

    private void chooseAll() throws Failure {
        int total = parts.stream().mapToInt(part -> part.input.classNames().size()).sum();
        if (total == 0) {
            throw Failure.input(request.inputs().get(0) + ": holds no class file; give what the "
                    + "compiler wrote, not sources, an .aar, an .apk or dex files");
        }
        for (Part part : parts) {
            for (String file : part.input.classNames()) {
                try {
                    chooseIn(part, file, new ClassFile(part.input.readClass(file)).node);
                } catch (Unrewritable reason) {
                    warn(part.input.describe(file), reason.getMessage());
                }
                advance(FIRST_PASS_SHARE / total);
            }
        }
    }

    private void chooseIn(Part part, String file, ClassNode node) throws Failure {
        String className = MethodName.spell(node.name);
        classNames.add(originals.restore(className));
        mappingApplies |= originals.knows(className);
        if (node.module != null) {
            ignored.add(className);
        }
        for (int position = 0; position < node.methods.size(); position++) {
            MethodNode method = node.methods.get(position);
            MethodName name = originals.restore(MethodName.of(node.name, method.name, method.desc));
            int id = Probes.idIn(method);
            if (!name.fitsInMap()) {
                warn(part.input.describe(file), name, "a method map cannot hold its name");
                ignored.add(name.toString());
            } else if (id != Probes.ABSENT) {
                keepTraced(id, method, name);
            } else if (request.prefixes().admit(name.className())
                    && isTraceable(node, method, part.input.describe(file), name)) {
                part.choices.computeIfAbsent(file, key -> new ArrayList<>())
                        .add(new Choice(position, method.access, name));
                chosen.add(name);
            } else {
                ignored.add(name.toString());
            }
        }
    }

    private void keepTraced(int id, MethodNode method, MethodName name) throws Failure {
        tracedBefore++;
        if (id == Probes.NO_ID) {
            chosen.add(name);
            unnumbered.put(name, method.access);
        } else {
            map.list(id, method.access, name);
        }
    }

    private boolean isTraceable(ClassNode node, MethodNode method, String file, MethodName name) {
        try {
            return !Probes.isRuntime(node.name) && !Probes.areCalledBy(method)
                    && Body.of(node.name, method) != null;
        } catch (Unrewritable reason) {
            warn(file, name, reason.getMessage());
        } catch (RuntimeException damage) {
            warn(file, name, "its code is damaged");
        }
        return false;
    }

    private void warnOfIdleFlags() {
        for (String prefix : request.prefixes().unmatched(classNames)) {
            Console.warn("--include " + prefix + ": no class of the input has such a name");
        }
        if (request.mapping() != null && !mappingApplies) {
            Console.warn(request.mapping() + ": it renames no class to a name in the input; is it "
                    + "from this build, and was the input shrunk already?");
        }
    }

    private void rewriteAll() throws Failure {
        int total = parts.stream().mapToInt(part -> part.choices.size()).sum();
        for (Part part : parts) {
            Input.Rewriter rewriter = file -> {
                if (!part.choices.containsKey(file)) {
                    return null;
                }
                advance((1 - FIRST_PASS_SHARE) / total);
                return rewrite(part.input, file, part.choices.get(file));
            };
            try {
                part.input.write(part.output, rewriter, !part.choices.isEmpty(), staging);
            } catch (IOException cause) {
                throw Failure.output(part.output, cause);
            }
        }
        for (Map.Entry<MethodName, Integer> method : unnumbered.entrySet()) {
            map.list(map.reserve(method.getKey()), method.getValue(), method.getKey());
        }
    }

    /** Whether a method outgrows 64 KB shows only in writing it, so that starts again without. */
    private byte[] rewrite(Input input, String file, List<Choice> left) throws Failure {
        try {
            while (!left.isEmpty()) {
                ClassFile parsed = new ClassFile(input.readClass(file));
                try {
                    return insertProbes(parsed, left);
                } catch (MethodTooLargeException large) {
                    Choice culprit = findCulprit(parsed.node, left, large);
                    warn(input.describe(file), culprit.name,
                            "probes would take it past the limit of 64 KB for a method");
                    ignored.add(culprit.name.toString());
                    left.remove(culprit);
                }
            }
        } catch (Unrewritable reason) {
            warn(input.describe(file), reason.getMessage());
            left.forEach(choice -> ignored.add(choice.name.toString()));
        }
        return null;
    }

    private byte[] insertProbes(ClassFile parsed, List<Choice> methods)
            throws Failure, Unrewritable {
        for (Choice choice : methods) {
            Body body = Body.of(parsed.node.name, parsed.node.methods.get(choice.position));
            request.probes().insert(
                    body, map.reserve(choice.name), choice.name, parsed.hasFrames());
        }
        byte[] bytes = parsed.toBytes();
        for (Choice choice : methods) {
            map.list(map.reserve(choice.name), choice.access, choice.name);
        }
        traced += methods.size();
        return bytes;
    }

    private static Choice findCulprit(ClassNode node, List<Choice> methods,
            MethodTooLargeException large) throws Unrewritable {
        for (Choice choice : methods) {
            MethodNode method = node.methods.get(choice.position);
            if (method.name.equals(large.getMethodName())
                    && method.desc.equals(large.getDescriptor())) {
                return choice;
            }
        }
        throw new Unrewritable("a method is past the limit of 64 KB");
    }

    private void writeMaps() throws Failure {
        noteReplacedMap();
        writeLines(request.methodMap(), map.lines());
        List<String> lines = new ArrayList<>(List.of("ignore methods:"));
        lines.addAll(ignored);
        writeLines(request.ignoredList(), lines);
    }

    private void noteReplacedMap() throws Failure {
        Path path = request.methodMap();
        try {
            if (Files.isRegularFile(path)
                    && !new String(Files.readAllBytes(path), StandardCharsets.UTF_8)
                                .lines()
                                .allMatch(map::keeps)) {
                Console.note(path + " is replaced by a map with other ids, which does not fit "
                        + "earlier outputs or their traces; --base-map keeps ids");
            }
        } catch (IOException cause) {
            throw Failure.output(path, cause);
        }
    }

    private void writeLines(Path path, List<String> lines) throws Failure {
        try (OutputStream out = staging.open(path)) {
            for (String line : lines) {
                out.write((line + "\n").getBytes(StandardCharsets.UTF_8));
            }
        } catch (IOException cause) {
            throw Failure.output(path, cause);
        }
    }

    private void warn(String file, MethodName method, String reason) {
        warn(file + ": " + method.name() + method.descriptor(), reason);
    }

    private void warn(String what, String reason) {
        if (++warnings <= MOST_WARNINGS) {
            Console.warn(what + ": left unchanged, since " + reason);
        }
    }

    private void advance(double share) {
        if ((int) (100 * (progress + share)) > (int) (100 * progress)) {
            Console.progress(progress + share);
        }
        progress += share;
    }
}
