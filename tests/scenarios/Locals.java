import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Locals ROUNDS: after ROUNDS of warming up, threads rest in methods whose values are known. Those
 * named far* are not to be inlined, and rest is not to be compiled. The request "wake" makes them
 * run their innermost frames again; a number collects the heap that many times.
 */
public class Locals {
    enum Colour {
        RED,
        GREEN {}
    }

    static final class Point {
        int x;

        Point(int x) {
            this.x = x;
        }
    }

    static final Semaphore RESTING = new Semaphore(0);
    static final String LONG_TEXT = new String(new char[1000]).replace('\0', 'x');
    static volatile Object sink;
    static volatile long total;
    static volatile int one = 1;

    static void rest(boolean stay) {
        if (stay) {
            RESTING.release();
            while (true) {
                LockSupport.park();
            }
        }
    }

    static void farUse(Object... values) {
        total += values.length;
    }

    static void farPrimitives(boolean stay, byte b, char c, short s, int i, long l, float f, double d) {
        long derived = l * i;
        long constantLong = -0x123456789abL;
        double constantDouble = -2.5e-10;
        float constantFloat = 0.1f;
        {
            int ended = i + 1;
            total += ended;
        }
        rest(stay);
        int later = one;
        farUse(stay, b, c, s, i, l, f, d, derived, constantLong, constantDouble, constantFloat, later);
    }

    /** Objects lie among garbage, so that every collector has reason to move them. */
    static <T> T amidGarbage(T object, boolean stay) {
        for (int i = 0; stay && i < 300; i++) {
            sink = new byte[1000];
        }
        return object;
    }

    <T extends Comparable<T>> void farObjects(boolean stay, String text, String wide, T box,
            int[] numbers, Object[] mixed, long[][] grid, Point point, Object nothing)
            throws IllegalStateException {
        String cut = LONG_TEXT;
        Colour colour = Colour.GREEN;
        Class<?> type = String[].class;
        try {
            rest(stay);
        } catch (ArithmeticException e) {
            total++;
        }
        farUse(this, text, wide, box, numbers, mixed, grid, point, nothing, cut, colour, type);
    }

    static void objects(boolean stay) {
        int[] numbers = new int[20];
        Arrays.fill(numbers, -7);
        new Locals().farObjects(stay, amidGarbage(new String("say \"hi\"\n\033".toCharArray()), stay),
                amidGarbage(new String("snow \u2603 \ud83d\ude00".toCharArray()), stay), 1000L + one,
                amidGarbage(numbers, stay), new Object[] {null, "a", 'b', 1.5f, Colour.RED, new int[2]},
                new long[1][3], amidGarbage(new Point(3), stay), null);
    }

    static int inner(boolean stay, int depth) {
        int twice = depth * 2;
        rest(stay);
        return twice + depth;
    }

    static void farOptimised(boolean stay, int seed, String unused) {
        Point replaced = new Point(seed);
        Integer boxed = seed * 1000;
        total += inner(stay, seed + 1) + replaced.x + boxed + seed;
    }

    /** One path allocates nothing, and the other passes on an object that exists. */
    static int farMerged(boolean stay, boolean fresh, Point given) {
        Point merged = given;
        if (fresh) {
            merged = new Point(one);
        }
        int before = merged.x;
        rest(stay);
        if (one == 2) {
            sink = merged;
        }
        return before;
    }

    /** With so few values alive, C2 keeps one in the frame pointer register. */
    static long farInRegister(boolean stay, long kept) {
        rest(stay);
        return kept;
    }

    static void farFloating(boolean stay, double[] doubles, float[] floats) {
        rest(stay);
        farUse(doubles, floats);
    }

    static final double[] DOUBLES = {0.0, -0.0, 1.0, 0.001, 0.00099, 123456.789, 9999999.0, 1e7,
        1.0 / 3, 100.0, Double.MAX_VALUE, Double.MIN_VALUE, Double.NaN, Double.NEGATIVE_INFINITY};
    static final float[] FLOATS = {0.1f, 1.0f / 3, 16777216f, Float.MAX_VALUE, Float.MIN_VALUE};

    static final List<Thread> THREADS = new ArrayList<>();
    static int counter;

    static void start(String name, int rounds, Consumer<Boolean> body) {
        for (int i = 0; i < rounds; i++) {
            body.accept(false);
        }
        THREADS.add(Scenario.start(name, () -> body.accept(true)));
        RESTING.acquireUninterruptibly();
    }

    static String collect(String request) {
        if (request.equals("wake")) {
            THREADS.forEach(LockSupport::unpark);
            Scenario.sleep(50);
            return "ok";
        }
        for (int i = 0; i < Integer.parseInt(request); i++) {
            System.gc();
            amidGarbage(null, true);
        }
        return Arrays.toString(DOUBLES) + ";" + Arrays.toString(FLOATS);
    }

    public static void main(String[] args) throws Exception {
        int rounds = Integer.parseInt(args[0]);
        start("primitives", rounds, stay -> farPrimitives(stay, (byte) -one, '\u00e9', (short) -300,
                -70_000 * one, 1L << 40, 1.5f, Math.PI));
        start("objects", rounds, Locals::objects);
        start("optimised", rounds, stay -> farOptimised(stay, stay ? 21 : counter++ % 1000,
                amidGarbage(new String("dead".toCharArray()), stay)));
        Point point = new Point(0);
        start("fresh", rounds, stay -> total += farMerged(stay, stay || counter++ % 2 == 0, point));
        start("given", 0, stay -> total += farMerged(stay, false, point));
        start("register", rounds, stay -> total += farInRegister(stay, 0));
        start("floating", 0, stay -> farFloating(stay, DOUBLES, FLOATS));
        Scenario.ready(Locals::collect);
    }
}
