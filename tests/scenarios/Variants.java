/**
 * Variants HOW: what only some JDKs, builds or flags make hard to read.
 *
 * <p>"monitors": "holder" spins while it holds a Variants, whose monitor is older than 6,000 others.
 * "raw": "entering" waits for a JVMTI raw monitor that "main" holds, as a debugger's threads do.
 * "collect": "sleeper" rests three calls deep, and a line on stdin starts endless full collections.
 */
public class Variants {
    static final Object[] KEPT = new Object[1_000_000];
    static volatile long turns;

    static native void enterRawMonitor();

    static void inflate(Object lock) {
        synchronized (lock) {
            Thread.currentThread().interrupt();
            try {
                lock.wait();
            } catch (InterruptedException expected) {
                // Waiting has given it a monitor.
            }
        }
    }

    synchronized void hold() {
        inflate(this);
        for (int i = 0; i < 6000; i++) {
            inflate(KEPT[i] = new Object());
        }
        while (true) {
            turns++;
        }
    }

    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        }
        Scenario.sleep(Long.MAX_VALUE);
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("monitors")) {
            Scenario.start("holder", new Variants()::hold);
            while (turns == 0) {
                Scenario.sleep(1);
            }
        } else if (args[0].equals("raw")) {
            System.loadLibrary("raw_monitor");
            enterRawMonitor();
            Scenario.start("entering", Variants::enterRawMonitor);
        } else {
            Scenario.start("sleeper", () -> descend(2));
            for (int i = 0; i < KEPT.length; i++) {
                KEPT[i] = new Object[] {KEPT[i / 2]};
            }
        }
        Scenario.ready(request -> {
            Scenario.start("collector", () -> {
                while (true) {
                    System.gc();
                }
            });
            return "ok";
        });
    }
}
