package shop;

import com.google.common.base.Splitter;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.TreeMultiset;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.UncheckedExecutionException;
import java.nio.charset.StandardCharsets;
import org.mozilla.javascript.Context;
import org.mozilla.javascript.EvaluatorException;

/** Work for Guava and for Rhino's JavaScript compiler, with exceptions and one slow method. */
public final class Workload {
    private static final String SCRIPT =
            "function fib(n) { return n < 2 ? n : fib(n-1) + fib(n-2) }"
            + "var words = []; for (var i = 0; i < 12; i++) try { words.push(fib(i).toString(16));"
            + "null.x } catch (e) { words.push(e.name.replace(/[a-z]+/g, '_')) }"
            + "JSON.stringify(words.sort())";

    private Workload() {}

    public static void main(String[] arguments) throws InterruptedException {
        String text = runScript();
        System.out.println(TreeMultiset.create(Splitter.on(',').trimResults().split(text)));
        System.out.println(Hashing.murmur3_128().hashString(text, StandardCharsets.UTF_8));
        LoadingCache<String, Integer> numbers =
                CacheBuilder.newBuilder().maximumSize(2).build(CacheLoader.from(Integer::valueOf));
        for (String key : new String[] {"1", "2", "three", "4", "1"}) {
            try {
                System.out.println(numbers.getUnchecked(key));
            } catch (UncheckedExecutionException cause) {
                System.out.println(cause.getCause());
            }
        }
        loadPrices();
    }

    private static String runScript() {
        try (Context context = Context.enter()) {
            try {
                context.compileString("function (", "broken", 1, null);
            } catch (EvaluatorException cause) {
                System.out.println(cause.getMessage());
            }
            return Context.toString(
                    context.evaluateString(context.initStandardObjects(), SCRIPT, "run", 1, null));
        }
    }

    private static void loadPrices() throws InterruptedException {
        Thread.sleep(500);
    }
}
