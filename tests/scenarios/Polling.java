/**
 * Run with -XX:+UseSerialGC -Xbatch. Thread "polling" goes round a compiled loop without calls. After
 * a request it stands at the loop's safepoint poll for good, because "culprit" never arrives.
 */
public class Polling {
    static volatile boolean spins;
    static volatile long sink;

    static long farLoop(String label, long salt, double scale) {
        long sum = 0;
        do {
            sum += salt + label.length() + (long) (scale * sum);
        } while (spins && sum != 1);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20_000; i++) {
            sink = NoSafepoint.grind(100);
        }
        spins = true;
        Scenario.start("polling", () -> sink = farLoop("label", 1L << 40, 0.25));
        Scenario.ready(request -> {
            System.out.println("ok"); // first, as any safepoint from now on begins the stall
            Scenario.start("culprit", () -> sink = NoSafepoint.grind(Integer.MAX_VALUE));
            while (true) {
                Scenario.sleep(200);
                System.gc();
            }
        });
    }
}
