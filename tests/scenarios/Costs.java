import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/**
 * Allocates, waits for locks and touches memory in known amounts, each on request.
 *
 * <p>"allocate MB RATE" answers with the JVM's count of the bytes, of which sixty, thirty and ten
 * take their shares. A RATE of 0 MB/s is no limit. "contend MILLIS" answers with the nanoseconds
 * that were spent waiting for the monitor, and for the lock. "touch" leaks 64 MB in C and 32 MB of
 * direct buffers, and touches 128 MB more that it gives back. "hog" has a busy thread keep the
 * monitor from another for good. "jam" starts threads that wait for other kinds of lock.
 */
public class Costs {
    static final class Ledger {}

    static final int MB = 1 << 20;
    static final Ledger MONITOR = new Ledger();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final List<Object> KEPT = new ArrayList<>();
    static volatile Object sink;
    static volatile long steps;

    static native void leak(int megabytes);

    static native void churn(int megabytes);

    static void sixty() {
        sink = new byte[600 - 16];
    }

    static void thirty() {
        sink = new long[(304 - 16) / 8];
    }

    static void ten() {
        sink = new int[(96 - 16) / 4];
    }

    static long allocated() {
        return ((com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean())
                .getThreadAllocatedBytes(Thread.currentThread().getId());
    }

    /** The order is random, so that it keeps no step with the size of a TLAB. */
    static void allocateOne(long random) {
        long choice = (random >>> 33) % 3;
        if (choice == 0) {
            sixty();
        } else if (choice == 1) {
            thirty();
        } else {
            ten();
        }
    }

    static long allocate(long megabytes, long rate) {
        long before = allocated();
        long start = System.nanoTime();
        long random = start;
        for (long done = 0; done < megabytes; done++) {
            for (int i = 0; i < 3 * MB / 1000; i++) {
                random = random * 6364136223846793005L + 1442695040888963407L;
                allocateOne(random);
            }
            while (rate > 0 && System.nanoTime() - start < done * 1000000000 / rate) {
                Scenario.sleep(1);
            }
        }
        return allocated() - before;
    }

    /** Computes for so many steps after each KB. Answers with the nanoseconds that it all took. */
    static long work(long megabytes, long stepsPerKb) {
        long start = System.nanoTime();
        long random = start;
        for (long i = 0; i < megabytes * MB / 1000; i++) {
            for (long step = 0; step < stepsPerKb; step++) {
                random = (random ^ random >>> 29) * 6364136223846793005L + 1;
            }
            sixty();
            thirty();
            ten();
        }
        steps = random;
        return System.nanoTime() - start;
    }

    static void holdMonitor() {
        Scenario.sleep(15);
    }

    static void holdLock() {
        Scenario.sleep(15);
    }

    static void enterMonitor(AtomicLong waited) {
        long start = System.nanoTime();
        synchronized (MONITOR) {
            waited.addAndGet(System.nanoTime() - start);
            holdMonitor();
        }
    }

    static void takeLock(AtomicLong waited) {
        long start = System.nanoTime();
        LOCK.lock();
        try {
            waited.addAndGet(System.nanoTime() - start);
            holdLock();
        } finally {
            LOCK.unlock();
        }
    }

    static String contend(ExecutorService pool, long millis) throws Exception {
        AtomicLong[] waited = {new AtomicLong(), new AtomicLong()};
        long end = System.nanoTime() + millis * 1000000;
        List<java.util.concurrent.Callable<Object>> tasks = new ArrayList<>();
        for (int i = 0; i < 7; i++) {
            boolean forMonitor = i < 4;
            tasks.add(() -> {
                while (System.nanoTime() < end) {
                    if (forMonitor) {
                        enterMonitor(waited[0]);
                    } else {
                        takeLock(waited[1]);
                    }
                    Scenario.sleep(2);
                }
                return null;
            });
        }
        pool.invokeAll(tasks);
        return waited[0] + " " + waited[1];
    }

    static void hog() {
        synchronized (MONITOR) {
            Scenario.start("waiter", () -> enterMonitor(new AtomicLong()));
            while (true) {
                steps++;
            }
        }
    }

    static String jam() {
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        StampedLock stamped = new StampedLock();
        shared.readLock().lock();
        stamped.writeLock();
        Scenario.start("writer", () -> shared.writeLock().lock());
        Scenario.start("stamped", stamped::readLock);
        Scenario.start("permit", new Semaphore(0)::acquireUninterruptibly);
        Scenario.start("future", new CompletableFuture<Object>()::join);
        Scenario.sleep(700);
        return "ok";
    }

    static void pileUpBuffer() {
        KEPT.add(ByteBuffer.allocateDirect(MB));
    }

    static void fillHeap() {
        KEPT.add(new byte[MB / 4]);
    }

    static String touch() {
        for (int i = 0; i < 32; i++) {
            leak(2);
            churn(4);
            pileUpBuffer();
            fillHeap();
            Scenario.sleep(10);
        }
        return "ok";
    }

    static String answer(ExecutorService pool, String[] words) throws Exception {
        switch (words[0]) {
            case "allocate":
                return "" + allocate(Long.parseLong(words[1]), Long.parseLong(words[2]));
            case "work":
                return "" + work(Long.parseLong(words[1]), Long.parseLong(words[2]));
            case "contend":
                return contend(pool, Long.parseLong(words[1]));
            case "jam":
                return jam();
            case "hog":
                steps = 0;
                Scenario.start("hog", Costs::hog);
                while (steps == 0) {
                    Scenario.sleep(1);
                }
                return "ok";
            default:
                return touch();
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("costs");
        ExecutorService pool = Executors.newFixedThreadPool(10);
        ((java.util.concurrent.ThreadPoolExecutor) pool).prestartAllCoreThreads();
        allocated();
        // The first method that gets hot enough for C2 allocates all string constants of its class.
        work(1, 20000);
        Scenario.ready(request -> {
            try {
                return answer(pool, request.split(" "));
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
    }
}
