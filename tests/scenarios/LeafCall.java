/**
 * Thread "clock" calls System.nanoTime in round. The JIT has no record at that call, and its next
 * record is in pause, which is inlined into round.
 */
public class LeafCall {
    static volatile long sink, rounds;

    static void pause() {
        sink = Thread.interrupted() ? 0 : Runtime.getRuntime().maxMemory();
    }

    static void round() {
        sink = System.nanoTime() + System.nanoTime() + System.nanoTime();
        pause();
    }

    static void loop() {
        for (; ; rounds++) {
            round();
        }
    }

    public static void main(String[] args) throws Exception {
        Scenario.start("clock", LeafCall::loop);
        while (rounds < 50_000) {
            Scenario.sleep(10);
        }
        Scenario.ready();
    }
}
