package dev.cortado.packaging;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Cortado in the class loaders of a server. {@link Container} has the scenarios. */
class ClassLoaderTest {
    private static void run(Command java, String scenario) {
        java.with("-cp", Artifacts.SCENARIOS, Container.class.getName(), scenario, Artifacts.JAR)
                .prints(scenario + " worked");
    }

    @ParameterizedTest
    @EnumSource
    void twoCopiesRunAtOnceAndOneOutlivesTheOther(Jdk jdk) {
        run(jdk.java(), "together");
    }

    @ParameterizedTest
    @EnumSource
    void aDiscardedCopyIsCollectedWithItsThreadsAndTheNextWorks(Jdk jdk) {
        run(jdk.java(), "redeployed");
    }

    @ParameterizedTest
    @EnumSource
    void aSharedCopyLetsGoOfTheApplicationThatStartedIt(Jdk jdk) {
        run(jdk.java(), "shared");
    }

    @Test
    void twoCopiesCanNameTheSameLibraryFile(@TempDir Path folder) throws IOException {
        run(Jdk.simulated().with("-Dcortado.library=" + Artifacts.unpackNativeLibrary(folder)), "together");
    }
}
