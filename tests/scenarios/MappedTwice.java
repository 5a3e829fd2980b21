import java.io.RandomAccessFile;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;

/** MappedTwice LIBRARY...: maps each as data, before and after loading, then is Sandwich crash. */
public class MappedTwice {
    static final List<MappedByteBuffer> kept = new ArrayList<>();

    static void map(String[] paths) throws Exception {
        for (String path : paths) {
            try (RandomAccessFile file = new RandomAccessFile(path, "r")) {
                kept.add(file.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, file.length()));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        map(args);
        System.loadLibrary("sandwich");
        map(args);
        Sandwich.main(new String[] {"crash"});
    }
}
