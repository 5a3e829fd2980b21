import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Locks ROUNDS [moving]: threads at rest that hold, and wait for, every kind of lock, with no deadlock.
 * Their methods first run ROUNDS times. Any line on stdin makes the collector move the locks, and with
 * `moving` it does so all the time.
 */
public class Locks {
    static class Outer {}

    static class Inner {
        synchronized void method(Runnable leaf) {
            ofClass(leaf);
        }
    }

    static class Local {}

    static class Guard {}

    static class Mailbox {}

    static class Relocked {}

    static class Foreign {}

    static class Uncontended {}

    static class Device {
        synchronized native void use(boolean stay);

        static synchronized native void useAll(boolean stay);
    }

    interface Step {
        void run() throws Exception;
    }

    static volatile Object sink;
    static final List<Object> GARBAGE = new ArrayList<>();

    static native void enterAndStay(Object monitor);

    static synchronized void ofClass(Runnable leaf) {
        leaf.run();
    }

    static void nest(Outer outer, Inner inner, Runnable leaf) {
        synchronized (outer) {
            inner.method(leaf);
        }
    }

    static void lockLocal(Runnable leaf) {
        synchronized (new Local()) {
            leaf.run();
        }
    }

    static void both(Object first, Object second, Runnable leaf) {
        synchronized (first) {
            synchronized (second) {
                leaf.run();
            }
        }
    }

    static void rest() {
        while (true) {
            LockSupport.park();
        }
    }

    static Runnable unchecked(Step step) {
        return () -> {
            try {
                step.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }

    static Thread settle(String name, Thread.State state, Step step) {
        Thread thread = Scenario.start(name, unchecked(step));
        while (thread.getState() != state) {
            Scenario.sleep(1);
        }
        return thread;
    }

    static Thread waiting(String name, Step step) {
        return settle(name, Thread.State.WAITING, step);
    }

    static Thread blocked(String name, Step step) {
        return settle(name, Thread.State.BLOCKED, step);
    }

    static void inNative(String name, Step step) {
        Scenario.start(name, unchecked(step));
        awaitStay();
    }

    static native void awaitStay();

    /** Garbage around an object makes its region worth moving. */
    static <T> T amongGarbage(T object) {
        for (int i = 0; i < 100; i++) {
            GARBAGE.add(new byte[1000]);
        }
        return object;
    }

    static void warm(int rounds) {
        Runnable[] leaves = {() -> sink = null, () -> sink = "", () -> sink = " "};
        Device device = new Device();
        for (int i = 0; i < rounds; i++) {
            nest(new Outer(), new Inner(), leaves[i % 3]);
            lockLocal(leaves[i % 3]);
            both(leaves, device, leaves[i % 3]);
            device.use(false);
            Device.useAll(false);
        }
    }

    static void monitors() {
        Outer outer = amongGarbage(new Outer());
        Inner inner = amongGarbage(new Inner());
        Mailbox mailbox = amongGarbage(new Mailbox());
        Relocked relocked = amongGarbage(new Relocked());
        waiting("nested", () -> nest(outer, inner, Locks::rest));
        blocked("entering-block", () -> both(new Guard(), outer, Locks::rest));
        blocked("entering-method", () -> nest(new Outer(), inner, Locks::rest));
        blocked("entering-class", () -> ofClass(Locks::rest));
        waiting("local", () -> lockLocal(Locks::rest));
        Uncontended twice = amongGarbage(new Uncontended());
        waiting("recursive", () -> both(twice, twice, Locks::rest));
        for (String name : new String[] {"twin-1", "twin-2"}) {
            waiting(name, () -> both(new Guard(), new Uncontended(), Locks::rest));
        }
        waiting("waiter", () -> both(mailbox, new Guard(), unchecked(mailbox::wait)));
        waiting("relocker", () -> both(new Guard(), relocked, unchecked(relocked::wait)));
        waiting("notifier", () -> both(new Guard(), relocked, () -> {
            relocked.notify();
            rest();
        }));
    }

    static void natives() {
        Device device = amongGarbage(new Device());
        Foreign foreign = amongGarbage(new Foreign());
        inNative("native", () -> device.use(true));
        blocked("entering-native", () -> device.use(true));
        inNative("static-native", () -> Device.useAll(true));
        inNative("jni", () -> enterAndStay(foreign));
        blocked("behind-jni", () -> both(new Guard(), foreign, Locks::rest));
    }

    static void holding(String name, Runnable take) {
        waiting(name, () -> {
            take.run();
            rest();
        });
    }

    static void synchronizers() {
        ReentrantLock lock = new ReentrantLock(), abandoned = new ReentrantLock(true);
        ReentrantReadWriteLock written = new ReentrantReadWriteLock();
        ReentrantReadWriteLock read = new ReentrantReadWriteLock(true);
        Condition condition = lock.newCondition();
        waiting("awaiting", () -> {
            lock.lock();
            condition.await();
        });
        holding("owner", lock::lock);
        Thread contender = waiting("contender", lock::lock);
        settle("impatient", Thread.State.TIMED_WAITING, () -> lock.tryLock(1, TimeUnit.DAYS));
        holding("writer", written.writeLock()::lock);
        waiting("behind-writer", written.readLock()::lock);
        holding("reader", read.readLock()::lock);
        waiting("behind-reader", read.writeLock()::lock);
        settle("careless", Thread.State.TERMINATED, abandoned::lock);
        waiting("behind-careless", abandoned::lock);
        waiting("latched", new CountDownLatch(1)::await);
        waiting("joiner", contender::join);
    }

    static String collect(String request) {
        GARBAGE.clear();
        for (int round = 0; round < 3; round++) {
            System.gc();
            for (int i = 0; i < 4000; i++) {
                sink = new long[100];
            }
        }
        return "ok";
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("locks");
        warm(Integer.parseInt(args[0]));
        monitors();
        natives();
        synchronizers();
        if (args.length > 1) {
            Scenario.start("allocating", () -> {
                while (true) {
                    sink = new long[10_000];
                }
            });
        }
        Scenario.ready(Locks::collect);
    }
}
