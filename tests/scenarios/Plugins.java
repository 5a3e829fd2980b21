/**
 * Each request is the path of a build of plugin.c. It is loaded, and a thread named after the path
 * rests in it. Innermost first: pause, doze (inlined), inner_step, plugin_rest, Plugins.rest,
 * Plugins.callback, call_stub, libjvm, outer_step, plugin_enter, Plugins.enter.
 */
public class Plugins {
    static native int enter(int size);

    static native int rest(int size);

    static native boolean isResting();

    static int callback(int size) {
        return rest(size) + 1;
    }

    public static void main(String[] args) throws Exception {
        Scenario.ready(path -> {
            System.load(path);
            Scenario.start(path, () -> enter(40));
            while (!isResting()) {
                Scenario.sleep(2);
            }
            return "ok";
        });
    }
}
