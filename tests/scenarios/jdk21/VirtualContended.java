import java.util.concurrent.ThreadLocalRandom;

/** VirtualContended THREADS: the work of Contended, on virtual threads. */
public class VirtualContended {
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            Thread.ofVirtual().name("worker-" + i).start(() -> {
                try {
                    while (true) {
                        Contended.round(ThreadLocalRandom.current());
                    }
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            });
        }
        Scenario.ready(request -> Contended.ROUNDS.toString());
    }
}
