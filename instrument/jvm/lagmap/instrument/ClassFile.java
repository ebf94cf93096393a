package lagmap.instrument;

import java.nio.ByteBuffer;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;

/**
 * A class as a tree, to be changed and written back. The constant pool and the frames are kept, not
 * computed, so no class of the application is ever loaded or needed.
 */
final class ClassFile {
    private static final int MAGIC = 0xcafebabe;
    private static final int MAJOR_VERSION_AT = 6;
    private static final String DAMAGED = "the class file is damaged";

    final ClassNode node = new ClassNode();
    private final ClassReader reader;

    ClassFile(byte[] bytes) throws Unrewritable {
        ByteBuffer copy = ByteBuffer.wrap(bytes.clone());
        if (bytes.length < MAJOR_VERSION_AT + 2 || copy.getInt(0) != MAGIC) {
            throw new Unrewritable("it is not a class file");
        }
        /*
         * ASM refuses versions newer than itself, though the layout rarely changes. It still fails
         * on a constant or an instruction that it does not know, and copies unknown attributes.
         */
        char major = copy.getChar(MAJOR_VERSION_AT);
        copy.putChar(MAJOR_VERSION_AT, (char) Math.min(major, Opcodes.V17));
        try {
            reader = new ClassReader(copy.array());
            reader.accept(node, 0);
        } catch (RuntimeException | OutOfMemoryError | StackOverflowError cause) {
            /* ASM believes every length and index that it reads. */
            throw new Unrewritable(DAMAGED);
        }
        if (node.name == null
                || node.methods.stream().anyMatch(each -> each.name == null || each.desc == null)) {
            throw new Unrewritable(DAMAGED);
        }
        node.version = node.version & ~0xffff | major;
    }

    boolean hasFrames() {
        return (node.version & 0xffff) >= Opcodes.V1_6;
    }

    /** @throws MethodTooLargeException which names the method */
    byte[] toBytes() throws Unrewritable {
        try {
            ClassWriter writer = new ClassWriter(reader, 0);
            node.accept(writer);
            return writer.toByteArray();
        } catch (MethodTooLargeException cause) {
            throw cause;
        } catch (ClassTooLargeException cause) {
            throw new Unrewritable("probes would take it past the limit of 65,535 constants");
        } catch (RuntimeException | AssertionError cause) {
            throw new Unrewritable(DAMAGED);
        }
    }
}
