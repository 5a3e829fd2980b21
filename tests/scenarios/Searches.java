/**
 * Thread "stepped" runs C2's string intrinsics in farSearch. Some of those lower sp and then loop.
 * Before each call, stale return addresses are left where a frame at that sp would have its own.
 */
public class Searches {
    static String[] texts = {"a needle", "short", "\u0394 needle", "a longer text that has a needle in it"};
    static String needle = "nee";
    static volatile long sink, rounds;

    static long farLitter(int depth) { return depth == 0 ? sink : farLitter(depth - 1) + 1; }

    static long farThreeDeep() {
        long a = sink, b = sink, c = sink;
        return farLitter(4) * a + b * c;
    }

    static long farFiveDeep() {
        long a = sink, b = sink, c = sink, d = sink, e = sink;
        return (farLitter(4) * a + b * c) * d + e;
    }

    static long farSearch(String text) {
        return text.indexOf(needle) + text.indexOf("le") + text.indexOf('d') + text.compareTo(needle)
            + (text.equals(needle) ? 1 : 0) + new String(text.toCharArray()).hashCode()
            + text.getBytes(java.nio.charset.StandardCharsets.UTF_8).length;
    }

    static long farOuter(String text) { return farSearch(text) + 1; }

    static void farRound(int round) {
        sink = round % 3 == 0 ? farThreeDeep() : round % 3 == 1 ? farFiveDeep() : farLitter(4);
        sink = farOuter(texts[round & 3]);
    }

    public static void main(String[] args) throws Exception {
        Scenario.start("stepped", () -> {
            for (int round = 0; ; rounds++) {
                farRound(round++ & 0xffff);
            }
        });
        while (rounds < 200_000) {
            Scenario.sleep(10);
        }
        Scenario.ready();
    }
}
