/** "spinner" runs for ever while it holds a monitor. A line on stdin makes "behind" wait for that. */
public class Spinner {
    static volatile long rounds;

    synchronized void spin() {
        while (true) {
            rounds++;
        }
    }

    public static void main(String[] args) throws Exception {
        Spinner spinner = new Spinner();
        Scenario.start("spinner", spinner::spin);
        while (rounds < 1_000_000) {
            Scenario.sleep(1);
        }
        Scenario.ready(request -> Scenario.start("behind", spinner::spin).getName());
    }
}
