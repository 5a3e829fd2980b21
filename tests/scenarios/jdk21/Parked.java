import java.util.concurrent.CountDownLatch;

/**
 * Parked COUNT: COUNT virtual threads named parked-N are unmounted. A request starts a thread that
 * makes garbage without end.
 */
public class Parked {
    static volatile Object sink;

    public static void main(String[] args) throws Exception {
        CountDownLatch arrived = new CountDownLatch(Integer.parseInt(args[0]));
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            Thread.ofVirtual().name("parked-" + i).start(() -> Virtual.descend(5, () -> {
                arrived.countDown();
                Virtual.awaitOrder();
            }));
        }
        arrived.await();
        Scenario.ready(request -> {
            Scenario.start("allocating", () -> {
                while (true) {
                    sink = new byte[10_000];
                }
            });
            return "ok";
        });
    }
}
