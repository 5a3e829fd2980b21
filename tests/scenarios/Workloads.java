import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.locks.LockSupport;

/**
 * Work for a sampler, idle until asked. "start NAME [ARGUMENTS]" repeats that method in a thread of
 * that name, "crowd N" keeps N threads busy, and "stop" ends all such threads. "gc" collects, and
 * "exit N" ends the JVM. With arguments, the JVM instead burns that many milliseconds of CPU
 * time and exits with that status.
 */
public class Workloads {
    static final String HOSTILE_THREAD = "</script><img src=x onerror=hacked=1>;a\n\033[2J\"'&\\ 7\uffff";
    static final String HOSTILE_CLASS = "x</script><!--&amp\t\"";
    static final String HOSTILE_METHOD = "say \"hi\" & ]\n\033 9";
    static final String HOSTILE_FILE = "<b>;\r.java";

    static final java.lang.management.ThreadMXBean THREADS =
        java.lang.management.ManagementFactory.getThreadMXBean();
    static final java.util.List<Thread> RUNNING = new java.util.ArrayList<>();
    static volatile boolean stopping;
    public static volatile long sink;

    interface Work {
        void once() throws Exception;
    }

    static native void callLibrary(String path);

    static native void sparseFrame();

    static void mix() {
        long x = sink;
        for (int i = 0; i < 100_000; i++) {
            x = x * 31 + (x >>> 7);
        }
        sink = x;
    }

    /** By CPU time, so that a loaded machine changes no share. */
    public static void burn(long millis) {
        long end = THREADS.getCurrentThreadCpuTime() + millis * 1_000_000;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            mix();
        }
    }

    static int descend(int depth, Runnable leaf) {
        if (depth == 0) {
            leaf.run();
            return 0;
        }
        return descend(depth - 1, leaf) + 1;
    }

    static void leftLeaf() {
        burn(3);
    }

    static void rightLeaf() {
        burn(3);
    }

    static void leftRoot() {
        descend(6000, Workloads::leftLeaf);
    }

    static void rightRoot() {
        descend(6000, Workloads::rightLeaf);
    }

    static void deep() {
        descend(6000, () -> {
            while (!stopping) {
                mix();
            }
        });
    }

    /** Two deep stacks that look the same in the middle. */
    static void alternating() {
        leftRoot();
        rightRoot();
    }

    static void briefTask() {
        burn(8);
    }

    static void brief() throws InterruptedException {
        Scenario.start("brief-task", Workloads::briefTask).join();
    }

    static void early() {
        burn(3);
    }

    static void late() {
        burn(3);
    }

    static void bursts() {
        early();
        late();
        LockSupport.parkNanos(6_000_000);
    }

    static void kernel() throws Exception {
        byte[] buffer = new byte[8192];
        try (InputStream in = new FileInputStream("/dev/urandom")) {
            while (!stopping) {
                sink += in.read(buffer);
            }
        }
    }

    static void callAlpha(String path) {
        callLibrary(path);
    }

    static void callOmega(String path) {
        callLibrary(path);
    }

    public static class Template implements Runnable {
        @Override
        public void run() {
            placeholder();
        }

        static void placeholder() {
            long x = sink;
            for (int i = 0; i < 300; i++) {
                x = x * 31 + (x >>> 7);
            }
            sink = x;
        }
    }

    static String constant(String text) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(text);
        return bytes.toString("ISO-8859-1");
    }

    /** A copy of Template under other names, in a loader of its own. */
    static Runnable renamed(String className, String method, String file) throws Exception {
        byte[] original;
        try (InputStream in = Workloads.class.getResourceAsStream("Workloads$Template.class")) {
            new DataInputStream(in).readFully(original = new byte[in.available()]);
        }
        byte[] code = new String(original, StandardCharsets.ISO_8859_1)
            .replace(constant("Workloads$Template"), constant(className))
            .replace(constant("placeholder"), constant(method))
            .replace(constant("Workloads.java"), constant(file))
            .getBytes(StandardCharsets.ISO_8859_1);
        Class<?> defined = new ClassLoader() {
            Class<?> define() {
                return defineClass(null, code, 0, code.length);
            }
        }.define();
        return (Runnable) defined.getConstructor().newInstance();
    }

    static long generation;

    /** Each class is numbered, runs until it is compiled, and is soon unloaded. */
    static void classes() throws Exception {
        long number = ++generation;
        Runnable copy = renamed("Class" + number, "method" + number, "File" + number);
        for (int i = 0; i < 4000; i++) {
            copy.run();
        }
        if (number % 40 == 0) {
            System.gc();
        }
    }

    static Work work(String[] words) throws Exception {
        switch (words[1]) {
            case "steady":
                return Workloads::mix;
            case "deep":
                return Workloads::deep;
            case "alternating":
                return Workloads::alternating;
            case "brief":
                return Workloads::brief;
            case "bursts":
                return Workloads::bursts;
            case "kernel":
                return Workloads::kernel;
            case "classes":
                return Workloads::classes;
            case "hostile":
                return renamed(HOSTILE_CLASS, HOSTILE_METHOD, HOSTILE_FILE)::run;
            case "sparse":
                System.loadLibrary("workloads");
                return Workloads::sparseFrame;
            case "libraries":
                System.loadLibrary("workloads");
                return () -> {
                    callAlpha(words[2]);
                    callOmega(words[3]);
                };
            default:
                throw new IllegalArgumentException(words[1]);
        }
    }

    static void repeat(Work work) {
        try {
            while (!stopping) {
                work.once();
            }
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    /** They wait for the last to start, or else starting it would take minutes. */
    static void crowd(int size) {
        java.util.concurrent.Phaser gate = new java.util.concurrent.Phaser(size + 1);
        for (int i = 0; i < size; i++) {
            RUNNING.add(Scenario.start("crowd", () -> {
                gate.arriveAndAwaitAdvance();
                repeat(Workloads::mix);
            }));
        }
        gate.arriveAndAwaitAdvance();
    }

    static String answer(String request) {
        String[] words = request.split(" ");
        try {
            if (words[0].equals("start")) {
                Work work = work(words);
                RUNNING.add(Scenario.start(words[1].equals("hostile") ? HOSTILE_THREAD : words[1], () -> repeat(work)));
            } else if (words[0].equals("crowd")) {
                crowd(Integer.parseInt(words[1]));
            } else if (words[0].equals("gc")) {
                System.gc();
            } else if (words[0].equals("exit")) {
                System.exit(Integer.parseInt(words[1]));
            } else {
                stopping = true;
                while (!RUNNING.isEmpty()) {
                    RUNNING.remove(0).join();
                }
                stopping = false;
            }
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        return "ok";
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            burn(Long.parseLong(args[0]));
            System.exit(Integer.parseInt(args[1]));
        }
        Scenario.start("idle", () -> Scenario.sleep(Long.MAX_VALUE));
        Scenario.ready(Workloads::answer);
    }
}
