import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.TimeUnit;

/** Outside GROUP...: threads that wait below Java, each named for its wait. It answers "port" and "spam". */
public class Outside {
    static final InetAddress HERE = InetAddress.getLoopbackAddress();
    static ServerSocket silent, full;

    interface Body {
        void run() throws Exception;
    }

    static native void lock(int mutex);

    static native void joinWhileHolding();

    static native void waitpid();

    static native void flock();

    static Runnable unchecked(Body body) {
        return () -> {
            try {
                body.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }

    static Thread start(String name, Body body) {
        return Scenario.start(name, unchecked(body));
    }

    static Socket connected() throws Exception {
        return new Socket(HERE, silent.getLocalPort());
    }

    static SocketChannel channel() throws Exception {
        return SocketChannel.open(silent.getLocalSocketAddress());
    }

    static void sockets() throws Exception {
        silent = new ServerSocket(0, 50, HERE);
        full = new ServerSocket(0, 1, HERE);
        start("read", () -> connected().getInputStream().read());
        start("timed-read", () -> {
            Socket socket = connected();
            socket.setSoTimeout(900_000);
            socket.getInputStream().read();
        });
        start("write", () -> {
            for (OutputStream out = connected().getOutputStream(); ; ) {
                out.write(new byte[1 << 16]);
            }
        });
        start("nio-read", () -> channel().read(ByteBuffer.allocate(1)));
        start("select", () -> {
            Selector selector = Selector.open();
            channel().configureBlocking(false).register(selector, SelectionKey.OP_READ);
            selector.select();
        });
        start("accept", () -> new ServerSocket(0, 1, HERE).accept());
        start("receive", () -> new DatagramSocket(0, HERE).receive(new DatagramPacket(new byte[1], 1)));
        start("connect", () -> {
            while (true) {
                new Socket().connect(new InetSocketAddress(HERE, full.getLocalPort()), 900_000);
            }
        });
    }

    static void mutexes() throws Exception {
        start("ended", () -> lock(4)).join();
        start("abandoned", () -> lock(4));
        start("holder", () -> {
            for (int i = 0; i < 4; i++) {
                int mutex = i;
                lock(mutex);
                start("mutex-" + i, () -> lock(mutex));
            }
            Scenario.sleep(Long.MAX_VALUE);
        });
        start("joiner", Outside::joinWhileHolding);
    }

    static Process shell(String script) throws Exception {
        return new ProcessBuilder("sh", "-c", script).start();
    }

    /** Nothing is wrong with these. */
    static void slowChildren() {
        start("slow", () -> shell("exec sleep 900").waitFor());
        start("timed", () -> shell("exec seq 1000002").waitFor(900, TimeUnit.SECONDS));
        start("waitpid", Outside::waitpid);
        start("slow-output", () -> shell("exec sleep 902").getInputStream().read());
        start("drained", () -> {
            Process child = shell("exec seq 1000003");
            BufferedReader lines = new BufferedReader(new InputStreamReader(child.getInputStream()));
            start("drainer", () -> {
                while (lines.readLine() != null) {
                    Scenario.sleep(200);
                }
            });
            child.waitFor();
        });
        start("starter", () -> {
            Process helper = shell("exec cat");
            start("helper-output", () -> helper.getInputStream().read());
            Scenario.sleep(Long.MAX_VALUE);
        });
    }

    static void stuckChildren() {
        start("stdout", () -> shell("exec seq 1000000").waitFor());
        start("stderr", () -> shell("sh -c 'exec seq 1000001 3>&1 >&2'; true").getInputStream().read());
        start("pipeline", () -> shell("seq 1000004 | cat; true").waitFor());
        start("feeder", () -> shell("exec cat -u").getOutputStream().write(new byte[1 << 20]));
        start("input", () -> shell("exec sort").waitFor());
        start("stopped", () -> shell("kill -STOP $$").waitFor());
    }

    static void fileLocks() {
        start("fcntl", () -> FileChannel.open(Paths.get("ledger"), StandardOpenOption.WRITE).lock());
        start("flock", Outside::flock);
    }

    /** Each wait is brief, so it takes many threads for a dump to catch one. */
    static void disk() {
        for (int i = 0; i < 16; i++) {
            start("sync-" + i, () -> {
                for (FileOutputStream out = new FileOutputStream("journal"); ; out.getChannel().position(0)) {
                    out.write(new byte[1 << 16]);
                    out.getFD().sync();
                }
            });
        }
    }

    static String answer(String request) {
        if (request.equals("port")) {
            return silent.getLocalPort() + " " + full.getLocalPort();
        }
        start("logger", () -> {
            Scenario.sleep(200);
            while (true) {
                System.out.println("a line that nobody will read, because the test has stopped");
            }
        });
        return "ok";
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("outside");
        for (String group : args) {
            Outside.class.getDeclaredMethod(group).invoke(null);
        }
        Scenario.ready(Outside::answer);
    }
}
