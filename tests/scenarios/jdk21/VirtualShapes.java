import java.lang.reflect.Method;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/**
 * VirtualShapes ROUNDS: after ROUNDS of warming up, virtual threads come to rest in every way, from
 * every kind of container. Methods named far* are not to be inlined, and those named slow* not to be
 * compiled. A request collects the heap.
 */
public class VirtualShapes {
    static final Semaphore ARRIVED = new Semaphore(0);
    static final Object HELD = new Object();
    /* Parked threads are collected together with an executor that nothing refers to. */
    static final Executor PER_TASK = Executors.newThreadPerTaskExecutor(named("per-task"));
    static final Executor POOL = Executors.newFixedThreadPool(1, named("pooled"));
    static final Executor UNNAMED = Executors.newVirtualThreadPerTaskExecutor();
    static volatile Object sink;

    static void slowRest() {
        ARRIVED.release();
        while (true) {
            LockSupport.park();
        }
    }

    static void slowCall(Runnable leaf) {
        leaf.run();
    }

    /** It has more arguments than there are registers for them. */
    static long farDescend(int depth, long a, long b, long c, long d, long e, String label,
            Runnable leaf) {
        long below = 0;
        if (depth == 0) {
            slowCall(leaf);
        } else if (depth % 3 == 0) {
            below = slowDescend(depth - 1, label, leaf);
        } else {
            below = farDescend(depth - 1, a, b, c, d, e, label, leaf);
        }
        return below + depth + a + b + c + d + e + label.length();
    }

    static long slowDescend(int depth, String label, Runnable leaf) {
        return farDescend(depth, 1, 2, 3, 4, 5, label, leaf);
    }

    static Runnable deep(String label, Runnable leaf) {
        return () -> {
            for (int i = 0; i < 100; i++) {
                sink = new byte[1000];
            }
            slowDescend(8, new String(label.toCharArray()), leaf);
        };
    }

    /** Each collection closes a chunk, so the frames of the two levels lie in different ones. */
    static void acrossChunks() {
        Scenario.sleep(1);
        System.gc();
        deep("upper", VirtualShapes::slowRest).run();
    }

    static class Stuck {
        static {
            slowRest();
        }

        static void touch() {}
    }

    static void inInitialiser() {
        Scenario.sleep(1);
        Stuck.touch();
    }

    static void holding() {
        Scenario.sleep(1);
        synchronized (HELD) {
            slowRest();
        }
    }

    static void farEnter(Object lock) {
        synchronized (lock) {
            sink = lock;
        }
    }

    static void entering() {
        ARRIVED.release();
        farEnter(HELD);
    }

    static void waiting() {
        Object lock = new Object();
        synchronized (lock) {
            ARRIVED.release();
            try {
                lock.wait();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** By reflection, since the API is a preview that changes. */
    static void inScope(String name, Runnable body) {
        try {
            Class<?> type = Class.forName("java.util.concurrent.StructuredTaskScope");
            Object scope = type.isInterface() ? type.getMethod("open").invoke(null)
                                              : type.getConstructor().newInstance();
            Method fork = type.getMethod("fork", Callable.class);
            fork.invoke(scope, Executors.callable(() -> {
                Thread.currentThread().setName(name);
                body.run();
            }));
            type.getMethod("join").invoke(scope);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static ThreadFactory named(String name) {
        return Thread.ofVirtual().name(name).factory();
    }

    static void start(String name, Runnable body) {
        named(name).newThread(deep(name, body)).start();
        ARRIVED.acquireUninterruptibly();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            slowDescend(8, "warm", () -> farEnter(new Object()));
        }
        Runnable rest = VirtualShapes::slowRest;
        start("chunks", VirtualShapes::acrossChunks);
        start("parked", rest);
        start("sleeping", () -> {
            ARRIVED.release();
            Scenario.sleep(Integer.MAX_VALUE);
        });
        start("initialising", VirtualShapes::inInitialiser);
        start("holding", VirtualShapes::holding);
        start("entering", VirtualShapes::entering);
        start("waiting", VirtualShapes::waiting);
        start("scope-owner", () -> inScope("forked", deep("forked", rest)));
        Scenario.start("platform-owner", () -> inScope("forked-by-platform", rest));
        PER_TASK.execute(deep("per-task", rest));
        POOL.execute(deep("pooled", rest));
        for (int i = 0; i < 200; i++) {
            UNNAMED.execute(rest);
        }
        ARRIVED.acquire(203);
        Scenario.ready(request -> {
            System.gc();
            return "ok";
        });
    }
}
