import java.util.ArrayList;
import java.util.List;

/** A program with no tracing calls and one slow method, for docs/jvm.md to instrument. */
public final class Checkout {
    private final List<Integer> prices = new ArrayList<>();

    public static void main(String[] arguments) throws InterruptedException {
        Checkout checkout = new Checkout();
        for (String item : new String[] {"tea", "bread", "apples"}) {
            checkout.add(item);
        }
        System.out.println("total: " + checkout.total());
    }

    private void add(String item) throws InterruptedException {
        prices.add(lookUpPrice(item));
    }

    private static int lookUpPrice(String item) throws InterruptedException {
        Thread.sleep(100);
        return item.length();
    }

    private int total() {
        int sum = 0;
        for (int price : prices) {
            sum += price;
        }
        return sum;
    }
}
