import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntConsumer;

/**
 * Two threads that are always found in the same method. "working" gets there through ever other
 * layers, as in a compiler or a database, and "stuck" from one loop that never ends.
 */
public class Layers {
    static final IntConsumer[] LAYERS = {
        n -> pass(n), n -> pass(n), n -> pass(n), n -> pass(n), n -> pass(n), n -> pass(n),
        n -> pass(n), n -> pass(n), n -> pass(n), n -> pass(n), n -> pass(n), n -> pass(n),
    };
    static volatile long sink;

    static void compute() {
        for (int i = 0; i < 20_000; i++) {
            sink++;
        }
    }

    static void pass(int depth) {
        if (depth == 0) {
            compute();
        } else {
            LAYERS[ThreadLocalRandom.current().nextInt(LAYERS.length)].accept(depth - 1);
        }
    }

    public static void main(String[] args) throws Exception {
        Scenario.start("working", () -> {
            while (true) {
                pass(60);
            }
        });
        Scenario.start("stuck", () -> {
            while (true) {
                pass(0);
            }
        });
        Scenario.ready();
    }
}
