import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Steps ROUNDS: after ROUNDS of warming up, thread "stepped" goes round every kind of call and
 * stub that a JIT makes. Each method here has exactly one caller, so a lost or an invented frame
 * shows: tests/test_single_step.py has the call graph. Methods named far* are not to be inlined,
 * and those named slow* not to be compiled.
 */
public class Steps {
    interface Shape {
        long area(long x);
    }

    interface Rare {}

    abstract static class Base implements Shape {
        abstract long side(long x);
    }

    static class A extends Base {
        public long area(long x) { return x + 1; }
        long side(long x) { return x - 1; }
    }

    static class B extends Base implements Rare {
        public long area(long x) { return x * 3; }
        long side(long x) { return x >> 1; }
    }

    static class C extends Base {
        public long area(long x) { return x ^ 5; }
        long side(long x) { return x | 2; }
    }

    static final Base[] SHAPES = {new A(), new B(), new C()};
    static final Object[] ANY = {new A(), "text", new B(), 1};
    static final Object LOCK = new Object();
    static final RuntimeException FAILURE = new RuntimeException();
    static final MethodHandle CONSTANT_HANDLE = handle();
    static MethodHandle variableHandle = handle();
    static final int[] NUMBERS = new int[40];
    static final Object[] OBJECTS = new Object[40];
    static Object kept;
    static volatile long sink, rounds;
    static volatile double notANumber = Double.NaN;

    static MethodHandle handle() {
        try {
            return MethodHandles.lookup().findStatic(Steps.class, "farHandled",
                    MethodType.methodType(long.class, long.class));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static long farDispatch(long x) {
        for (int i = 0; i < SHAPES.length; i++) {
            x = ((Shape) SHAPES[i]).area(x);
            x = SHAPES[i].side(x);
        }
        return x;
    }

    static long outerInlined(long x) { return innerInlined(x) + 1; }
    static long innerInlined(long x) { return farLeaf(x) * 2; }
    static long farLeaf(long x) { return x * 7; }

    static long farMixed(long x) { return slowMiddle(x, 1, 2, 3, 4, 5, 6, 7, 8.0) + 1; }

    static long slowMiddle(long x, int a, int b, int c, int d, int e, int f, int g, double h) {
        long one = a, two = b, three = c;
        return farManyArguments(x, one, two, three, d, e, f, g, h) + 1;
    }

    static long farManyArguments(long x, long a, long b, long c, int d, int e, int f, int g, double h) {
        return x + a + b + c + d + e + f + g + (long) h;
    }

    static long farIntrinsics(long x) {
        int length = 20 + (int) (x & 15);
        System.arraycopy(NUMBERS, 0, NUMBERS, 1, length);
        System.arraycopy(OBJECTS, 1, OBJECTS, 0, length);
        x += (long) Math.sin(x & 7) + (long) Math.log(2 + (x & 3));
        return x + (int) notANumber + (long) notANumber + (System.nanoTime() & 1);
    }

    static long farHeap(long x) {
        kept = new long[(int) (x & 3)];
        OBJECTS[(int) (x & 31)] = kept;
        for (Object any : ANY) {
            x += any instanceof Rare ? 1 : any instanceof Comparable ? 2 : 3;
        }
        return x;
    }

    static synchronized long farLocked(long x) {
        synchronized (LOCK) {
            return x + 1;
        }
    }

    static long farSwitch(long x, int choice) {
        switch (choice) {
            case 0: return x + 3;
            case 1: return x * 5;
            case 2: return x ^ 9;
            case 3: return x - 2;
            case 4: return x >> 2;
            case 5: return ~x;
            case 6: return x | 64;
            default: return x;
        }
    }

    static long farCatch(long x) {
        try {
            return slowPassOn(x);
        } catch (RuntimeException e) {
            return x + 1;
        }
    }

    static long slowPassOn(long x) { return farPassOn(x) + 1; }
    static long farPassOn(long x) { return farThrow(x) + 1; }
    static long farThrow(long x) { throw FAILURE; }

    static long farHandles(long x) throws Throwable {
        return (long) CONSTANT_HANDLE.invokeExact(x) + (long) variableHandle.invokeExact(x);
    }

    static long farHandled(long x) { return x + 2; }

    static native int inC(int value);
    static int calledFromC(int value) { return value + 1; }

    static long farRound(long x, int round) throws Throwable {
        x = farDispatch(x);
        x = outerInlined(x);
        x = farMixed(x);
        x = farIntrinsics(x);
        x = farHeap(x);
        x = farLocked(x);
        x = farSwitch(x, round & 7);
        x = farHandles(x);
        /* These spend thousands of instructions in the VM. */
        if (round % 4 == 0) {
            x += inC(round);
        }
        if (round % 8 == 1) {
            x = farCatch(x);
        }
        return x;
    }

    static void loop() {
        try {
            for (int round = 0; ; rounds++) {
                sink = farRound(sink, round++ & 0xffff);
            }
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("steps");
        Scenario.start("stepped", Steps::loop);
        while (rounds < Long.parseLong(args[0])) {
            Scenario.sleep(10);
        }
        Scenario.ready();
    }
}
