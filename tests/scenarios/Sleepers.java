import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;

/**
 * Sleepers COUNT: that many threads rest, while "clock" keeps waking. "move N" makes one take the
 * name "moved-N" and rest elsewhere, "spin N" makes it busy until "rest N", and "name N NAME" renames it.
 */
public class Sleepers {
    static AtomicReferenceArray<String> orders;

    static void await(int number, String order) {
        while (orders.get(number).equals(order)) {
            LockSupport.park();
        }
    }

    static void elsewhere(int number) {
        Thread.currentThread().setName("moved-" + number);
        await(number, "move");
    }

    static void spin(int number) {
        while (orders.get(number).equals("spin")) {
            continue;
        }
    }

    static void obey(int number) {
        while (true) {
            await(number, "rest");
            if (orders.get(number).equals("move")) {
                elsewhere(number);
            } else {
                spin(number);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        orders = new AtomicReferenceArray<>(threads.length);
        for (int i = 0; i < threads.length; i++) {
            int number = i;
            orders.set(i, "rest");
            threads[i] = Scenario.start("sleeper-" + i, () -> obey(number));
        }
        Scenario.start("clock", () -> {
            while (true) {
                Scenario.sleep(1);
            }
        });
        Scenario.ready(request -> {
            String[] words = request.split(" ");
            int number = Integer.parseInt(words[1]);
            if (words[0].equals("name")) {
                threads[number].setName(words[2]);
            } else {
                orders.set(number, words[0]);
                LockSupport.unpark(threads[number]);
            }
            return "ok";
        });
    }
}
