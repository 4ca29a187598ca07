package dev.cortado.languages;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;

/** Loads one compiler's output from the resources under {@code variants/NAME/}. Variants share class names. */
final class VariantLoader extends ClassLoader {
    private final String directory;

    VariantLoader(String variant) {
        super(variant, VariantLoader.class.getClassLoader());
        directory = "variants/" + variant + "/";
    }

    @Override
    protected URL findResource(String name) {
        return getParent().getResource(directory + name);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] bytes = in.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
