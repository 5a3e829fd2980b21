import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import java.util.zip.GZIPOutputStream;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import javax.xml.parsers.DocumentBuilderFactory;

/** Thread "medley" goes round parts of the class library that are rich in intrinsics and stubs. */
public class Medley {
    static final Pattern WORD = Pattern.compile("(\\w+)-(\\d+)|\u0394+");
    static final Map<String, Integer> COUNTS = new ConcurrentHashMap<>();
    static volatile Object sink;
    static long round;

    static String text() {
        return IntStream.range(0, 20).mapToObj(i -> (i % 7 == round % 50 ? "\u0394" : "word-") + (i * round))
            .collect(Collectors.joining(" "));
    }

    static byte[] bytes() {
        return text().getBytes(round % 2 == 0 ? StandardCharsets.UTF_8 : StandardCharsets.ISO_8859_1);
    }

    static Object strings() {
        Map<String, Integer> sorted = new TreeMap<>();
        for (String word : text().split(" ")) {
            sorted.put(word.toUpperCase(), word.indexOf("d-1") + word.lastIndexOf('2'));
            COUNTS.merge(WORD.matcher(word).replaceAll("$1").intern(), 1, Integer::sum);
        }
        COUNTS.keySet().removeIf(word -> word.length() > 4);
        return String.format("%s %.3f %s", sorted, Math.pow(round, 0.3) % 7.1, Instant.ofEpochSecond(round));
    }

    static Object cryptography() throws Exception {
        byte[] key = MessageDigest.getInstance("SHA-256").digest(bytes());
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(key, 0, 16, "AES"), new GCMParameterSpec(128, key));
        BigInteger number = new BigInteger(1, key).setBit(0);
        sink = number.pow(3).modPow(BigInteger.valueOf(65537), number.shiftLeft(300).setBit(0));
        return Base64.getDecoder().decode(Base64.getEncoder().encode(cipher.doFinal(bytes())));
    }

    static Object buffers() throws Exception {
        byte[] bytes = bytes();
        CRC32 sum = new CRC32();
        sum.update(ByteBuffer.wrap(bytes));
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(packed)) {
            out.write(bytes);
        }
        int[] numbers = text().chars().toArray();
        Arrays.sort(numbers);
        return Arrays.hashCode(numbers) + sum.getValue() + (Arrays.equals(bytes, bytes.clone()) ? 1 : 0);
    }

    static Object reflection() throws Exception {
        ByteArrayOutputStream saved = new ByteArrayOutputStream();
        new ObjectOutputStream(saved).writeObject(new ArrayList<>(Arrays.asList(round, text())));
        sink = new ObjectInputStream(new ByteArrayInputStream(saved.toByteArray())).readObject();
        try {
            return Integer.class.getMethod("parseInt", String.class).invoke(null, round % 3 == 0 ? "x" : "1");
        } catch (ReflectiveOperationException e) {
            return e.getCause().getStackTrace();
        }
    }

    static Object xml() throws Exception {
        byte[] document = ("<a b='1'><c>" + text() + "</c></a>").getBytes(StandardCharsets.UTF_8);
        return DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(new ByteArrayInputStream(document));
    }

    static void loop() {
        List<Callable<Object>> parts = Arrays.asList(
            Medley::strings, Medley::cryptography, Medley::buffers, Medley::reflection, Medley::xml);
        try {
            for (; ; round++) {
                sink = parts.get((int) (round % parts.size())).call();
            }
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        Scenario.start("medley", Medley::loop);
        Scenario.ready();
    }
}
