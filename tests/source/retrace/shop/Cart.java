package shop;

final class Cart {
    private int total;

    void add(String item) {
        total += Prices.of(item);
    }

    void add(int copies) {
        if (copies > 0) {
            add(copies - 1);
            total++;
            return;
        }
        new Throwable().printStackTrace(System.out);
    }

    final class Checkout implements Runnable {
        @Override
        public void run() {
            pay();
            new Throwable().printStackTrace(System.out);
        }

        private void pay() {
            total -= Prices.discount(total);
        }
    }
}
