import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/**
 * Pressure MODE: a JVM that is short of something, or only looks so. In the mode `quiet`, each line on stdin
 * is answered with the JVM's own figures.
 */
public class Pressure {
    static final List<Object> KEPT = new ArrayList<>();
    static volatile Object sink;

    static long poolsUsed(String part) {
        long used = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            used += pool.getName().contains(part) ? pool.getUsage().getUsed() : 0;
        }
        return used;
    }

    static String figures() {
        long millis = 0;
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            millis += collector.getCollectionTime();
        }
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() + " " + poolsUsed("Metaspace")
                + " " + poolsUsed("Code") + " " + millis + " " + ManagementFactory.getRuntimeMXBean().getUptime();
    }

    /** Its arrays live just long enough to fill the old generation. */
    static void makeGarbage() {
        Object[] recent = new Object[600];
        for (int i = 0; ; i++) {
            recent[i % recent.length] = new byte[10_000];
            sink = recent;
        }
    }

    static Class<?> loadAgain() throws ClassNotFoundException {
        URL[] path = {Pressure.class.getProtectionDomain().getCodeSource().getLocation()};
        return new URLClassLoader(path, null).loadClass("Pressure");
    }

    public static String work(int count) {
        List<String> words = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            words.add(Integer.toHexString(i));
        }
        return words.toString();
    }

    /** Under -Xcomp, each copy of the class gives the compiler new work. */
    static void keepCompiling() {
        try {
            while (true) {
                sink = loadAgain().getMethod("work", int.class).invoke(null, 3);
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static void fillMetaspace() throws Exception {
        try {
            while (true) {
                KEPT.add(loadAgain());
            }
        } catch (OutOfMemoryError e) {
            System.out.println("READY");
        }
        System.in.read();
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("metaspace")) {
            System.out.println("filling");
            System.in.available();
            fillMetaspace();
        } else if (args[0].equals("compiling")) {
            Scenario.start("worker", Pressure::keepCompiling);
            Scenario.ready();
        } else if (args[0].equals("garbage")) {
            Scenario.start("worker", Pressure::makeGarbage);
            Scenario.ready();
        } else {
            for (int i = 0; i < 2000; i++) {
                KEPT.add(new byte[10_000]);
            }
            figures();
            System.gc();
            System.out.println("READY");
            while (System.in.read() >= 0) {
                System.out.println(figures());
            }
        }
    }
}
