package io.mssqlbcp.flink;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Imports point down the list of packages only. */
class LayersTest {
    private static final String ROOT = "io.mssqlbcp.flink";
    private static final List<String> TOP_DOWN =
            List.of(
                    "catalog",
                    "procedure",
                    "table",
                    "files",
                    "debezium",
                    "temp",
                    "sink",
                    "source",
                    "staging",
                    "spool",
                    "schema",
                    "connection",
                    "bcp",
                    "types",
                    "options",
                    "internals",
                    "common");

    private static final List<String> SINK_TOP_DOWN =
            Stream.of(
                            "",
                            ".commit",
                            ".writer",
                            ".publish",
                            ".schedule",
                            ".work",
                            ".state",
                            ".plan",
                            ".input")
                    .map(name -> ROOT + ".sink" + name)
                    .toList();
    private static final List<String> FILES_TOP_DOWN =
            Stream.of(
                            ".copy",
                            ".export",
                            ".convert",
                            ".infer",
                            ".csv",
                            ".json",
                            ".parquet",
                            "",
                            ".parse")
                    .map(name -> ROOT + ".files" + name)
                    .toList();
    private static final JavaClasses CLASSES =
            new ClassFileImporter()
                    .withImportOption(new ImportOption.DoNotIncludeTests())
                    .importPackages(ROOT);

    @Test
    void noPackageUsesOneAboveIt() {
        assertPointsDown(TOP_DOWN.stream().map(name -> ROOT + "." + name + "..").toList());
    }

    @Test
    void noFeatureOfFilesUsesOneAboveIt() {
        assertPointsDown(FILES_TOP_DOWN);
    }

    @Test
    void noStageOfTheSinkUsesOneAboveIt() {
        assertPointsDown(SINK_TOP_DOWN);
        assertThat(CLASSES.getPackage(ROOT + ".sink").getSubpackages())
                .extracting(each -> each.getName())
                .isSubsetOf(SINK_TOP_DOWN);
    }

    @Test
    void sinkKnowsNothingOfFiles() {
        noClasses()
                .that()
                .resideInAPackage(ROOT + ".sink..")
                .should()
                .dependOnClassesThat()
                .haveSimpleNameStartingWith("File")
                .check(CLASSES);
    }

    private static void assertPointsDown(List<String> packages) {
        for (int layer = 1; layer < packages.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAPackage(packages.get(layer))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages.subList(0, layer).toArray(String[]::new))
                    .check(CLASSES);
        }
    }

    @Test
    void everyPackageHasItsPlace() {
        assertThat(CLASSES.getPackage(ROOT).getSubpackages())
                .extracting(each -> each.getRelativeName())
                .containsExactlyInAnyOrderElementsOf(TOP_DOWN);
        assertThat(CLASSES.getPackage(ROOT + ".files").getSubpackages())
                .extracting(each -> each.getName())
                .isSubsetOf(FILES_TOP_DOWN);
    }
}
