import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.Selector;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Shapes DEPTH: one resting thread for each shape of frame. With -Xbatch, "deoptimised" rests under
 * a compiled Shapes.speculate that has since been invalidated, and "osr" under an OSR compilation
 * of Shapes.loop. "deep" rests under DEPTH + 1 calls of Shapes.descend.
 */
public class Shapes {
    static final Semaphore ARRIVED = new Semaphore(0);
    static final int WARM = 30_000;
    static volatile int sink;

    interface Body {
        void run() throws Throwable;
    }

    interface Leaf {
        void visit(int round);
    }

    /** Calls through these are megamorphic, so that the one that rests surprises no compiler. */
    static final Leaf[] IDLE = {round -> {}, round -> {}, round -> {}};
    static final Leaf REST = round -> rest();

    static class Base {
        int step() {
            return 1;
        }
    }

    static class Latecomer extends Base {
        @Override
        int step() {
            return 2;
        }
    }

    static class Initialiser {
        static {
            rest();
        }

        static void touch() {}
    }

    public static class Constructed {
        public Constructed() {
            rest();
        }
    }

    static void rest() {
        ARRIVED.release();
        while (true) {
            LockSupport.park();
        }
    }

    public static int visit(Leaf leaf, int round) {
        leaf.visit(round);
        return round;
    }

    static int speculate(Base base, Leaf leaf) {
        return visit(leaf, base.step()) + base.step();
    }

    static void loop(Leaf[] leaves) {
        for (int round = 0; ; round++) {
            leaves[round & 3].visit(round);
        }
    }

    static void restLate(int round) {
        if (round > 500_000) {
            rest();
        }
    }

    static int descend(int depth) {
        return depth == 0 ? visit(REST, 0) : descend(depth - 1) + 1;
    }

    static long manyArguments(Leaf leaf, long a, long b, long c, long d, long e, long f, double g,
            long h, long i) {
        return visit(leaf, 0) + a + b + c + d + e + f + (long) g + h + i;
    }

    static synchronized void locked(Leaf leaf) {
        synchronized (leaf) {
            try {
                throw new IllegalStateException();
            } catch (IllegalStateException e) {
                leaf.visit(0);
            }
        }
    }

    interface Trip {
        void take(Leaf leaf) throws Throwable;
    }

    static void warmThenRest(int rounds, Trip trip) throws Throwable {
        for (int i = 0; i < rounds; i++) {
            trip.take(IDLE[i % 3]);
        }
        trip.take(REST);
    }

    static void start(String name, Body body) {
        Thread thread = new Thread(null, () -> {
            try {
                body.run();
            } catch (Throwable e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        }, name, name.equals("deep") ? 64 << 20 : 0);
        thread.setDaemon(true);
        thread.start();
        ARRIVED.acquireUninterruptibly();
    }

    public static void main(String[] args) throws Exception {
        Method visit = Shapes.class.getMethod("visit", Leaf.class, int.class);
        MethodHandle bound = MethodHandles.insertArguments(MethodHandles.lookup().unreflect(visit), 1, 7)
                .asType(MethodType.methodType(Object.class, Object.class));
        Base base = new Base();

        start("deoptimised", () -> warmThenRest(WARM, leaf -> sink = speculate(base, leaf)));
        Class.forName("Shapes$Latecomer").getDeclaredConstructor().newInstance();
        start("osr", () -> loop(new Leaf[] {IDLE[0], IDLE[1], IDLE[2], Shapes::restLate}));
        start("reflection", () -> visit.invoke(null, REST, 0));
        start("hot-reflection", () -> warmThenRest(WARM, leaf -> visit.invoke(null, leaf, 0)));
        start("constructor", () -> Constructed.class.getConstructor().newInstance());
        start("handle", () -> bound.invokeWithArguments(REST));
        start("hot-handle", () -> warmThenRest(WARM, leaf -> bound.invoke(leaf)));
        start("proxy", () -> ((Runnable) Proxy.newProxyInstance(Shapes.class.getClassLoader(),
                new Class<?>[] {Runnable.class}, (proxy, method, rest) -> visit(REST, 0))).run());
        start("initialiser", () -> Initialiser.touch());
        start("stream", () -> IntStream.range(0, 9).boxed().map(i -> visit(REST, i)).forEach(i -> {}));
        start("arguments", () -> warmThenRest(WARM, leaf -> manyArguments(leaf, 1, 2, 3, 4, 5, 6, 7, 8, 9)));
        start("locked", () -> warmThenRest(3000, Shapes::locked));
        start("deep", () -> descend(Integer.parseInt(args[0])));
        start("accept", () -> {
            ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
            ARRIVED.release();
            socket.accept();
        });
        start("select", () -> {
            Selector selector = Selector.open();
            ARRIVED.release();
            selector.select();
        });
        Scenario.ready();
    }
}
