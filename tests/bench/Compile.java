// Compiles generated classes with javac, in memory, again and again for a given time.
import java.io.OutputStream;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

public class Compile {
    static final int CLASSES = 200;
    static final String TEMPLATE = """
        import java.util.*;
        import java.util.stream.*;
        class Unit%1$d<T extends Comparable<T>> {
            record Pair<A, B>(A left, B right) {}
            Map<Integer, List<String>> group(List<T> items) {
                return items.stream().sorted().map(item -> new Pair<>(item, "#" + item + %1$d))
                    .collect(Collectors.groupingBy(pair -> pair.right().length(),
                        Collectors.mapping(Pair::right, Collectors.toList())));
            }
            int rank(Object value) {
                try {
                    return switch (value.toString()) { case "a" -> 1; case "b" -> 2; default -> %1$d; };
                } catch (RuntimeException failure) {
                    return value instanceof Number number ? number.intValue() : -1;
                }
            }
        }""";

    static JavaFileObject file(String name, JavaFileObject.Kind kind, String text) {
        return new SimpleJavaFileObject(URI.create("memory:///" + name + kind.extension), kind) {
            public CharSequence getCharContent(boolean ignoresErrors) {
                return text;
            }

            public OutputStream openOutputStream() {
                return OutputStream.nullOutputStream();
            }
        };
    }

    public static void main(String[] arguments) {
        long end = System.currentTimeMillis() + 1000 * Long.parseLong(arguments[0]);
        List<JavaFileObject> sources = new ArrayList<>();
        for (int i = 0; i < CLASSES; i++) {
            sources.add(file("Unit" + i, JavaFileObject.Kind.SOURCE, TEMPLATE.formatted(i)));
        }
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        JavaFileManager files = new ForwardingJavaFileManager<JavaFileManager>(
                javac.getStandardFileManager(null, null, null)) {
            public JavaFileObject getJavaFileForOutput(
                    Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
                return file(name, kind, null);
            }
        };
        while (System.currentTimeMillis() < end) {
            if (!javac.getTask(null, files, null, null, null, sources).call()) {
                System.exit(1);
            }
        }
    }
}
