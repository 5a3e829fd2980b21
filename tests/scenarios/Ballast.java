import java.util.Arrays;

/** Ballast MEGABYTES: fills that much of the heap, then is Sandwich block. */
public class Ballast {
    static long[][] kept;

    public static void main(String[] args) throws Exception {
        kept = new long[Integer.parseInt(args[0]) * 16][8192];
        for (long[] block : kept) {
            Arrays.fill(block, -1);
        }
        Sandwich.main(new String[] {"block"});
    }
}
