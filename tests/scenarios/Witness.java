import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A JVM that would notice harm. "epoll" counts EINTRs and "idle" never wakes. Between the requests
 * "spin" and "rest", "worker" checks its own arithmetic and queues real-time signals to itself.
 * "report" gives "SENT RECEIVED FROM_OUTSIDE EINTR WRONG_RESULTS". After "compute" the worker makes
 * no system calls, and "crowd N" starts N more threads like that.
 */
public class Witness {
    static final Semaphore WORK = new Semaphore(0), RESTED = new Semaphore(0);
    static final AtomicLong WRONG = new AtomicLong();
    static volatile boolean spinning, signalling;
    static volatile long[] boxed;

    static native void install();

    static native void signalSelf();

    static native void waitInEpoll();

    static native void waitForVforkChild();

    static native void waitOnSignalStack();

    static native void waitBelow(long bytes);

    static native void exec();

    static native String counts();

    static long checksum(long seed) {
        for (int i = 0; i < 5000; i++) {
            seed = seed * 6364136223846793005L + i;
        }
        return seed;
    }

    static void spin() {
        for (long expected = checksum(1); spinning; ) {
            long[] box = boxed = new long[100]; // now and then this hits alloc mode's breakpoint
            box[0] = checksum(1);
            if (box[0] != expected) {
                WRONG.incrementAndGet();
            }
            if (signalling) {
                signalSelf();
            }
        }
    }

    static void work() {
        while (true) {
            WORK.acquireUninterruptibly();
            spin();
            RESTED.release();
        }
    }

    static void idle() {
        while (true) {
            LockSupport.park();
        }
    }

    static void startCrowd(int count) {
        CountDownLatch gate = new CountDownLatch(1);
        for (int i = 0; i < count; i++) {
            Scenario.start("crowd-" + i, () -> {
                while (gate.getCount() > 0) {
                    Scenario.sleep(20);
                }
                spin();
            });
        }
        gate.countDown();
    }

    static void startDeep(int count, long bytes) {
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(null, () -> waitBelow(bytes), "deep-" + i, bytes + (1 << 20));
            thread.setDaemon(true);
            thread.start();
        }
    }

    static String answer(String request) {
        String[] words = request.split(" ");
        switch (words[0]) {
            case "spin":
            case "compute":
                signalling = words[0].equals("spin");
                spinning = true;
                WORK.release();
                break;
            case "rest":
                spinning = false;
                RESTED.acquireUninterruptibly();
                break;
            case "crowd":
                startCrowd(Integer.parseInt(words[1]));
                break;
            case "deep":
                startDeep(Integer.parseInt(words[1]), Long.parseLong(words[2]));
                break;
            case "long-name":
                Scenario.start(new String(new char[Integer.parseInt(words[1])]).replace('\0', 'x'), Witness::idle);
                break;
            case "vfork":
                Scenario.start("vfork", Witness::waitForVforkChild);
                break;
            case "signal-stack":
                Scenario.start("signal-stack", Witness::waitOnSignalStack);
                break;
            case "exec":
                exec();
                break;
            case "exit":
                Runtime.getRuntime().halt(7);
                break;
            default:
                return counts() + " " + WRONG;
        }
        return "ok";
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("witness");
        install();
        Scenario.start("worker", Witness::work);
        Scenario.start("epoll", Witness::waitInEpoll);
        Scenario.start("idle", Witness::idle);
        Scenario.ready(Witness::answer);
    }
}
