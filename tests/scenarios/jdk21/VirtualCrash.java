/** Crash libjvm, on a virtual thread "victim" that has been unmounted once. */
public class VirtualCrash {
    static void work() {
        Scenario.sleep(1);
        Crash.inNative("libjvm");
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("crash");
        Thread.ofVirtual().name("victim").start(VirtualCrash::work).join();
    }
}
