import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * Stalls HOW: after READY, a line on stdin makes "main" hang the JVM. "inside" starts a VM operation
 * that never ends. With "gc" and "trace", "culprit" is in a compiled loop without a safepoint poll,
 * and "main" asks for a collection or for its stack. Run those with -XX:+UseSerialGC -Xbatch, and
 * without periodic safepoints.
 */
public class Stalls {
    static native void walkHeapForEver();

    static Thread startCulprit() {
        for (int i = 0; i < 20_000; i++) {
            NoSafepoint.sink = NoSafepoint.grind(100);
        }
        return Scenario.start("culprit", () -> NoSafepoint.grind(Integer.MAX_VALUE));
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("locks");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        System.gc();
        Thread culprit = args[0].equals("inside") ? null : startCulprit();
        System.out.println("READY");
        if (in.readLine() == null) {
            Runtime.getRuntime().halt(0);
        }
        System.out.println("ok");
        if (culprit == null) {
            walkHeapForEver();
        } else if (args[0].equals("gc")) {
            System.gc();
        } else {
            culprit.getStackTrace();
        }
    }
}
