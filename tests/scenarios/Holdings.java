import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/** Collections of every usual kind. For a name in ALL, it answers with what Java itself finds in that one. */
public class Holdings {
    static final Map<String, Object> ALL = new LinkedHashMap<>();
    static final List<Object> LOOP = new ArrayList<>();
    static final Map<Integer, Integer> HUGE = new ConcurrentHashMap<>();
    static final Statement STATEMENT = new Statement();
    static final Gauges GAUGES = new Gauges();
    static final Batch BATCH = new Batch();

    static class Query {
        String[] parameters = {"7"};
        Object text = new Text();
    }

    static class Text {
        String sql = "select * from orders where id = ?";
    }

    static class Statement {
        Statement self = this;
        Thread owner = Thread.currentThread();
        Map<Integer, Integer> cache = HUGE;
        Query query = new Query();
    }

    static class Gauges {
        AtomicInteger count = new AtomicInteger(42);
        AtomicBoolean open = new AtomicBoolean(true);
        AtomicReference<Object> latest = new AtomicReference<>(new Text());
        LongAdder total = new LongAdder();
        StringBuilder line = new StringBuilder("ab\u20acde");
        StringBuffer buffer = new StringBuffer("xyz");
    }

    /** Its fields hide the list's own. */
    static class Batch extends ArrayList<String> {
        int size = 99;
        String elementData = "mine";
    }

    /** They all fall into one bin, which becomes a tree. */
    static List<String> colliding() {
        List<String> words = new ArrayList<>();
        for (int i = 0; i < 64; i++) {
            words.add(Integer.toBinaryString(64 + i).replace("0", "Aa").replace("1", "BB"));
        }
        return words;
    }

    static <T extends Collection<String>> T fill(T collection) {
        Collections.addAll(collection, "d", "a", "e", "c");
        if (collection instanceof Queue) {
            ((Queue<?>) collection).poll();
        }
        collection.add("b");
        collection.remove("e");
        ALL.put(collection.getClass().getName(), collection);
        return collection;
    }

    static <T extends Map<String, String>> T fill(T map) {
        for (String key : colliding()) {
            map.put(key.intern(), key.toLowerCase());
        }
        map.remove(colliding().get(3).intern());
        try {
            map.put("none", null);
            map.put(null, "nothing");
        } catch (NullPointerException refused) {
            map.size();
        }
        ALL.put(map.getClass().getName(), map);
        return map;
    }

    static void add(Object... collections) {
        for (Object collection : collections) {
            ALL.put(collection.getClass().getName() + ALL.size(), collection);
        }
    }

    static void addImmutable() throws Exception {
        Object[] words = {"a", "b", "c", "d"};
        for (int count = 0; count <= 4 && !System.getProperty("java.version").startsWith("1."); count++) {
            Class<?>[] types = new Class<?>[count];
            Arrays.fill(types, Object.class);
            for (Class<?> kind : count % 2 == 0 ? new Class<?>[] {List.class, Set.class, Map.class} : new Class<?>[] {List.class, Set.class}) {
                add(kind.getMethod("of", types).invoke(null, Arrays.copyOf(words, count)));
            }
        }
    }

    static String show(Object value) {
        return value instanceof String ? "\"" + value + "\"" : value instanceof Enum ? "java.lang.Thread$State." + value : String.valueOf(value);
    }

    static String answer(String index) {
        if (index.isEmpty()) {
            return String.valueOf(ALL.size());
        }
        Object held = ALL.values().toArray()[Integer.parseInt(index)];
        StringJoiner items = new StringJoiner("|");
        if (held instanceof Map) {
            ((Map<?, ?>) held).forEach((key, value) -> items.add(show(key) + " => " + show(value)));
        } else {
            ((Collection<?>) held).forEach(item -> items.add("= " + show(item)));
        }
        boolean ordered = held instanceof List || held instanceof Queue || held instanceof SortedMap || held instanceof SortedSet
                || held instanceof LinkedHashMap || held instanceof LinkedHashSet;
        return (ordered ? "ordered " : "unordered ") + items;
    }

    public static void main(String[] args) throws Exception {
        List<String> list = fill(new ArrayList<>());
        list.add(null);
        fill(new LinkedList<>()).add(null);
        fill(new Vector<>());
        fill(new CopyOnWriteArrayList<>());
        fill(new CopyOnWriteArraySet<>());
        fill(new HashSet<>());
        fill(new LinkedHashSet<>());
        fill(new TreeSet<>());
        fill(new ConcurrentSkipListSet<>());
        fill(ConcurrentHashMap.<String>newKeySet());
        fill(Collections.newSetFromMap(new IdentityHashMap<>()));
        fill(new ArrayDeque<>()).addFirst("z");
        fill(new PriorityQueue<>());
        fill(new PriorityBlockingQueue<>());
        fill(new ArrayBlockingQueue<>(4)).add("y");
        fill(new LinkedBlockingQueue<>());
        fill(new LinkedBlockingDeque<>());
        fill(new ConcurrentLinkedQueue<>());
        fill(new ConcurrentLinkedDeque<>()).addFirst("z");
        fill(new LinkedTransferQueue<>());
        Map<String, String> map = fill(new HashMap<>()), linked = fill(new LinkedHashMap<>());
        fill(new TreeMap<>());
        fill(new Hashtable<>());
        fill(new WeakHashMap<>());
        fill(new IdentityHashMap<>());
        fill(new ConcurrentSkipListMap<>());
        Map<String, String> concurrent = fill(new ConcurrentHashMap<>());
        Properties properties = new Properties();
        properties.put("user", "shop");
        EnumMap<Thread.State, String> states = new EnumMap<>(Thread.State.class);
        states.put(Thread.State.NEW, null);
        states.put(Thread.State.BLOCKED, "b");
        LinkedTransferQueue<String> awaited = new LinkedTransferQueue<>();
        Scenario.start("taker", () -> {
            try {
                awaited.take();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        });
        add(properties, states, awaited, EnumSet.of(Thread.State.NEW, Thread.State.WAITING), new HashMap<>(), new ArrayDeque<>(),
                new SynchronousQueue<>(), Arrays.asList("a", "b"), Collections.emptyList(), Collections.emptyMap(),
                Collections.singleton("a"), Collections.singletonList("a"), Collections.singletonMap("a", "b"),
                Collections.unmodifiableList(Collections.synchronizedList(list)), Collections.synchronizedMap(map),
                Collections.unmodifiableMap(linked), map.keySet(), map.values(), linked.keySet(), concurrent.values());
        addImmutable();
        LOOP.add(LOOP);
        for (int i = 0; i < 20000; i++) {
            HUGE.put(i, i);
        }
        GAUGES.total.add(7);
        GAUGES.line.setLength(4);
        BATCH.add("one");
        Scenario.ready(Holdings::answer);
    }
}
