package io.mssqlbcp.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.apache.flink.annotation.Experimental;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.junit.jupiter.api.Test;

class PublicApiTest {
    @Test
    void pipelineSinkUsesOnlyThePublicApiOfTheConnector() {
        JavaClasses pipeline =
                new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importPackages("io.mssqlbcp.cdc");

        assertThat(
                        pipeline.stream()
                                .flatMap(each -> each.getDirectDependenciesFromSelf().stream())
                                .map(Dependency::getTargetClass)
                                .filter(
                                        used ->
                                                used.getPackageName()
                                                        .startsWith("io.mssqlbcp.flink")))
                .isNotEmpty()
                .allMatch(PublicApiTest::isPublicApi);
        assertThat(
                        pipeline.stream()
                                .flatMap(each -> each.getCodeUnitAccessesFromSelf().stream())
                                .filter(
                                        call ->
                                                call.getTargetOwner()
                                                        .getPackageName()
                                                        .startsWith("io.mssqlbcp.flink")))
                .isNotEmpty()
                .noneMatch(call -> call.getTarget().isAnnotatedWith(Internal.class));
    }

    private static boolean isPublicApi(JavaClass used) {
        return used.isAnnotatedWith(PublicEvolving.class)
                || used.isAnnotatedWith(Experimental.class)
                || used.getEnclosingClass().filter(PublicApiTest::isPublicApi).isPresent();
    }
}
