import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Contended THREADS: a healthy JVM whose threads hand a few locks round all the time, amid frequent
 * safepoints. Waits and owners from different instants often look like a cycle. Any line on stdin is
 * answered with the number of rounds so far.
 */
public class Contended {
    static class Account {}

    static final Account[] MONITORS = {new Account(), new Account(), new Account()};
    static final Lock[] LOCKS = {
        new ReentrantLock(true), new ReentrantLock(true), new ReentrantReadWriteLock().writeLock()
    };
    static final LongAdder ROUNDS = new LongAdder();
    static volatile Object sink;

    static void work() {
        sink = new byte[2000];
        LockSupport.parkNanos(1000);
        ROUNDS.increment();
    }

    /** No thread holds two at once, so no real cycle can form. */
    static void round(ThreadLocalRandom random) throws InterruptedException {
        Account monitor = MONITORS[random.nextInt(MONITORS.length)];
        Lock lock = LOCKS[random.nextInt(LOCKS.length)];
        synchronized (monitor) {
            work();
            monitor.notify();
            if (random.nextInt(8) == 0) {
                monitor.wait(1);
            }
        }
        lock.lock();
        try {
            work();
        } finally {
            lock.unlock();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            Cycles.start("worker-" + i, () -> {
                while (true) {
                    round(ThreadLocalRandom.current());
                }
            });
        }
        Scenario.start("safepoints", () -> {
            while (true) {
                Thread.getAllStackTraces();
                Scenario.sleep(3);
            }
        });
        Scenario.ready(request -> ROUNDS.toString());
    }
}
