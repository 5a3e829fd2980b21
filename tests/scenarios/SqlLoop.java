import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;

/**
 * SqlLoop JDBC_URL: real work for any database on the class path. Thread "sql" fills, indexes,
 * queries and drops a table again and again. Any line on stdin is answered with the number of rounds.
 */
public class SqlLoop {
    static final String[] QUERIES = {
        "SELECT customer, COUNT(*), SUM(amount) FROM orders GROUP BY customer ORDER BY 3 DESC",
        "SELECT a.id, b.note FROM orders a JOIN orders b ON a.amount = b.id WHERE a.note LIKE '%7%'",
        "SELECT DISTINCT UPPER(note) FROM orders WHERE amount BETWEEN 100 AND 3000 ORDER BY 1",
    };
    static volatile long rounds, sink;

    static void fill(Connection connection) throws SQLException {
        Random random = new Random(rounds);
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO orders VALUES (?, ?, ?, ?)")) {
            for (int id = 0; id < 5000; id++) {
                insert.setInt(1, id);
                insert.setString(2, "customer-" + random.nextInt(300));
                insert.setInt(3, random.nextInt(5000));
                insert.setString(4, Long.toHexString(random.nextLong()));
                insert.executeUpdate();
            }
        }
    }

    static void round(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE orders (id INT PRIMARY KEY, customer VARCHAR(20), amount INT, note VARCHAR(20))");
            fill(connection);
            statement.execute("CREATE INDEX by_customer ON orders (customer)");
            for (String query : QUERIES) {
                try (ResultSet rows = statement.executeQuery(query)) {
                    while (rows.next()) {
                        sink += rows.getString(1).length();
                    }
                }
            }
            statement.execute("DROP TABLE orders");
        }
        connection.commit();
    }

    static void work(String url) {
        try (Connection connection = DriverManager.getConnection(url)) {
            connection.setAutoCommit(false);
            for (; ; rounds++) {
                round(connection);
            }
        } catch (SQLException e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    public static void main(String[] args) throws Exception {
        Scenario.start("sql", () -> work(args[0]));
        Scenario.ready(request -> Long.toString(rounds));
    }
}
