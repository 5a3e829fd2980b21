import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Natives CROSSINGS: "plain-native" is a pthread that the JVM does not know, resting in
 * rest_unattached. "attached-from-native" is a pthread that attached itself and called Natives.bounce.
 * "crossings" goes from Natives.bounce through C and back CROSSINGS times.
 */
public class Natives {
    static final Semaphore ARRIVED = new Semaphore(0);

    static native void startThreads();

    static native int cross(int depth);

    static int bounce(int depth) {
        if (depth > 0) {
            return cross(depth - 1) + 1;
        }
        ARRIVED.release();
        while (true) {
            LockSupport.park();
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("natives");
        startThreads();
        Scenario.start("crossings", () -> bounce(Integer.parseInt(args[0])));
        ARRIVED.acquire(2);
        Scenario.ready();
    }
}
