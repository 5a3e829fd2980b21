import java.util.concurrent.locks.LockSupport;

/** Four threads named restless-N compute in work, then park, each for about a millisecond. */
public class Restless {
    static volatile long sink;

    static void work() {
        long x = sink;
        for (int i = 0; i < 500_000; i++) {
            x = x * 31 ^ x >>> 9;
        }
        sink = x + 1;
    }

    static void alternate() {
        while (true) {
            work();
            LockSupport.parkNanos(1_000_000);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 4; i++) {
            Scenario.start("restless-" + i, Restless::alternate);
        }
        Scenario.ready();
    }
}
