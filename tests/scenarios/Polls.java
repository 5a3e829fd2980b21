/**
 * Thread "stepped" meets one safepoint after another at the poll of a compiled loop. The call in
 * that loop leaves a stale return address in a link register.
 */
public class Polls {
    static volatile long sink;
    static volatile long left; // a counted loop might have no poll

    static void farSpin(long rounds) {
        for (left = rounds; left > 0; left--) {
            sink = (long) Math.sin(left & 1) + 1;
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3000; i++) {
            farSpin(2);
        }
        sink = 0;
        Scenario.start("stepped", () -> farSpin(Long.MAX_VALUE));
        while (sink == 0) {
            Scenario.sleep(10);
        }
        Scenario.start("safepoints", () -> {
            while (true) {
                Thread.getAllStackTraces();
                Scenario.sleep(10);
            }
        });
        Scenario.ready();
    }
}
