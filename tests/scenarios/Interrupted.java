/**
 * Thread "clock" reads the clock under 40 frames, and adds up the time that interrupts and signal
 * handlers take from it. Any line on stdin is answered with "LOST_NANOS ALL_NANOS" so far.
 */
public class Interrupted {
    /** Shorter gaps are the loop's own. Longer ones are the scheduler's or a hypervisor's. */
    static final long SHORTEST = 500, LONGEST = 200_000;
    static volatile long lost, all;

    static void watch() {
        long before = System.nanoTime(), lostHere = 0, allHere = 0;
        while (allHere < 1_000_000) {
            long now = System.nanoTime(), gap = now - before;
            before = now;
            if (gap < LONGEST) {
                allHere += gap;
                lostHere += gap > SHORTEST ? gap : 0;
            }
        }
        lost += lostHere;
        all += allHere;
    }

    static void descend(int depth) {
        while (depth == 0) {
            watch();
        }
        descend(depth - 1);
    }

    public static void main(String[] args) throws Exception {
        Scenario.start("clock", () -> descend(40));
        Scenario.sleep(1000);
        Scenario.ready(request -> lost + " " + all);
    }
}
