import com.zaxxer.hikari.HikariDataSource;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Store JDBC_URL CLIENTS: Tomcat and HikariCP on loopback, under load from threads of its own. */
public class Store extends HttpServlet {
    static final HikariDataSource POOL = new HikariDataSource();

    static int countOrders() throws SQLException {
        try (Connection connection = POOL.getConnection();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("select count(*) from orders")) {
            rows.next();
            return rows.getInt(1);
        }
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        try {
            response.getWriter().println(countOrders());
        } catch (SQLException e) {
            response.sendError(503);
        }
    }

    static void browse(int port) {
        while (true) {
            try (InputStream page = URI.create("http://127.0.0.1:" + port + "/").toURL().openStream()) {
                page.readAllBytes();
            } catch (IOException e) {
                Thread.yield();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        POOL.setJdbcUrl(args[0]);
        POOL.setMaximumPoolSize(4);
        try (Connection connection = POOL.getConnection()) {
            connection.createStatement().execute("create table if not exists orders (id int)");
        }
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "store", new Store());
        context.addServletMappingDecoded("/", "store");
        tomcat.start();
        for (int i = 0; i < Integer.parseInt(args[1]); i++) {
            new Thread(() -> browse(tomcat.getConnector().getLocalPort()), "client-" + i).start();
        }
        System.out.println("READY");
        System.in.read();
        Runtime.getRuntime().halt(0);
    }
}
