package tools;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Writes, into a directory, a module and classes that javac 17 never would make. */
public final class Oddities implements Opcodes {
    private Oddities() {}

    public static void main(String[] arguments) throws IOException {
        String directory = arguments[0];
        write(directory, "Subroutine", V1_4, "odd", code -> {
            Label subroutine = new Label();
            code.visitJumpInsn(JSR, subroutine);
            code.visitInsn(RETURN);
            code.visitLabel(subroutine);
            code.visitVarInsn(ASTORE, 2);
            call(code);
            code.visitVarInsn(RET, 2);
        });
        write(directory, "Huge", V1_8, "odd", code -> {
            pad(code, 65528);
            call(code);
            code.visitInsn(RETURN);
        });
        /* A probe pushes the target of this jump past 32 KB. */
        write(directory, "FarJump", V1_8, "odd", code -> {
            Label far = new Label();
            code.visitVarInsn(ILOAD, 1);
            code.visitJumpInsn(IFEQ, far);
            pad(code, 32760);
            code.visitInsn(RETURN);
            code.visitLabel(far);
            call(code);
            code.visitInsn(RETURN);
        });
        write(directory, "TwoChains", V1_8, "<init>", code -> {
            Label other = new Label();
            code.visitVarInsn(ILOAD, 1);
            code.visitJumpInsn(IFEQ, other);
            chainAndReturn(code);
            code.visitLabel(other);
            chainAndReturn(code);
        });
        write(directory, "Spaced", V1_5, "adds (one) \u00fc\nitem", code -> {
            call(code);
            code.visitInsn(RETURN);
        });
        ClassWriter module = new ClassWriter(0);
        module.visit(V9, ACC_MODULE, "module-info", null, null, null);
        module.visitModule("shop", 0, null).visitRequire("java.base", ACC_MANDATED, null);
        Files.write(Paths.get(directory, "module-info.class"), module.toByteArray());
    }

    private static void write(String directory, String name, int version, String method,
            Consumer<MethodVisitor> body) throws IOException {
        ClassWriter writer = new ClassWriter(
                version == V1_8 ? ClassWriter.COMPUTE_FRAMES : ClassWriter.COMPUTE_MAXS);
        writer.visit(version, ACC_PUBLIC, name, null, "java/lang/Object", null);
        MethodVisitor odd = writer.visitMethod(ACC_PUBLIC, method, "(Z)V", null, null);
        body.accept(odd);
        odd.visitMaxs(0, 0);
        MethodVisitor plain = writer.visitMethod(ACC_STATIC, "plain", "()V", null, null);
        call(plain);
        plain.visitInsn(RETURN);
        plain.visitMaxs(0, 0);
        Files.write(Paths.get(directory, name + ".class"), writer.toByteArray());
    }

    private static void call(MethodVisitor code) {
        code.visitMethodInsn(INVOKESTATIC, "java/lang/Thread", "yield", "()V", false);
    }

    private static void pad(MethodVisitor code, int bytes) {
        for (int i = 0; i < bytes; i++) {
            code.visitInsn(NOP);
        }
    }

    private static void chainAndReturn(MethodVisitor code) {
        code.visitVarInsn(ALOAD, 0);
        code.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        call(code);
        code.visitInsn(RETURN);
    }
}
