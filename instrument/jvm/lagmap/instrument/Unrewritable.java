package lagmap.instrument;

/** A class or method that has to stay as it is. The message says why; the run goes on. */
final class Unrewritable extends Exception {
    private static final long serialVersionUID = 1;

    Unrewritable(String reason) {
        super(reason);
    }
}
