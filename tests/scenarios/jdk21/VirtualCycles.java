import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Cycles of two threads that share the first word of their names. All are virtual but
 * "mixed-platform". Before JDK 24 those that hold a monitor are pinned, so allow for eight carriers.
 */
public class VirtualCycles {
    static class Outer {}

    static class Inner {}

    static final CountDownLatch INITIALISING = new CountDownLatch(2);

    static class Alpha {
        static {
            Cycles.meet(INITIALISING);
            new Beta();
        }
    }

    static class Beta {
        static {
            Cycles.meet(INITIALISING);
            new Alpha();
        }
    }

    static Thread start(String name, Runnable body) {
        return Thread.ofVirtual().name(name).start(body);
    }

    static void monitors(Object first, Object second, CountDownLatch both) {
        synchronized (first) {
            Cycles.meet(both);
            synchronized (second) {
                throw new AssertionError("no deadlock");
            }
        }
    }

    static void locks(ReentrantLock first, ReentrantLock second, CountDownLatch both) {
        first.lock();
        Cycles.meet(both);
        second.lock();
    }

    static void mixed() {
        CountDownLatch both = new CountDownLatch(2);
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        start("mixed-virtual", () -> {
            synchronized (monitor) {
                Cycles.meet(both);
                lock.lock();
            }
        });
        Scenario.start("mixed-platform", () -> {
            lock.lock();
            monitors(new Object(), monitor, both);
        });
    }

    /** The monitor that it waits on is not the last that it took. */
    static void lockout() {
        Outer outer = new Outer();
        Inner inner = new Inner();
        Cycles.awaitState(start("lockout-waiter", () -> {
            synchronized (outer) {
                synchronized (inner) {
                    try {
                        outer.wait();
                    } catch (InterruptedException e) {
                        throw new IllegalStateException(e);
                    }
                }
            }
        }), Thread.State.WAITING);
        start("lockout-other", () -> monitors(outer, inner, new CountDownLatch(1)));
    }

    public static void main(String[] args) throws Exception {
        Object left = new Object(), right = new Object();
        ReentrantLock one = new ReentrantLock(), two = new ReentrantLock();
        CountDownLatch inMonitors = new CountDownLatch(2), inLocks = new CountDownLatch(2);
        lockout();
        start("lock-a", () -> locks(one, two, inLocks));
        start("lock-b", () -> locks(two, one, inLocks));
        start("monitor-a", () -> monitors(left, right, inMonitors));
        start("monitor-b", () -> monitors(right, left, inMonitors));
        start("init-a", Alpha::new);
        start("init-b", Beta::new);
        mixed();
        Scenario.ready(request -> {
            System.gc();
            return "ok";
        });
    }
}
