package io.mssqlbcp.flink.files.copy;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class PathColumnsTest extends ReadingTestBase {
    private static final String FOLDERS =
            "Region=a%2Fb+c %C3%A9 5%/_day=2024-01-31/n=__HIVE_DEFAULT_PARTITION__/";

    @Test
    void foldersFillTheColumnsThatATableHasAndAnInferredOneGetsAll() throws Exception {
        Path file = write(FOLDERS + "a.jsonl", "{\"id\":1}");
        assertThat(Reading.of(folder, "id INT, region STRING, n INT").rows())
                .containsExactly("1|a/b+c é 5%|NULL");
        assertThat(Reading.of(file, "").columns())
                .containsExactly(
                        "id bigint", "Region nvarchar(max)", "_day date", "n nvarchar(max)");
        assertThat(Reading.of(file, "", "columns=id,_day").rows()).containsExactly("1|2024-01-31");
    }

    @Test
    void fileWithoutAHeaderHasTheOtherColumnsOrAll() throws Exception {
        String table = "id INT, region STRING, qty INT, src STRING";
        Path file = write("region=n/a.csv", "1,2\n").toRealPath();
        assertThat(Reading.of(file, table, "header=false", "file_column=SRC").rows())
                .containsExactly("1|2|n|" + file);
        assertThat(read("region=n/b.csv", "1,own,2,x\n", table, "header=false").rows())
                .containsExactly("1|own|2|x");
    }

    @Test
    void valueThatDoesNotFitOrAColumnThatIsTakenFailsTheFile() {
        assertRefused(() -> read("n=x/a.csv", "id\n1\n", "id INT, n INT"))
                .contains("[n]", "\"x\"", "path");
        assertRefused(() -> read("a.csv", "id\n1\n", "", "file_column=id"))
                .contains("another file_column");
    }
}
