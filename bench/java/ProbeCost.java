/** Calls a small method often, and prints the mean nanoseconds of a call once the JIT is warm. */
public final class ProbeCost {
    private static final int WARM_ROUNDS = 5;
    private static final int TIMED_ROUNDS = 10;

    private static int state = 1;

    private ProbeCost() {}

    public static void main(String[] arguments) {
        int calls = Integer.parseInt(arguments[0]);
        long start = 0;
        for (int round = -WARM_ROUNDS; round < TIMED_ROUNDS; round++) {
            if (round == 0) {
                start = System.nanoTime();
            }
            repeat(calls);
        }
        System.out.println((double) (System.nanoTime() - start) / TIMED_ROUNDS / calls);
    }

    private static void repeat(int calls) {
        for (int i = 0; i < calls; i++) {
            step();
        }
    }

    private static void step() {
        state = Integer.rotateLeft(state, 5) * 31;
    }
}
