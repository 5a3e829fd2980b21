import java.util.concurrent.locks.LockSupport;

/**
 * Hiccup WORKERS: "server" handles requests without end, beside a pool of idle workers. A line on
 * stdin stalls it once for 300 ms: "spin" in a method of its own, "lock" behind a monitor that it
 * takes for each request anyway, and "gc" asks for a full collection.
 */
public class Hiccup {
    static final Object CACHE = new Object();
    static volatile boolean outdated;
    static volatile long sink;

    static void work(long nanos) {
        for (long end = System.nanoTime() + nanos; System.nanoTime() < end; ) {
            for (int i = 0; i < 1000; i++) {
                sink++;
            }
        }
    }

    static void parse() {
        work(600_000);
    }

    static void render() {
        work(1_100_000);
    }

    static void reload() {
        work(300_000_000);
        outdated = false;
    }

    static void lookUp() {
        synchronized (CACHE) {
            if (outdated) {
                reload();
            }
        }
    }

    static void serve() {
        while (true) {
            parse();
            lookUp();
            render();
        }
    }

    static void idle() {
        while (true) {
            LockSupport.park();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 1; i <= Integer.parseInt(args[0]); i++) {
            Scenario.start("worker-" + i, Hiccup::idle);
        }
        Scenario.start("server", Hiccup::serve);
        Scenario.ready(request -> {
            if (request.equals("spin")) {
                outdated = true;
                while (outdated) {
                    Scenario.sleep(10);
                }
            } else if (request.equals("lock")) {
                synchronized (CACHE) {
                    Scenario.sleep(300);
                }
            } else {
                System.gc();
            }
            return "done";
        });
    }
}
