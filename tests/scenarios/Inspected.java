import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Things to look at. Thread "order clerk" rests in the interpreted serve(), which has run a wide
 * choice of bytecodes. Thread "compiled" rests below inner(), which is inlined into outer() given
 * -Xbatch and -XX:CompileCommand=dontinline,Inspected::rest.
 * On stdin, "pay" changes the order, "collect" moves it, and "hire" starts thread "newcomer".
 */
public class Inspected {
    static class Document {
        int id = 7;
        String note = "inherited";
    }

    static final class Order extends Document {
        String customer = "Zo\u00eb \u001b[31m";
        String note = "own";
        long[] amounts = {10, -20, 1L << 40};
        Object[] things = {"first", null, new int[300]};
        List<String> tags = new ArrayList<>();
        double rate = 0.1;
        boolean paid;
        Order next;
    }

    static final String GREETING = "hello";
    static Order current;
    static int served;
    static volatile boolean resting;
    private final int desk = 3;

    void serve(Order order, int quantity) {
        String label = "label";
        long total = 5_000_000_000L * quantity + order.id + order.amounts[1] + 100_000 + desk;
        order.rate = order.rate * 2.5 + 1.5f;
        Runnable later = () -> served += 1000;
        int[][] grid = new int[2][300];
        byte[] bytes = new byte[-(-3)];
        for (int i = 0; i < quantity; i += 200) {
            switch (i) {
                case 0: case 1: case 2: later.run(); break;
                default: order.tags.add(Order.class.getName());
            }
            switch (i) {
                case -5: case 4000: label = (String) order.things[0]; break;
                default: served -= order.things[2] instanceof int[] ? 1 : 0;
            }
        }
        synchronized (order) {
            while (true) {
                LockSupport.park(); // the clerk rests here
            }
        }
    }

    static int inner(int depth) {
        while (resting) {
            rest();
        }
        return depth + 1;
    }

    static int outer(int depth) {
        return inner(depth) * 2;
    }

    static volatile boolean warm;

    static void rest() {
        if (warm) {
            LockSupport.park();
        } else {
            resting = false;
        }
    }

    static void await(Thread thread) {
        while (thread.getState() != Thread.State.WAITING) {
            Scenario.sleep(5);
        }
    }

    static String answer(String request) {
        if (request.equals("pay")) {
            current.paid = true;
        } else if (request.equals("collect")) {
            System.gc();
        } else if (request.equals("hire")) {
            await(Scenario.start("newcomer", () -> inner(0)));
        }
        return "ok";
    }

    public static void main(String[] args) throws Exception {
        current = new Order();
        current.next = new Order();
        current.next.id = 8;
        await(Scenario.start("order clerk", () -> new Inspected().serve(current, 201)));
        for (int i = 0; i < 20_000; i++) {
            resting = true;
            outer(i);
        }
        warm = resting = true;
        await(Scenario.start("compiled", () -> outer(41)));
        Scenario.ready(Inspected::answer);
    }
}
