import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.util.Base64;

/** Answers a class's dotted name with its class file in Base64, or with an empty line. */
public class ClassFiles {
    static String read(String name) {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            byte[] block = new byte[65536];
            for (int count; in != null && (count = in.read(block)) > 0; ) {
                bytes.write(block, 0, count);
            }
            return Base64.getEncoder().encodeToString(bytes.toByteArray());
        } catch (java.io.IOException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        Scenario.ready(ClassFiles::read);
    }
}
