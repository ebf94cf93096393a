package lagmap.instrument;

import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.BasicInterpreter;
import org.objectweb.asm.tree.analysis.BasicValue;
import org.objectweb.asm.tree.analysis.Frame;

/**
 * The part of a method that its slice covers. That is all of it, except in a constructor: the
 * verifier allows no handler that spans the call of super() or this(), so the body follows it.
 *
 * @param chain that call, or null
 */
record Body(MethodNode method, AbstractInsnNode chain) {
    /** Null if the method is not worth tracing: it cannot take long, or only passes a call on. */
    static Body of(String owner, MethodNode method) throws Unrewritable {
        boolean isAccessor =
                (method.access & Opcodes.ACC_SYNTHETIC) != 0 && method.name.startsWith("access$");
        Body whole = new Body(method, null);
        if ((method.access & Opcodes.ACC_BRIDGE) != 0 || isAccessor
                || method.instructions.size() == 0 || !whole.mayTakeLong()) {
            return null;
        }
        for (AbstractInsnNode instruction : method.instructions) {
            if (instruction.getOpcode() == Opcodes.JSR || instruction.getOpcode() == Opcodes.RET) {
                throw new Unrewritable("it uses JSR and RET, as compilers before Java 6 did");
            }
        }
        if (!method.name.equals("<init>")) {
            return whole;
        }
        List<AbstractInsnNode> chains = findChains(owner, method);
        if (chains.isEmpty() || !new Body(method, chains.get(0)).mayTakeLong()) {
            return null;
        }
        Body body = new Body(method, chains.get(0));
        if (chains.size() > 1 || body.isCrossed()) {
            throw new Unrewritable("the constructor has no single point after super() or this()");
        }
        return body;
    }

    AbstractInsnNode first() {
        return chain == null ? method.instructions.getFirst() : chain.getNext();
    }

    /** Whether it calls, loops or locks. */
    private boolean mayTakeLong() {
        InsnList code = method.instructions;
        for (AbstractInsnNode at = first(); at != null; at = at.getNext()) {
            int here = code.indexOf(at);
            if (isCall(at) || at.getOpcode() == Opcodes.MONITORENTER
                    || targets(at).stream().anyMatch(target -> code.indexOf(target) < here)) {
                return true;
            }
        }
        return (method.access & Opcodes.ACC_SYNCHRONIZED) != 0;
    }

    /** Kotlin checks for null with a call, in setters and constructors too. */
    private static boolean isCall(AbstractInsnNode instruction) {
        if (instruction instanceof MethodInsnNode call) {
            return !"kotlin/jvm/internal/Intrinsics".equals(call.owner)
                    || !call.name.startsWith("check");
        }
        return instruction instanceof InvokeDynamicInsnNode;
    }

    private static List<LabelNode> targets(AbstractInsnNode instruction) {
        if (instruction instanceof JumpInsnNode jump) {
            return List.of(jump.label);
        }
        if (instruction instanceof TableSwitchInsnNode table) {
            return with(table.labels, table.dflt);
        }
        if (instruction instanceof LookupSwitchInsnNode lookup) {
            return with(lookup.labels, lookup.dflt);
        }
        return List.of();
    }

    private static List<LabelNode> with(List<LabelNode> labels, LabelNode another) {
        List<LabelNode> all = new ArrayList<>(labels);
        all.add(another);
        return all;
    }

    /** Whether a jump or a handler leads into the body, or out of it, past the chain. */
    private boolean isCrossed() {
        for (AbstractInsnNode instruction : method.instructions) {
            if (targets(instruction).stream().anyMatch(to -> holds(to) != holds(instruction))) {
                return true;
            }
        }
        for (TryCatchBlockNode block : method.tryCatchBlocks) {
            if (holds(block.start) != holds(block.end)
                    || holds(block.start) != holds(block.handler)) {
                return true;
            }
        }
        return false;
    }

    private boolean holds(AbstractInsnNode instruction) {
        return method.instructions.indexOf(instruction) > method.instructions.indexOf(chain);
    }

    /** Arguments may construct objects too, so only the receiver tells which call is the chain. */
    private static List<AbstractInsnNode> findChains(String owner, MethodNode method)
            throws Unrewritable {
        BasicValue self = new BasicValue(Type.getObjectType("uninitialized this"));
        Frame<BasicValue>[] frames;
        try {
            frames = new Analyzer<>(new BasicInterpreter(Opcodes.ASM9) {
                @Override
                public BasicValue newParameterValue(boolean hasThis, int local, Type type) {
                    return local == 0 ? self : newValue(type);
                }
            }).analyze(owner, method);
        } catch (AnalyzerException cause) {
            throw new Unrewritable("its code is damaged");
        }
        List<AbstractInsnNode> chains = new ArrayList<>();
        for (int i = 0; i < frames.length; i++) {
            if (frames[i] != null && method.instructions.get(i) instanceof MethodInsnNode call
                    && call.name.equals("<init>")) {
                int above = Type.getArgumentTypes(call.desc).length;
                if (frames[i].getStack(frames[i].getStackSize() - above - 1) == self) {
                    chains.add(call);
                }
            }
        }
        return chains;
    }
}
