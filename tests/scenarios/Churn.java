import java.io.DataInputStream;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Its own agent. "churn" loads numbered copies of Outer00000 and Inner00000, runs them until they are
 * compiled, redefines them and drops them, so that their memory is used again. A right stack has one
 * number in all its frames. Any request gives "GENERATIONS UNLOADED_CLASSES".
 */
public class Churn {
    static final AtomicLong GENERATIONS = new AtomicLong();
    static Instrumentation instrumentation;
    public static volatile long sink;

    public static class Outer00000 implements Runnable {
        @Override
        public void run() {
            for (int i = 0; i < 2000; i++) {
                sink += enter00000(i);
            }
        }

        static long enter00000(long seed) {
            return Inner00000.mix00000(seed) + 1;
        }
    }

    public static class Inner00000 {
        public static long mix00000(long seed) {
            for (int i = 0; i < 300; i++) {
                seed = seed * 31 + (seed >>> 7);
            }
            return seed;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] code) {
            return defineClass(null, code, 0, code.length);
        }
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static byte[] numbered(String name, long number) throws Exception {
        try (InputStream in = Churn.class.getResourceAsStream("Churn$" + name + "00000.class")) {
            byte[] code = new byte[in.available()];
            new DataInputStream(in).readFully(code);
            return new String(code, StandardCharsets.ISO_8859_1)
                .replace("00000", Long.toString(10000 + number % 90000))
                .getBytes(StandardCharsets.ISO_8859_1);
        }
    }

    static void generation(long number) throws Exception {
        Loader loader = new Loader();
        byte[] innerCode = numbered("Inner", number);
        Class<?> inner = loader.define(innerCode);
        Runnable outer = (Runnable) loader.define(numbered("Outer", number)).getConstructor().newInstance();
        outer.run();
        instrumentation.redefineClasses(new ClassDefinition(inner, innerCode));
        outer.run();
        if (number % 4 == 0) {
            System.gc();
        }
    }

    public static void main(String[] args) throws Exception {
        Scenario.start("churn", () -> {
            try {
                while (true) {
                    generation(GENERATIONS.incrementAndGet());
                }
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
        Scenario.ready(request -> GENERATIONS + " "
            + java.lang.management.ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
    }
}
