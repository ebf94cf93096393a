package lagmap.instrument;

import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;

/**
 * The calls that begin and end a method's slice, for each --target.
 *
 * <p>Every begin gets exactly one end: there is one before each return, and one in a handler that
 * catches whatever leaves the method and throws it on. A throw itself gets none, since the method
 * may catch it. The handler is last in the table, so the method's own handlers come first.
 */
enum Probes {
    LAGMAP("lagmap/Trace", "o") {
        @Override
        InsnList begin(int id, MethodName name) {
            return code(push(id), call("i", "(I)V"));
        }

        @Override
        InsnList end(int id) {
            return code(push(id), call(endName, "(I)V"));
        }
    },
    ANDROID("android/os/Trace", "endSection") {
        /** Android throws on a name past 127 characters. The end of a name says the most. */
        @Override
        InsnList begin(int id, MethodName name) {
            String text = name.className() + "." + name.name();
            int from = Math.max(text.length() - 127, 0);
            from += Character.isLowSurrogate(text.charAt(from)) ? 1 : 0;
            return code(new LdcInsnNode(text.substring(from)),
                    call("beginSection", "(Ljava/lang/String;)V"));
        }

        @Override
        InsnList end(int id) {
            return code(call(endName, "()V"));
        }
    };

    /** What {@link #idIn} gives for a method without probes, and for probes without an id. */
    static final int ABSENT = -1;
    static final int NO_ID = 0;

    private final String owner;
    final String endName;

    Probes(String owner, String endName) {
        this.owner = owner;
        this.endName = endName;
    }

    abstract InsnList begin(int id, MethodName name);

    abstract InsnList end(int id);

    void insert(Body body, int id, MethodName name, boolean needsFrame) {
        MethodNode method = body.method();
        InsnList code = method.instructions;
        for (AbstractInsnNode at = body.first(); at != null; at = at.getNext()) {
            if (at.getOpcode() >= Opcodes.IRETURN && at.getOpcode() <= Opcodes.RETURN) {
                code.insertBefore(at, end(id));
            }
        }
        /* The begin precedes every label, so a loop at the very start does not repeat it. */
        LabelNode start = new LabelNode();
        code.insertBefore(body.first(), start);
        code.insertBefore(start, begin(id, name));

        LabelNode handler = new LabelNode();
        code.add(handler);
        if (needsFrame) {
            /* A frame without locals fits every instruction that the handler covers. */
            Object[] stack = {"java/lang/Throwable"};
            code.add(new FrameNode(Opcodes.F_FULL, 0, new Object[0], 1, stack));
        }
        code.add(end(id));
        code.add(new InsnNode(Opcodes.ATHROW));
        method.tryCatchBlocks.add(new TryCatchBlockNode(start, handler, handler, null));
        method.maxStack = Math.max(method.maxStack + 1, 2);
    }

    /** Recognises an earlier run's handler. A compiler's finally stores the exception first. */
    static int idIn(MethodNode method) {
        List<TryCatchBlockNode> blocks = method.tryCatchBlocks;
        if (blocks.isEmpty() || blocks.get(blocks.size() - 1).type != null) {
            return ABSENT;
        }
        List<AbstractInsnNode> handler = new ArrayList<>();
        AbstractInsnNode at = blocks.get(blocks.size() - 1).handler;
        for (; at != null && at.getOpcode() != Opcodes.ATHROW; at = at.getNext()) {
            if (at.getOpcode() >= 0) {
                handler.add(at);
            }
        }
        if (handler.size() == 1 && ANDROID.isEnd(handler.get(0))) {
            return NO_ID;
        }
        return handler.size() == 2 && LAGMAP.isEnd(handler.get(1)) ? pushed(handler.get(0))
                                                                   : ABSENT;
    }

    /** Whether it has probes in some other shape: by hand, or reworked by an optimiser. */
    static boolean areCalledBy(MethodNode method) {
        for (AbstractInsnNode instruction : method.instructions) {
            if (LAGMAP.isEnd(instruction)) {
                return true;
            }
        }
        return false;
    }

    /** The classes that record, where a probe could call itself. */
    static boolean isRuntime(String className) {
        for (Probes probes : values()) {
            if (className.equals(probes.owner) || className.startsWith(probes.owner + "$")) {
                return true;
            }
        }
        return className.equals("lagmap/AndroidFramework");
    }

    private boolean isEnd(AbstractInsnNode instruction) {
        return instruction instanceof MethodInsnNode call && owner.equals(call.owner)
                && endName.equals(call.name);
    }

    MethodInsnNode call(String name, String descriptor) {
        return new MethodInsnNode(Opcodes.INVOKESTATIC, owner, name, descriptor);
    }

    private static AbstractInsnNode push(int id) {
        return id <= Short.MAX_VALUE ? new IntInsnNode(Opcodes.SIPUSH, id) : new LdcInsnNode(id);
    }

    private static int pushed(AbstractInsnNode instruction) {
        int id = ABSENT;
        if (instruction instanceof IntInsnNode small) {
            id = small.operand;
        } else if (instruction instanceof LdcInsnNode large && large.cst instanceof Integer value) {
            id = value;
        }
        return id > 0 && id < 1 << 20 ? id : ABSENT;
    }

    private static InsnList code(AbstractInsnNode... instructions) {
        InsnList list = new InsnList();
        for (AbstractInsnNode instruction : instructions) {
            list.add(instruction);
        }
        return list;
    }
}
