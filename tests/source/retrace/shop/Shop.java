package shop;

/** Prints stack traces through overloads, inner classes, recursion and methods that get inlined. */
public final class Shop {
    public static void main(String[] args) {
        Cart cart = new Cart();
        Runnable[] tasks = {
            new Runnable() {
                @Override
                public void run() {
                    cart.add("tea");
                    cart.add(args.length + 2);
                }
            },
            cart.new Checkout(),
        };
        for (Runnable task : tasks) {
            task.run();
        }
        cart.add("milk");
        cart.add(args.length);
    }
}
