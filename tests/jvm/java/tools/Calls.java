package tools;

import lagmap.Trace;

/** Calls lagmap.Trace as each argument says, such as "start=a.txt", and prints what it answers. */
public final class Calls {
    private Calls() {}

    public static void main(String[] steps) {
        for (String step : steps) {
            String[] words = step.split("=", 2);
            String value = words.length > 1 ? words[1] : null;
            switch (words[0]) {
                case "start":
                    answer(Trace.start(value));
                    break;
                case "dump":
                    answer(Trace.dump(value));
                    break;
                case "stop":
                    answer(Trace.stop());
                    break;
                case "section":
                    Trace.beginSection(value);
                    Trace.endSection();
                    break;
                case "counter":
                    Trace.counter(value, 1L << 40);
                    break;
                case "method":
                    Trace.i(Integer.parseInt(value));
                    Trace.o(Integer.parseInt(value));
                    break;
                case "exit":
                    Trace.i(Integer.parseInt(value));
                    Trace.beginSection("leaving");
                    System.exit(0);
                    break;
                default:
                    android.os.Trace.beginSection(value);
                    android.os.Trace.endSection();
            }
        }
    }

    private static void answer(boolean succeeded) {
        System.out.println(succeeded + " " + Trace.status());
    }
}
