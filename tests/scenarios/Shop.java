import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The demo's server. One request reloads the catalogue from a database that never answers, and all
 * others wait behind it. Beside them, the thread "sandwich" rests in C under Java under C.
 */
public class Shop {
    static final class Catalog {
        synchronized void reload(ServerSocket database) {
            try (Socket socket = new Socket(database.getInetAddress(), database.getLocalPort())) {
                socket.getInputStream().read();
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
        }

        synchronized int find(int article) {
            return article;
        }
    }

    static ExecutorService pool(String prefix, int size) {
        AtomicInteger count = new AtomicInteger();
        return Executors.newFixedThreadPool(size, body -> new Thread(body, prefix + count.incrementAndGet()));
    }

    public static void main(String[] args) throws Exception {
        ServerSocket database = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Catalog catalog = new Catalog();
        ExecutorService http = pool("http-", 40), mailer = pool("mailer-", 4);
        http.execute(() -> catalog.reload(database));
        Scenario.sleep(200);
        for (int i = 0; i < 39; i++) {
            http.execute(() -> catalog.find(7));
            mailer.execute(() -> { });
        }
        Sandwich.main(new String[] {"block"});
    }
}
