import java.util.HashMap;
import java.util.Map;

/** Stocked MEGABYTES THREADS DEPTH: fills that much of the heap with maps of small objects, then is Fleet. */
public class Stocked {
    static final class Item {
        final String name;
        final long[] history = new long[110];
        final Item previous;

        Item(String name, Item previous) {
            this.name = name;
            this.previous = previous;
        }
    }

    static final Map<Integer, Map<String, Item>> SHELVES = new HashMap<>();

    public static void main(String[] args) throws Exception {
        for (int shelf = Integer.parseInt(args[0]); shelf > 0; shelf--) {
            Map<String, Item> items = new HashMap<>();
            Item item = null;
            for (int i = 0; i < 1024; i++) {
                item = new Item("item-" + shelf + "-" + i, item);
                items.put(item.name, item);
            }
            SHELVES.put(shelf, items);
        }
        Fleet.main(new String[] {args[1], args[2]});
    }
}
