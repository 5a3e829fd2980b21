import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * The less common cycles. The threads of one share the first word of their names. "timed" is a cycle
 * that a timeout will end, and so no deadlock. "family" closes its cycle only at the first line on
 * stdin, which should come once "family-derived" waits. Every line runs the collector.
 */
public class Cycles {
    interface Step {
        void run() throws Exception;
    }

    static Thread start(String name, Step step) {
        return Scenario.start(name, () -> {
            try {
                step.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
    }

    static void meet(CountDownLatch latch) {
        latch.countDown();
        while (latch.getCount() > 0) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    static void awaitState(Thread thread, Thread.State state) {
        while (thread.getState() != state) {
            Scenario.sleep(1);
        }
    }

    static final CountDownLatch IN_BASE = new CountDownLatch(2), MAY_GO_ON = new CountDownLatch(2);

    /** Derived is marked as being initialised, and then waits for Base, with no frame of its own. */
    static class Base {
        static {
            meet(IN_BASE);
            meet(MAY_GO_ON);
            new Derived();
        }
    }

    static class Derived extends Base {}

    static class Eager {
        static {
            try {
                Scenario.start("join-worker", Cycles::useEager).join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static void useEager() {
        new Eager();
    }

    static void initialisers() {
        start("family-base", Base::new);
        start("family-derived", () -> {
            meet(IN_BASE);
            new Derived();
        });
        start("join-starter", Cycles::useEager);
    }

    static void lockout() {
        Object outer = new Object(), inner = new Object();
        awaitState(start("lockout-waiter", () -> {
            synchronized (outer) {
                synchronized (inner) {
                    inner.wait(100_000_000);
                }
            }
        }), Thread.State.TIMED_WAITING);
        start("lockout-notifier", () -> {
            synchronized (inner) {
                synchronized (outer) {
                    inner.notify();
                }
            }
        });
    }

    static void signalled() {
        ReentrantLock outer = new ReentrantLock(), inner = new ReentrantLock();
        Condition condition = inner.newCondition();
        awaitState(start("signal-waiter", () -> {
            outer.lock();
            inner.lock();
            condition.await();
        }), Thread.State.WAITING);
        start("signal-sender", () -> {
            inner.lock();
            condition.signal();
            outer.lock();
        });
    }

    static void ring() {
        CountDownLatch all = new CountDownLatch(3);
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        ReentrantReadWriteLock table = new ReentrantReadWriteLock();
        start("ring-1", () -> {
            synchronized (monitor) {
                meet(all);
                lock.lockInterruptibly();
            }
        });
        start("ring-2", () -> {
            lock.lock();
            meet(all);
            table.readLock().lock();
        });
        start("ring-3", () -> {
            table.writeLock().lock();
            meet(all);
            synchronized (monitor) {
                throw new AssertionError("no deadlock");
            }
        });
    }

    static void timed() {
        CountDownLatch all = new CountDownLatch(2);
        ReentrantLock one = new ReentrantLock(), two = new ReentrantLock();
        start("timed-a", () -> {
            one.lock();
            meet(all);
            two.lock();
        });
        start("timed-b", () -> {
            two.lock();
            meet(all);
            one.tryLock(1, TimeUnit.DAYS);
        });
    }

    public static void main(String[] args) throws Exception {
        initialisers();
        lockout();
        signalled();
        ring();
        timed();
        start("upgrade", () -> {
            ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
            lock.readLock().lock();
            lock.writeLock().lock();
        });
        Scenario.ready(request -> {
            MAY_GO_ON.countDown();
            System.gc();
            System.gc();
            return "ok";
        });
    }
}
