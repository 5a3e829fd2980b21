import java.util.ArrayList;
import java.util.List;

/**
 * Forks JVMs as a build tool does: two that run at once, and then a third. Each JVM burns CPU time
 * in the method that its argument names. No child begins before all of its batch are up.
 */
public class Forks {
    static final java.lang.management.ThreadMXBean THREADS =
        java.lang.management.ManagementFactory.getThreadMXBean();
    static volatile long sink;

    static void burn() {
        long end = THREADS.getCurrentThreadCpuTime() + 300_000_000;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 100_000; i++) {
                sink++;
            }
        }
    }

    static void parent() {
        burn();
    }

    static void left() {
        burn();
    }

    static void right() {
        burn();
    }

    static void later() {
        burn();
    }

    static void fork(String... methods) throws Exception {
        List<Process> children = new ArrayList<>();
        for (String method : methods) {
            children.add(new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-Xmx32m",
                "-cp", System.getProperty("java.class.path"), "Forks", method).start());
        }
        for (Process child : children) {
            child.getInputStream().read();
        }
        for (Process child : children) {
            child.getOutputStream().close();
        }
        for (Process child : children) {
            child.waitFor();
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            System.out.println();
            System.in.read();
            Forks.class.getDeclaredMethod(arguments[0]).invoke(null);
            return;
        }
        fork("left", "right");
        fork("later");
        parent();
        System.exit(3);
    }
}
