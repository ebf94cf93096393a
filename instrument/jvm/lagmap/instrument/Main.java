package lagmap.instrument;

import java.io.IOException;

/**
 * The worker behind {@code lagmap instrument}, which is its only caller (src/cli/cmd_instrument.c).
 *
 * <p>{@link Request} describes the arguments and {@link Console} the output. Standard input holds
 * the base map, already checked, or nothing.
 */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        try (Staging staging = new Staging()) {
            Request request = Request.parse(arguments);
            new Job(request, MethodMap.read(System.in), staging).run();
        } catch (Failure failure) {
            Console.fail(failure);
        } catch (IOException cause) {
            Console.fail(Failure.input("the base map", cause));
        } catch (NoClassDefFoundError cause) {
            Console.fail(Failure.usage("the ASM library has gone since lagmap was built ("
                    + cause.getMessage() + "); on Debian, install libasm-java"));
        } catch (OutOfMemoryError cause) {
            Console.fail(Failure.input("Java ran out of memory; allow it more, for example with "
                    + "JAVA_TOOL_OPTIONS=-Xmx4g"));
        }
    }
}
