package shop;

final class Prices {
    static int of(String item) {
        return lookUp(item) + 1;
    }

    static int discount(int total) {
        return round(total) / 10;
    }

    private static int lookUp(String item) {
        new Throwable().printStackTrace(System.out);
        return item.length();
    }

    private static int round(int total) {
        new Throwable().printStackTrace(System.out);
        return total;
    }
}
