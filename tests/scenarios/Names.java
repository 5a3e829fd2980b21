import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Threads with awkward names, and twenty named "moved-by-the-collector-N", all resting under
 * Names$Größe.計算𝒳. Any line on stdin causes a round of collections, which move the names: each was
 * allocated amid garbage.
 */
public class Names {
    static final Semaphore ARRIVED = new Semaphore(0);
    static final String[] AWKWARD = {
        "latin-größe", "wide-日本語", "astral-😀", "control-\t\n\r\033[31m\177\u009b", "nul-\0-end",
        "quote-\"\\", "lone-\ud800-half", "", "long-" + String.join("", Collections.nCopies(500, "é")),
    };
    static List<byte[]> garbage = new ArrayList<>();

    static class Größe {
        static void 計算𝒳() {
            ARRIVED.release();
            while (true) {
                LockSupport.park();
            }
        }
    }

    static Thread start(String name) {
        for (int i = 0; i < 200; i++) {
            garbage.add(new byte[1000]);
        }
        Thread thread = Scenario.start(name, Größe::計算𝒳);
        ARRIVED.acquireUninterruptibly();
        return thread;
    }

    static String collect(String request) {
        garbage = new ArrayList<>();
        System.gc();
        return "ok";
    }

    public static void main(String[] args) throws Exception {
        for (String name : AWKWARD) {
            start(name);
        }
        for (int i = 0; i < 20; i++) {
            start("moved-by-the-collector-" + i);
        }
        start("first-name").setName("renamed-by-another-thread");
        Scenario.ready(Names::collect);
    }
}
