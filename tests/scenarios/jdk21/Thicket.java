import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * More than one request can hold: 17,000 virtual threads that each rest on a path of their own, a
 * thread of 1,500 frames, and 600 threads with long names.
 */
public class Thicket {
    static final int PATHS = 17_000, NAMED = 600;
    static final CountDownLatch ARRIVED = new CountDownLatch(PATHS + NAMED + 1);

    static void rest() {
        ARRIVED.countDown();
        while (true) {
            LockSupport.park();
        }
    }

    static void follow(int path) {
        if (path <= 1) {
            rest();
        } else if (path % 2 == 0) {
            follow(path / 2);
        } else {
            follow(path / 2);
        }
    }

    static void sink(int depth) {
        if (depth == 0) {
            rest();
        }
        sink(depth - 1);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < PATHS; i++) {
            int path = PATHS + i;
            Thread.startVirtualThread(() -> follow(path));
        }
        for (int i = 0; i < NAMED; i++) {
            Scenario.start(i + "é".repeat(3000), Thicket::rest);
        }
        Scenario.start("deep", () -> sink(1500));
        ARRIVED.await();
        Scenario.ready(request -> "");
    }
}
