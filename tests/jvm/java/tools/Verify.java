package tools;

import java.io.IOException;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Links, and so verifies, every class of the jars named, and prints how many there were. */
public final class Verify {
    private Verify() {}

    public static void main(String[] jars) throws IOException, ClassNotFoundException {
        int linked = 0;
        for (String jar : jars) {
            try (ZipFile zip = new ZipFile(jar)) {
                for (ZipEntry entry : Collections.list(zip.entries())) {
                    String name = entry.getName().replace('/', '.');
                    if (name.endsWith(".class")) {
                        String className = name.substring(0, name.lastIndexOf('.'));
                        Class.forName(className, false, Verify.class.getClassLoader()).getMethods();
                        linked++;
                    }
                }
            }
        }
        System.out.println(linked);
    }
}
