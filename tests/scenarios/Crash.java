import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import sun.misc.Unsafe;

/**
 * Crash KIND: dies on thread "victim", below Crash.die. KIND is compiled, stub, oom, or one of the
 * kinds in crash.c. Needs libcrash.so on java.library.path, and -Xbatch for the first two.
 */
public class Crash {
    static final long UNMAPPED = 0x12340;
    static Unsafe unsafe;

    static native void inNative(String kind);

    static void poke(long address) {
        unsafe.putInt(address, 1);
    }

    static void copy(long from, long to) {
        unsafe.copyMemory(from, to, 64);
    }

    static void exhaustHeap() {
        List<long[]> kept = new ArrayList<>();
        while (true) {
            kept.add(new long[1 << 20]);
        }
    }

    static void warmUp(String kind, long memory) {
        for (int i = 0; i < 30_000; i++) {
            if (kind.equals("compiled")) {
                poke(memory);
            } else {
                copy(memory, memory + 64);
            }
        }
    }

    static void die(String kind) {
        long memory = unsafe.allocateMemory(128);
        if (kind.equals("compiled")) {
            warmUp(kind, memory);
            poke(UNMAPPED);
        } else if (kind.equals("stub")) {
            warmUp(kind, memory);
            copy(UNMAPPED, memory);
        } else if (kind.equals("oom")) {
            exhaustHeap();
        } else {
            inNative(kind);
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("crash");
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        Scenario.start("victim", () -> die(args[0])).join();
    }
}
