package io.mssqlbcp.flink.files.copy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.io.TempDir;

/** Short ways to read a file that holds some text. */
public abstract class ReadingTestBase {
    @TempDir protected Path folder;

    protected Reading read(String name, String text, String table, String... arguments)
            throws Exception {
        return Reading.of(write(name, text), table, arguments);
    }

    protected Path write(String name, String text) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    protected List<String> csv(String text, String table, String... arguments) throws Exception {
        return read("a.csv", text, table, arguments).rows();
    }

    protected static AbstractStringAssert<?> assertRefused(ThrowingCallable reading) {
        Throwable failure = Assertions.catchThrowable(reading);
        assertThat(failure).isInstanceOf(IOException.class);
        return assertThat(failure.getMessage());
    }
}
