package shop;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

/** Each way of leaving a method, and each kind that is skipped. It prints what it computes. */
public final class Cases {
    private static final Object LOCK = new Object();

    private int size;

    private Cases() {}

    public static void main(String[] arguments) throws InterruptedException {
        System.out.println(calleeThrows() + " " + localCatch() + " " + withFinally(0) + " "
                + lockedBlock() + " " + lockedMethod() + " " + recurse(2) + " " + lambda() + " "
                + construct(0) + " " + construct(1) + " " + construct(2) + " " + startsWithLoop(3)
                + " " + wide(1) + " " + new Child(0).greet() + " " + new Child(0).get());
        Thread worker = new Thread(Cases::thrower, "worker");
        worker.setUncaughtExceptionHandler((thread, cause) -> System.out.println(cause));
        worker.start();
        worker.join();
    }

    static int thrower() {
        throw new IllegalStateException("thrown");
    }

    static int passesOn() {
        return thrower();
    }

    static int calleeThrows() {
        try {
            return passesOn();
        } catch (IllegalStateException cause) {
            return cause.getStackTrace()[1].getLineNumber();
        }
    }

    static int localCatch() {
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException cause) {
            return startsWithLoop(1);
        }
    }

    static int withFinally(int count) {
        try {
            try {
                return thrower();
            } finally {
                count = startsWithLoop(count + 7);
            }
        } catch (IllegalStateException cause) {
            return count;
        }
    }

    static int lockedBlock() {
        synchronized (LOCK) {
            return 1;
        }
    }

    static synchronized int lockedMethod() {
        return 2;
    }

    static int recurse(int depth) {
        return depth == 0 ? 0 : 1 + recurse(depth - 1);
    }

    static int lambda() {
        IntSupplier supplier = () -> recurse(0);
        return supplier.getAsInt();
    }

    static boolean construct(int failingStep) {
        try {
            return new Child(failingStep).items.isEmpty();
        } catch (IllegalStateException cause) {
            return false;
        }
    }

    static int startsWithLoop(int count) {
        while (count > 1) {
            count /= 2;
        }
        return count;
    }

    static double wide(long value) {
        return value > 0 ? Math.sqrt(value) : 0;
    }

    int getSize() {
        return size;
    }

    void setSize(int size) {
        this.size = size;
    }

    static void empty() {}

    static int callFree(int a) {
        return a > 0 ? a * a : -a;
    }

    static native void inC();

    private static String hidden() {
        return String.valueOf(LOCK != null);
    }

    interface Greeter<T> {
        T get();

        default String greet() {
            return "hello " + get();
        }
    }

    abstract static class Parent implements Greeter<String> {
        Parent(StringBuilder fails) {
            if (fails.length() > 0) {
                thrower();
            }
        }

        @Override
        public String get() {
            return hidden();
        }
    }

    static final class Child extends Parent {
        final List<String> items = new ArrayList<>();

        Child(int failingStep) {
            super(failingStep == 1 ? new StringBuilder("yes") : new StringBuilder());
            if (failingStep == 2) {
                thrower();
            }
        }

        Child(String failingStep) {
            this(Integer.parseInt(failingStep));
        }
    }
}
