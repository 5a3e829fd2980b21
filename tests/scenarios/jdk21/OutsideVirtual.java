import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** Outside's sockets, and more of them: on virtual threads, and of the Unix kind. */
public class OutsideVirtual {
    public static void main(String[] args) throws Exception {
        Outside.sockets();
        Thread.ofVirtual().name("virtual-read").start(Outside.unchecked(() -> Outside.connected().getInputStream().read()));
        Thread.ofVirtual().name("virtual-nio").start(Outside.unchecked(() -> Outside.channel().read(ByteBuffer.allocate(1))));
        Thread.ofVirtual().name("virtual-child").start(Outside.unchecked(() -> Outside.shell("exec sleep 903").waitFor()));
        UnixDomainSocketAddress address = UnixDomainSocketAddress.of("service");
        ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address);
        Outside.start("unix-read", () -> {
            SocketChannel client = SocketChannel.open(address);
            client.write(ByteBuffer.allocate(7));
            client.read(ByteBuffer.allocate(1));
        });
        try (SocketChannel accepted = server.accept()) {
            Scenario.ready(Outside::answer);
        }
    }
}
