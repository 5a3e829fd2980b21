import java.io.DataInputStream;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import sun.misc.Unsafe;

/**
 * Night [WORKERS]: a server at rest, which gets into trouble on request. "deadlock NAME" starts two
 * threads that deadlock, and "follow" one more that waits behind them. "spin" burns a core, "fill"
 * keeps 40 MB, and "churn" replaces threads and classes without end. "calm" undoes them all. "gc"
 * collects, "overflow" catches an OutOfMemoryError, "exit N" exits,
 * "crash" faults, and "swell" takes native memory without end.
 */
public class Night {
    static final List<Thread> TROUBLE = new ArrayList<>();
    static final List<byte[]> KEPT = new ArrayList<>();
    static ReentrantLock contested;
    static volatile long sink;

    interface Body {
        void run() throws Exception;
    }

    public static class Visitor0000000 implements Runnable {
        @Override
        public void run() {
            stay0000000();
        }

        static void stay0000000() {
            LockSupport.parkNanos(700_000_000);
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] code) {
            return defineClass(null, code, 0, code.length);
        }
    }

    static void trouble(String name, Body body) {
        TROUBLE.add(Scenario.start(name, () -> {
            try {
                body.run();
            } catch (Exception e) {
                sink++;
            }
        }));
    }

    static void cross(ReentrantLock first, ReentrantLock second, CyclicBarrier both) throws Exception {
        first.lock();
        try {
            both.await();
            second.lockInterruptibly();
        } finally {
            first.unlock();
        }
    }

    static void deadlock(String name) {
        ReentrantLock left = contested = new ReentrantLock(), right = new ReentrantLock();
        CyclicBarrier both = new CyclicBarrier(2);
        trouble(name + "-1", () -> cross(left, right, both));
        trouble(name + "-2", () -> cross(right, left, both));
    }

    static void spin() {
        while (!Thread.currentThread().isInterrupted()) {
            sink++;
        }
    }

    static void churn() throws Exception {
        String template;
        try (InputStream in = Night.class.getResourceAsStream("Night$Visitor0000000.class")) {
            byte[] code = new byte[in.available()];
            new DataInputStream(in).readFully(code);
            template = new String(code, StandardCharsets.ISO_8859_1);
        }
        for (int number = 1_000_000; ; number++) {
            byte[] code = template.replace("0000000", "" + number).getBytes(StandardCharsets.ISO_8859_1);
            Scenario.start("visitor-" + number, (Runnable) new Loader().define(code).getConstructor().newInstance());
            if (number % 500 == 0) {
                System.gc();
            }
            Thread.sleep(5);
        }
    }

    static Unsafe unsafe() throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        return (Unsafe) field.get(null);
    }

    static void swell() throws Exception {
        while (true) {
            unsafe().setMemory(unsafe().allocateMemory(1 << 20), 1 << 20, (byte) 1);
            Thread.sleep(5);
        }
    }

    static void calm() throws InterruptedException {
        TROUBLE.forEach(Thread::interrupt);
        for (Thread thread : TROUBLE) {
            thread.join();
        }
        TROUBLE.clear();
        KEPT.clear();
        System.gc();
    }

    static void obey(String[] words) throws Exception {
        switch (words[0]) {
            case "deadlock":
                deadlock(words[1]);
                break;
            case "follow":
                trouble("follower", contested::lockInterruptibly);
                break;
            case "spin":
                trouble("spinner", Night::spin);
                break;
            case "fill":
                for (int i = 0; i < 640; i++) {
                    KEPT.add(new byte[64 << 10]);
                }
                break;
            case "churn":
                trouble("churn", Night::churn);
                break;
            case "swell":
                trouble("swell", Night::swell);
                break;
            case "overflow":
                try {
                    sink = new long[100_000_000].length;
                } catch (OutOfMemoryError e) {
                    sink++;
                }
                break;
            case "gc":
                System.gc();
                break;
            case "exit":
                System.exit(Integer.parseInt(words[1]));
                break;
            case "crash":
                unsafe().putAddress(8, 1);
                break;
            default:
                calm();
        }
    }

    static void rest(CountDownLatch arrived) {
        arrived.countDown();
        while (true) {
            LockSupport.park();
        }
    }

    public static void main(String[] args) throws Exception {
        int workers = args.length > 0 ? Integer.parseInt(args[0]) : 2;
        CountDownLatch arrived = new CountDownLatch(workers);
        for (int i = 0; i < workers; i++) {
            Scenario.start("worker-" + i, () -> rest(arrived));
        }
        arrived.await();
        Scenario.ready(request -> {
            try {
                obey(request.split(" "));
                return "done";
            } catch (Exception e) {
                return e.toString();
            }
        });
    }
}
