package lagmap.instrument;

import java.io.PrintStream;
import java.nio.charset.StandardCharsets;

/**
 * Tells lagmap what to show, with a line of "kind text" for each message. The last line of a run is
 * "done" or a {@link Failure}.
 */
final class Console {
    private static final PrintStream OUT =
            new PrintStream(System.out, true, StandardCharsets.UTF_8);

    private Console() {}

    static void progress(double share) {
        say("progress", Double.toString(share));
    }

    static void note(String text) {
        say("note", text);
    }

    static void warn(String text) {
        say("warning", text);
    }

    static void done(String summary) {
        say("done", summary);
    }

    static void fail(Failure failure) {
        say(failure.kind, failure.getMessage());
    }

    private static void say(String kind, String text) {
        OUT.println(kind + " " + text.replace('\n', ' '));
    }
}
