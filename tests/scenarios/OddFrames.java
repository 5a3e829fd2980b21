/** One resting thread for each kind of native frame in odd_frames.cpp, or in the arguments, named after its kind. */
public class OddFrames {
    static native void rest(String kind);

    static native int resting();

    public static void main(String[] args) throws Exception {
        System.loadLibrary("odd_frames");
        String[] kinds = {"signal", "altstack", "vdso", "alloca", "aligned", "framed", "template"};
        kinds = args.length > 0 ? args : kinds;
        for (String kind : kinds) {
            Scenario.start(kind, () -> rest(kind));
        }
        while (resting() < kinds.length) {
            Scenario.sleep(5);
        }
        Scenario.ready();
    }
}
