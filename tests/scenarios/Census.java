import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Census COUNT: COUNT instances of Census$Item, 100 of Census$Named, a humongous array and 8 MB of direct
 * buffers. The last 300 Items are made after the last collection, by threads that keep their TLABs.
 */
public class Census {
    static final List<Object> KEPT = new ArrayList<>();
    static final int LATE = 300;

    static final class Item {
        final Item next;
        long id;

        Item(Item next) {
            this.next = next;
        }
    }

    static final class Named {
        final String name;

        Named(String name) {
            this.name = name;
        }
    }

    static Item chain(int length) {
        Item item = null;
        for (int i = 0; i < length; i++) {
            item = new Item(item);
        }
        return item;
    }

    public static void main(String[] args) throws Exception {
        for (int left = Integer.parseInt(args[0]) - LATE; left > 0; left -= 1000) {
            KEPT.add(chain(Math.min(left, 1000)));
        }
        for (int i = 0; i < 100; i++) {
            KEPT.add(new Named("name-" + i));
        }
        KEPT.add(new Item[600_001]);
        KEPT.add(ByteBuffer.allocateDirect(8 << 20));
        System.gc();
        java.util.concurrent.Semaphore done = new java.util.concurrent.Semaphore(0);
        for (int i = 0; i < 3; i++) {
            Scenario.start("late-" + i, () -> {
                Item item = chain(LATE / 3);
                synchronized (KEPT) {
                    KEPT.add(item);
                }
                done.release();
                Scenario.sleep(Integer.MAX_VALUE);
            });
        }
        done.acquire(3);
        Scenario.ready();
    }
}
