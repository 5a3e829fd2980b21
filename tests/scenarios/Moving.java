import java.io.DataInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntBinaryOperator;

/**
 * Threads whose names, locals, frames and waits all follow from the ints in their own frames, while
 * the collector keeps moving objects into the places of their like and classes come and go.
 * testkit/truth.py has the rules.
 */
public class Moving {
    static final int LINKS = 7;
    static volatile Object sink;

    static String label(int id, int round) {
        return new StringBuilder().append(id).append('/').append(round).toString();
    }

    /** Waits for the link before it: by a monitor, a lock or a join, as its id says. */
    static final class Link implements Runnable {
        final ReentrantLock lock = new ReentrantLock();
        final CountDownLatch held = new CountDownLatch(1);
        final CountDownLatch end = new CountDownLatch(1);
        final Link before;
        final Thread thread;
        final int number;

        Link(int number, Link before) {
            this.before = before;
            this.number = number;
            thread = new Thread(this, "link-" + number);
        }

        public void run() {
            lock.lock();
            synchronized (this) {
                held.countDown();
                try {
                    awaitTurn(number, 0, label(number, 0));
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            }
            lock.unlock();
        }

        void awaitTurn(int id, int round, String text) throws InterruptedException {
            if (before == null) {
                end.await();
            } else if (id % 3 == 0) {
                synchronized (before) {
                    sink = text;
                }
            } else if (id % 3 == 1) {
                before.lock.lock();
            } else {
                before.thread.join();
            }
            sink = label(id, round) + text;
        }
    }

    /** Spare links are freed one by one, so that the others slide into their places. */
    static void chain(int first) throws InterruptedException {
        List<Link> spare = new ArrayList<>();
        List<Link> links = new ArrayList<>();
        for (int i = 0; i < LINKS; i++) {
            spare.add(new Link(first + 50 + i, null));
        }
        for (int i = 0; i < LINKS; i++) {
            links.add(new Link(first + i, i == 0 ? null : links.get(i - 1)));
        }
        for (Link link : links) {
            link.thread.start();
            link.held.await();
        }
        while (!spare.isEmpty()) {
            spare.remove(0);
            for (int i = 0; i < 4; i++) {
                for (int j = 0; j < 600; j++) {
                    sink = new byte[1024];
                }
                Scenario.sleep(4);
            }
            System.gc();
        }
        links.get(0).end.countDown();
        for (Link link : links) {
            link.thread.join();
        }
    }

    /** The template of the classes that come and go. Each copy has its number for the zeros. */
    public static final class Plugin0000 implements IntBinaryOperator {
        public int applyAsInt(int id, int round) {
            return work0000(id, round);
        }

        static int work0000(int id, int round) {
            return descend(id, round, round % 4) + id + round;
        }
    }

    static final class Loader extends ClassLoader {
        IntBinaryOperator plugin(String template, int number) throws Exception {
            String digits = Integer.toString(10000 + number).substring(1);
            byte[] bytes = template.replace("0000", digits).getBytes(StandardCharsets.ISO_8859_1);
            return (IntBinaryOperator) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    public static int descend(int id, int round, int depth) {
        String text = label(id, round);
        int[] numbers = {id, round, depth};
        if (depth > 0) {
            descend(id, round, depth - 1);
        } else {
            LockSupport.parkNanos(2_000_000);
        }
        sink = text;
        sink = numbers;
        return id + round + depth;
    }

    static void work(String kind, int id, String template) throws Exception {
        IntBinaryOperator plugin = null;
        for (int round = 0; ; round++) {
            if (round % 16 == 0) {
                plugin = new Loader().plugin(template, round / 16 % 10000);
            }
            Thread.currentThread().setName(kind + label(id, round));
            plugin.applyAsInt(id, round);
        }
    }

    interface Body {
        void run() throws Exception;
    }

    static Runnable orHalt(Body body) {
        return () -> {
            try {
                body.run();
            } catch (Exception e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        };
    }

    static void deadlock() {
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        Thread first = new Thread(() -> {
            synchronized (monitor) {
                lock.lock();
            }
        }, "dead-a");
        Thread second = Scenario.start("dead-b", () -> {
            lock.lock();
            first.start();
            while (!lock.hasQueuedThreads()) {
                Scenario.sleep(1);
            }
            synchronized (monitor) {
                sink = monitor;
            }
        });
        while (!lock.hasQueuedThreads() || second.getState() != Thread.State.BLOCKED) {
            Scenario.sleep(1);
        }
    }

    public static void main(String[] args) throws Exception {
        InputStream in = Moving.class.getResourceAsStream("Moving$Plugin0000.class");
        byte[] bytes = new byte[in.available()];
        new DataInputStream(in).readFully(bytes);
        String template = new String(bytes, StandardCharsets.ISO_8859_1);
        deadlock();
        chain(100); /* so that no link has to load a class later */
        Scenario.start("chains", orHalt(() -> {
            for (int first = 200; ; first += 100) {
                chain(first);
            }
        }));
        for (int i = 1; i <= 2; i++) {
            int id = i;
            Scenario.start("starting", orHalt(() -> work("worker-", id, template)));
            if (args.length > 0) {
                Thread.class.getMethod("startVirtualThread", Runnable.class)
                    .invoke(null, orHalt(() -> work("virtual-", 10 + id, template)));
            }
        }
        Scenario.ready();
    }
}
