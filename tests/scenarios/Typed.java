/** Threads whose names are parts of each other's. */
public class Typed {
    public static void main(String[] args) throws Exception {
        for (String name : new String[] {"http-exec-5", "http-exec-6", "job-1", "job-10", "Mailer"}) {
            Scenario.start(name, () -> Scenario.sleep(Long.MAX_VALUE));
        }
        Scenario.ready();
    }
}
