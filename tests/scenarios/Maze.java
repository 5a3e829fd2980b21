import java.util.concurrent.ThreadLocalRandom;

/** "maze" takes a random path of calls each time, so that hardly two samples share a stack. */
public class Maze {
    static volatile long sink;

    static void north(int depth) {
        turn(depth);
    }

    static void east(int depth) {
        turn(depth);
    }

    static void south(int depth) {
        turn(depth);
    }

    static void west(int depth) {
        turn(depth);
    }

    static void turn(int depth) {
        int way = depth == 0 ? -1 : ThreadLocalRandom.current().nextInt(4);
        if (way == 0) {
            north(depth - 1);
        } else if (way == 1) {
            east(depth - 1);
        } else if (way == 2) {
            south(depth - 1);
        } else if (way == 3) {
            west(depth - 1);
        } else {
            for (int i = 0; i < 1000; i++) {
                sink++;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Scenario.start("maze", () -> {
            while (true) {
                turn(17);
            }
        });
        Scenario.ready(request -> "");
    }
}
