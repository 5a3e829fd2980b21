import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Hangs ROUNDS NAME...: relatives of the incidents, side by side in one JVM. Each method names its
 * threads after itself. ROUNDS of harmless use come first, so that the JDK's code is compiled.
 */
public class Hangs {
    static volatile Object sink;

    interface Body {
        void run() throws Exception;
    }

    static Runnable unchecked(Body body) {
        return () -> {
            try {
                body.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }

    static Thread start(String name, Body body) {
        return Scenario.start(name, unchecked(body));
    }

    static ThreadFactory named(String prefix) {
        AtomicInteger count = new AtomicInteger();
        // A wrapper hides the Worker from the Thread, as Tomcat's and Netty's factories do.
        return body -> new Thread(() -> body.run(), prefix + "-" + count.incrementAndGet());
    }

    static ExecutorService pool(String prefix, int size) {
        return Executors.newFixedThreadPool(size, named(prefix));
    }

    /** Runs the body on all workers at once. */
    static void onAll(Executor pool, int size, Body body) {
        CyclicBarrier all = new CyclicBarrier(size);
        for (int i = 0; i < size; i++) {
            pool.execute(unchecked(() -> {
                all.await();
                body.run();
            }));
        }
    }

    static void forever() {
        Scenario.sleep(Long.MAX_VALUE);
    }

    static void scheduled() {
        ScheduledExecutorService pool = Executors.newScheduledThreadPool(2, named("scheduled"));
        onAll(pool, 2, () -> pool.schedule(() -> 1, 1, TimeUnit.MILLISECONDS).get());
    }

    static void subclass() {
        ExecutorService pool = new ThreadPoolExecutor(3, 3, 0, TimeUnit.SECONDS,
                new ArrayBlockingQueue<>(50), named("subclass")) {
        };
        onAll(pool, 3, () -> pool.invokeAll(Arrays.<Callable<Integer>>asList(() -> 1, () -> 2)));
    }

    static void stages() {
        ExecutorService pool = pool("stages", 2);
        onAll(pool, 2, () -> CompletableFuture.allOf(CompletableFuture.runAsync(() -> { }, pool),
                CompletableFuture.supplyAsync(() -> 1, pool).thenApply(x -> x + 1)).get());
    }

    static void twoPools() {
        ExecutorService front = pool("twoPools-front", 2), back = pool("twoPools-back", 1);
        onAll(front, 2, () -> back.submit(() -> front.submit(() -> 1).get()).get());
    }

    static void forkJoin() {
        AtomicInteger count = new AtomicInteger();
        ForkJoinPool pool = new ForkJoinPool(2, own -> new ForkJoinWorkerThread(own) {
            {
                setName("forkJoin-" + count.incrementAndGet());
            }
        }, null, false);
        onAll(pool, 2, () -> {
            FutureTask<Integer> task = new FutureTask<>(() -> 1);
            pool.execute(task);
            task.get();
        });
    }

    static void latch() {
        ExecutorService pool = pool("latch", 2);
        onAll(pool, 2, () -> {
            CountDownLatch done = new CountDownLatch(1);
            pool.submit(done::countDown);
            done.await();
        });
    }

    static void completionService() {
        ExecutorService pool = pool("completionService", 2);
        onAll(pool, 2, () -> {
            CompletionService<Integer> results = new ExecutorCompletionService<>(pool);
            results.submit(() -> 1);
            results.take();
        });
    }

    static void runningStage() {
        ExecutorService pool = pool("runningStage-task", 1);
        Object lock = new Object();
        start("runningStage-caller", () -> {
            synchronized (lock) {
                CompletableFuture.supplyAsync(() -> {
                    synchronized (lock) {
                        return 1;
                    }
                }, pool).thenApply(x -> x + 1).join();
            }
        });
    }

    static void runningForkJoinTask() {
        ForkJoinPool pool = new ForkJoinPool(2, own -> new ForkJoinWorkerThread(own) {
            {
                setName("runningForkJoinTask-task");
            }
        }, null, false);
        Object lock = new Object();
        CountDownLatch started = new CountDownLatch(1);
        start("runningForkJoinTask-caller", () -> {
            synchronized (lock) {
                ForkJoinTask<?> task = pool.submit(() -> {
                    started.countDown();
                    synchronized (lock) {
                        sink = null;
                    }
                });
                started.await();
                task.join();
            }
        });
    }

    /** The writer waits for the second reader, which waits for a monitor that the writer holds. */
    static void secondReader() throws Exception {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        Object monitor = new Object();
        CountDownLatch first = new CountDownLatch(1);
        CyclicBarrier both = new CyclicBarrier(2);
        start("secondReader-first", () -> {
            lock.readLock().lock();
            first.countDown();
            forever();
        });
        first.await();
        start("secondReader-second", () -> {
            lock.readLock().lock();
            both.await();
            synchronized (monitor) {
                sink = null;
            }
        });
        start("secondReader-writer", () -> {
            synchronized (monitor) {
                both.await();
                lock.writeLock().lock();
            }
        });
    }

    /** A new reader queues behind a writer, which waits for a reader, which joins the new one. */
    static void behindWriter() {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        start("behindWriter-old", () -> {
            lock.readLock().lock();
            Thread writer = start("behindWriter-writer", () -> lock.writeLock().lock());
            while (!lock.hasQueuedThread(writer)) {
                Scenario.sleep(5);
            }
            start("behindWriter-new", () -> lock.readLock().lock()).join();
        });
    }

    static void abandoned() throws Exception {
        Lock lock = new ReentrantLock();
        start("abandoned-owner", lock::lock).join();
        start("abandoned-1", lock::lock);
        start("abandoned-2", lock::lock);
    }

    static void semaphore() throws Exception {
        Semaphore permits = new Semaphore(2);
        for (int i = 0; i < 7; i++) {
            start((i < 2 ? "semaphore-holder-" : "semaphore-waiter-") + i, () -> {
                permits.acquire();
                forever();
            });
            while (i < 2 && permits.availablePermits() > 1 - i) {
                Scenario.sleep(5);
            }
        }
    }

    static void slowTask() {
        Future<?> slow = pool("slowTask-worker", 1).submit(Hangs::forever);
        for (int i = 0; i < 4; i++) {
            start("slowTask-caller-" + i, slow::get);
        }
    }

    // What follows will end by itself, or could be ended by the program at any time.

    static void timedGet() {
        ExecutorService pool = pool("timedGet", 2);
        onAll(pool, 2, () -> pool.submit(() -> 1).get(1, TimeUnit.DAYS));
    }

    static void spareWorker() {
        ScheduledExecutorService pool = Executors.newScheduledThreadPool(3, named("spareWorker"));
        onAll(pool, 2, () -> pool.schedule(() -> 1, 1, TimeUnit.DAYS).get());
    }

    static void eitherStage() {
        ExecutorService pool = pool("eitherStage", 1);
        pool.execute(() -> CompletableFuture.anyOf(CompletableFuture.runAsync(() -> { }, pool),
                CompletableFuture.runAsync(Hangs::forever, pool("eitherStage-other", 1))).join());
    }

    static void consumers() {
        BlockingQueue<Object> work = new LinkedBlockingQueue<>();
        for (int i = 0; i < 4; i++) {
            start("consumers-" + i, () -> sink = work.take());
        }
    }

    /** Pools that wait for each other all the time, and never for long. */
    static void progress() {
        ExecutorService front = pool("progress-front", 3), back = pool("progress-back", 2);
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        Semaphore permits = new Semaphore(1, true);
        onAll(front, 3, () -> {
            for (int i = 0; ; i++) {
                Lock half = i % 3 == 0 ? lock.writeLock() : lock.readLock();
                half.lock();
                back.submit(() -> 1).get();
                half.unlock();
                permits.acquire();
                CompletableFuture.supplyAsync(() -> new byte[4096], back).thenApply(x -> x.length).join();
                permits.release();
            }
        });
    }

    static void warm(int rounds) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(1);
        ForkJoinPool forkJoin = new ForkJoinPool(1);
        // In case the pool's only worker sleeps through a task, as JDK 8's seems able to, another wakes it.
        CountDownLatch done = new CountDownLatch(1);
        Thread waker = start("waker", () -> {
            while (!done.await(100, TimeUnit.MILLISECONDS)) {
                forkJoin.submit(() -> 1);
            }
        });
        for (int i = 0; i < rounds; i++) {
            List<Future<?>> results = new ArrayList<>();
            for (int j = 0; j < 10; j++) {
                results.add(pool.submit(() -> 1));
                results.add(forkJoin.submit(() -> 1));
                results.add(CompletableFuture.supplyAsync(() -> 1, pool).thenApply(x -> x + 1));
            }
            for (Future<?> result : results) {
                result.get();
            }
        }
        done.countDown();
        waker.join();
        pool.shutdown();
        forkJoin.shutdown();
    }

    public static void main(String[] args) throws Exception {
        warm(Integer.parseInt(args[0]));
        for (int i = 1; i < args.length; i++) {
            Hangs.class.getDeclaredMethod(args[i]).invoke(null);
        }
        Scenario.ready();
    }
}
