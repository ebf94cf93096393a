import java.util.Arrays;

/**
 * Calls a small method in rounds, and prints the nanoseconds that a call took in the median one.
 */
public final class ProbeCost {
    private static final int ROUNDS = 15;

    private static int state = 1;

    private ProbeCost() {}

    public static void main(String[] arguments) {
        int calls = Integer.parseInt(arguments[0]);
        long[] times = new long[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            long start = System.nanoTime();
            repeat(calls);
            times[round] = System.nanoTime() - start;
        }
        Arrays.sort(times);
        System.out.println((double) times[ROUNDS / 2] / calls);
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
