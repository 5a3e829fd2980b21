/**
 * Hopping THREADS WORK: virtual threads named hopper-N yield all the time, with WORK rounds of
 * computing in between. They go left and right by turns through the same methods, so frames from two
 * different moments show: farLeftLeaf is only ever called under farLeft, with DEPTH + 1 farShared.
 */
public class Hopping {
    static final int DEPTH = 4;
    static final Object LOCK = new Object();
    static volatile long sink;
    static int work;
    static boolean contends;

    static void farWork() {
        for (int i = 0; i < work; i++) {
            sink++;
        }
    }

    static void farLeftLeaf() {
        Thread.yield();
        farWork();
    }

    static void farRightLeaf() {
        Thread.yield();
        farWork();
        if (contends) {
            synchronized (LOCK) {
                Thread.yield();
            }
        }
    }

    static long farShared(int depth, boolean left, long a, long b, long c, long d, long e) {
        if (depth > 0) {
            return farShared(depth - 1, left, a, b, c, d, e) + e;
        }
        if (left) {
            farLeftLeaf();
        } else {
            farRightLeaf();
        }
        return a + b + c + d;
    }

    static void farLeft() {
        sink += farShared(DEPTH, true, 1, 2, 3, 4, 5);
        farWork();
    }

    static void farRight() {
        sink += farShared(DEPTH, false, 1, 2, 3, 4, 5);
        farWork();
    }

    static void hop(int rounds) {
        for (int i = 0; i != rounds; i++) {
            farLeft();
            farRight();
        }
    }

    public static void main(String[] args) throws Exception {
        contends = Runtime.version().feature() >= 24;
        Thread.ofVirtual().start(() -> hop(3000)).join();
        work = Integer.parseInt(args[1]);
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            Thread.ofVirtual().name("hopper-" + i).start(() -> hop(-1));
        }
        Scenario.ready();
    }
}
